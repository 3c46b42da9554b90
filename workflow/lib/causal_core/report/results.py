"""One catalog's result folder, read into memory."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

from causal_core.errors import InputError
from causal_core.files import read_table
from causal_core.report.labels import Label
from causal_core.search.methods import METHODS

CONSENSUS = "consensus"
MOCK_NOTICE = "Mock catalog: made-up galaxies, not a scientific result"


@dataclass(frozen=True)
class Results:
    """The tables that every output draws on. Those that one output needs come from `table`."""

    folder: Path
    provenance: dict[str, Any]
    labels: dict[str, Label]
    #: The edge table of the consensus, then of each method that ran.
    graphs: dict[str, pd.DataFrame]
    #: The reason for each method that did not run.
    skipped: dict[str, str]

    @classmethod
    def read(cls, folder: str | Path) -> "Results":
        folder = Path(folder)
        record = folder / "provenance.json"
        if not record.is_file():
            raise InputError(f"{folder} has no provenance.json; give a catalog's result folder")
        provenance = json.loads(record.read_text(encoding="utf-8"))
        reasons = {entry: folder / entry / "skipped.txt" for entry in provenance["methods"]}
        skipped = {
            entry: path.read_text(encoding="utf-8").strip()
            for entry, path in reasons.items()
            if path.exists()
        }
        graphs = {
            entry: read_table(folder / entry / "edges.csv").astype(
                {"frequency": float, "direction": float, "selected": bool, "directed": bool}
            )
            for entry in [CONSENSUS, *provenance["methods"]]
            if entry not in skipped
        }
        descriptions = read_table(folder / "descriptions.csv").astype(object).fillna("").map(str)
        labels = {row["name"]: Label.of(row) for row in descriptions.to_dict("records")}
        return cls(folder, provenance, labels, graphs, skipped)

    @property
    def catalog(self) -> str:
        return self.provenance["catalog"]

    @property
    def mock(self) -> bool:
        return self.provenance["mock"]

    @property
    def rows(self) -> int:
        return pyarrow.parquet.read_metadata(self.folder / "variables.parquet").num_rows

    @property
    def targets(self) -> list[str]:
        return [name for name in self.provenance["targets"] if name in self.labels]

    @property
    def methods(self) -> list[str]:
        """The entries that ran."""
        return [entry for entry in self.graphs if entry != CONSENSUS]

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / f"{name}.csv")

    def selected(self, entry: str) -> pd.DataFrame:
        """The edges of an entry's averaged graph."""
        edges = self.graphs[entry]
        return edges[edges["selected"]]

    def title(self, entry: str) -> str:
        """A method's usual title, or the name that the user gave the entry."""
        if entry == CONSENSUS:
            return "Consensus"
        method = self.provenance["methods"][entry]["method"]
        return METHODS[method].title if entry == method else entry
