"""Pick one snapshot's rows from a table that was read from SC-SAM files."""

import numpy as np
import pandas as pd

from causal_core.arrays import Booleans
from causal_core.catalogs.scsam.snapshots import Snapshot, same_snapshot
from causal_core.errors import InputError


def snapshot_rows(table: pd.DataFrame, snapshot: Snapshot | None) -> Booleans:
    """The rows of `snapshot` (the last by default); all rows of a table without snapshots."""
    if chosen := table.attrs.get("snapshots"):
        redshift = chosen.get(str(snapshot or Snapshot()))
        if redshift is not None:
            return same_snapshot(table["redshift"].to_numpy(), redshift)
    if snapshot is None:
        return np.ones(len(table), dtype=bool)
    if "redshift" not in table:
        raise InputError("`snapshot` needs SC-SAM files or a column named redshift; use a cut")
    redshifts = table["redshift"].to_numpy(dtype=float)
    return same_snapshot(redshifts, snapshot.choose(dict.fromkeys(np.unique(redshifts).tolist())))
