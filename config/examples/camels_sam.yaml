# CAMELS-SAM: two simulations, compared. Each folder holds <i>_<j>_<k>/galprop_*.dat and
# haloprop_*.dat. A column that a release leaves at zero, such as sfr_1gyr, is set aside by itself.
catalogs:
  cv_0:
    path: data/camels-sam/CV_0/sc-sam
    cuts: [m_star > 1e9]
    targets: [r_half]
  lh_0:
    path: data/camels-sam/LH_0/sc-sam
    cuts: [m_star > 1e9]
    targets: [r_half]
    derived:
      # A merger time above this age (in Gyr) means "never". The preset assumes TNG's cosmology;
      # with a matter density of 0.1 the universe is nearly 19 Gyr old.
      cosmic_age: 19
