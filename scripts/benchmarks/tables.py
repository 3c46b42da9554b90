"""The inputs that are timed."""

import os
from dataclasses import dataclass
from pathlib import Path

import causal_core as cc
import numpy as np
import pandas as pd
import synthetic
from causal_core.catalogs.mock import mock_table, mock_truth
from causal_core.catalogs.preprocess import preprocess
from causal_core.catalogs.spec import CatalogSpec

_REFERENCE = os.environ.get("GALCAUSE_REFERENCE", Path(__file__).parents[3] / "shared/reference")
REAL_CATALOG = Path(_REFERENCE).resolve() / "galaxies/tng100_centrals.csv"


@dataclass(frozen=True)
class Data:
    """A synthetic family, "mock", "real", or "null": two independent columns given three."""

    kind: str
    variables: int = 26
    rows: int = 4000

    def load(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The table, and its true edges where they are known."""
        if self.kind in synthetic.FAMILIES:
            frame, arcs = synthetic.random_model(self.kind, self.variables, self.rows, seed=seed)
            return frame, pd.DataFrame(sorted(arcs), columns=["source", "target"])
        if self.kind == "null":
            rng = np.random.default_rng(seed)
            given = rng.normal(size=(3, self.rows))
            ends = [np.tanh(given).sum(0), (given**2 + given).sum(0)]
            columns = np.vstack([ends + 0.5 * rng.normal(size=(2, self.rows)), given])
            return pd.DataFrame(columns.T, columns=["x", "y", "z0", "z1", "z2"]), None
        mock = self.kind == "mock"
        table = mock_table(self.rows, seed) if mock else cc.read_catalog(REAL_CATALOG)
        frame = preprocess(table, CatalogSpec.of({"preset": "scsam"})).variables
        frame = frame.sample(min(self.rows, len(frame)), random_state=seed)
        if not mock:
            return frame, None
        truth = mock_truth()
        return frame, truth[
            truth["source"].isin(frame.columns) & truth["target"].isin(frame.columns)
        ]
