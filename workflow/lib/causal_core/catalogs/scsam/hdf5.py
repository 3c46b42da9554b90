"""The HDF5 layouts: TNG-SAM's subvolume.hdf5, and volume.hdf5 with a group for each subvolume."""

from collections.abc import Iterator

import h5py
import numpy as np
import pyarrow as pa

from causal_core.arrays import Floats, Integers
from causal_core.catalogs.formats.request import Request
from causal_core.catalogs.scsam.fields import FIELDS, choose_fields, galaxy_table
from causal_core.catalogs.scsam.snapshots import same_snapshot
from causal_core.catalogs.sources import subvolumes
from causal_core.errors import InputError

_CHUNK_ROWS = 2**19


def read_subvolumes(file: h5py.File, request: Request) -> Iterator[pa.Table]:
    """Yield the galaxies of the requested snapshots, each with its halo's columns."""
    groups = [group for group in subvolumes(file) if len(group["Galprop"])]
    volumes = [_Subvolume(group) for group in groups]
    occupied = {z: number for volume in volumes for z, number in volume.snapshots().items()}
    listed = {z: number for volume in volumes for z, number in volume.listed.items()}
    empty = {z: n for z, n in listed.items() if not any(same_snapshot(z, o) for o in occupied)}
    chosen = {str(snapshot): snapshot.choose(occupied, empty) for snapshot in request.snapshots}
    request.found["snapshots"] = chosen
    present = (name for name, field in FIELDS.items() if volumes[0].find(field.hdf5) is not None)
    fields = choose_fields(request, present)

    for redshift in dict.fromkeys(chosen.values()):
        for volume in volumes:
            selected = np.flatnonzero(same_snapshot(volume.get("GalpropRedshift")[:], redshift))
            for start in range(0, len(selected), _CHUNK_ROWS):
                rows = selected[start : start + _CHUNK_ROWS]
                hosts = volume.take("GalpropHaloIndex", rows).astype(np.int64)
                yield galaxy_table(
                    {
                        name: _as_printed(volume.take(field.hdf5, hosts if field.of_halo else rows))
                        for name, field in fields.items()
                    }
                )


class _Subvolume:
    def __init__(self, group: h5py.Group) -> None:
        self._name = group.name
        if "Haloprop" not in group:
            raise InputError(f"{group.name} has no Haloprop group; download the file again")
        self._datasets = {
            name.lower(): group[kind][name]
            for kind in ("Galprop", "Haloprop")
            for name in group[kind]
        }
        redshifts = group.get("Header/Redshifts", group.file.get("Header/Redshifts", np.empty(0)))
        #: The header's snapshots, some of which may hold no galaxies.
        self.listed = {z: n for n, z in enumerate(_as_printed(redshifts[:]).tolist())}

    def find(self, names: str) -> h5py.Dataset | None:
        return next((self._datasets[n] for n in names.lower().split() if n in self._datasets), None)

    def get(self, names: str) -> h5py.Dataset:
        if (dataset := self.find(names)) is None:
            raise InputError(f"{self._name} has no {names.split()[0]}; download the file again")
        return dataset

    def take(self, names: str, rows: Integers) -> np.ndarray:
        dataset, low, high = self.get(names), rows.min(), rows.max()
        if low < 0 or high >= len(dataset):
            raise InputError(
                f"{dataset.name} has {len(dataset)} rows, but row {low if low < 0 else high} is "
                "referred to; the file is incomplete, so download it again"
            )
        return dataset[low : high + 1][rows - low]

    def snapshots(self) -> dict[float, int | None]:
        """The redshifts at which there are galaxies, with their snapshot numbers."""
        distinct, rows = np.unique(self.get("GalpropRedshift")[:], return_index=True)
        redshifts = _as_printed(distinct).tolist()
        if len(rows) and self.find("GalpropSnapNum") is not None:
            return dict(zip(redshifts, map(int, self.take("GalpropSnapNum", rows)), strict=True))
        return {
            z: next((n for listed, n in self.listed.items() if same_snapshot(listed, z)), None)
            for z in redshifts
        }


def _as_printed(values: np.ndarray) -> Floats:
    """Recover the decimals from which single-precision values were converted.

    The HDF5 files were made from the ASCII ones, so this gives all layouts the very same numbers.
    """
    if values.dtype.kind != "f" or values.dtype.itemsize != 4:
        return values.astype(np.float64)
    return pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()
