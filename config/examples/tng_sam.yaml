# TNG-SAM: disks and ellipticals today, and all centrals at z = 1, each analysed and then compared.
# The folder holds output/<i>_<j>_<k>/subvolume.hdf5 for any number of subvolumes, or volume.hdf5.
catalogs:
  tng100:
    path: data/tng-sam/L75n1820TNG
    cuts: [m_star > 1e9]  # on top of the preset's choice of centrals
    samples:
      disks: [bulge_fraction <= 0.4]
      ellipticals: [bulge_fraction > 0.4]
      z1: {snapshot: z=1}
    targets: [r_half, m_outflow]
