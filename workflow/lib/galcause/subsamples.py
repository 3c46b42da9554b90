"""The table that replicates are drawn from, and the recipe of the draws, as files."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from causal_core.files import written_whole
from causal_core.graph.knowledge import Knowledge
from causal_core.resampling.draws import Draws

from galcause.jobs import read_json, write_json


@dataclass(frozen=True)
class Subsamples:
    """With a method, this decides every replicate. Their number is no part of it."""

    names: list[str]
    draws: Draws
    knowledge: Knowledge
    #: Of the population's values.
    sha256: str

    @classmethod
    def read(cls, path: str | Path) -> "Subsamples":
        saved = read_json(path)
        draws, knowledge = Draws(**saved["draws"]), Knowledge.of(saved["knowledge"])
        return cls(saved["names"], draws, knowledge, saved["sha256"])

    def write(self, path: str | Path) -> None:
        write_json(asdict(self), path)

    def population(self, path: str | Path) -> pd.DataFrame:
        """Mapped, not read: a job needs memory for its draws alone."""
        return pd.DataFrame(
            np.asarray(np.load(path, mmap_mode="r")), columns=self.names, copy=False
        )


def write_population(population: pd.DataFrame, path: str | Path) -> str:
    """Write the values for `Subsamples.population`, and return their hash."""
    values = np.ascontiguousarray(population)
    with written_whole(path) as scratch:
        np.save(scratch, values)
    return hashlib.sha256(values.data).hexdigest()
