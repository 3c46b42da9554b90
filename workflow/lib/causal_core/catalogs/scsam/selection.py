"""Pick one snapshot's rows from a table that was read from SC-SAM files."""

import numpy as np
import pandas as pd

from causal_core.arrays import Booleans
from causal_core.catalogs.scsam.snapshots import SAME_SNAPSHOT, Snapshot
from causal_core.errors import InputError


def at_redshift(redshifts: np.ndarray, redshift: float) -> Booleans:
    return np.abs(redshifts - redshift) <= SAME_SNAPSHOT * (1 + redshift)


def snapshot_rows(table: pd.DataFrame, snapshot: Snapshot | None) -> Booleans:
    """The rows of `snapshot` (the last by default); all rows of a table without snapshots."""
    if chosen := table.attrs.get("snapshots"):
        redshift = chosen.get(str(snapshot or Snapshot()))
        if redshift is not None:
            return at_redshift(table["redshift"].to_numpy(), redshift)
    if snapshot is None:
        return np.ones(len(table), dtype=bool)
    if "redshift" not in table:
        raise InputError("`snapshot` needs SC-SAM files or a column named redshift; use a cut")
    redshifts = table["redshift"].to_numpy(dtype=float)
    return at_redshift(redshifts, snapshot.choose(dict.fromkeys(np.unique(redshifts).tolist())))
