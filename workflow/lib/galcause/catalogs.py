"""The config's catalogs: the files that each is read from, and the analyses made of it."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causal_core.catalogs.sources import Part, list_parts
from causal_core.catalogs.spec import CatalogSpec, place
from causal_core.errors import InputError

from galcause.config import Config, check_folder_names

#: The keys of a catalog's entry that play no part in preparing its table.
_LATER_KEYS = ("targets", "knowledge", "truth", "samples")


@dataclass(frozen=True)
class Source:
    """A catalog's files, read once however many samples are cut from them."""

    entry: Config
    #: The parts that each ingest job reads. The mock has one job, and no parts until it is written.
    batches: list[list[Part]]

    def files(self, batch: int) -> list[str]:
        parts = self.batches[batch]
        return [str(file) for part in parts for file in part.files] or [self.entry["path"]]


@dataclass(frozen=True)
class Analysis:
    """A catalog, or one sample of it: what fills one folder of results."""

    catalog: str
    sample: str | None
    entry: Config
    truth: str | None

    @property
    def preparation(self) -> Config:
        """The settings from which this analysis's table is prepared, and no others."""
        settings = {key: value for key, value in self.entry.items() if key not in _LATER_KEYS}
        if self.sample is not None:
            settings["samples"] = {self.sample: self.entry["samples"][self.sample]}
        return settings

    @property
    def targets(self) -> list[str]:
        return self.entry.get("targets", [])


def read_catalogs(config: Config) -> tuple[dict[str, Source], dict[str, Analysis]]:
    """Check every catalog as far as can be done without reading it."""
    check_folder_names("catalog", config["catalogs"])
    sources, analyses = {}, []
    for name, entry in config["catalogs"].items():
        with place(f"catalog {name}"):
            if ("path" in entry) == ("mock" in entry):
                raise InputError("give either `path`, a file or an SC-SAM run folder, or `mock`")
            if "mock" in entry:
                work = f"{config['results']}/{name}/work"
                source = Source({"preset": "scsam", **entry, "path": f"{work}/mock"}, [[]])
                truth = f"{work}/mock_truth.csv"
            else:
                source = Source(
                    entry, _batches(entry["path"], config["execution"]["parts_per_job"])
                )
                truth = None
            truth = _checked_truth(entry["truth"]) if "truth" in entry else truth
            if entry.get("knowledge"):
                _check_knowledge(entry["knowledge"])
            samples = CatalogSpec.of(source.entry).samples
        sources[name] = source
        analyses += [
            (f"{name}_{sample}" if sample else name, Analysis(name, sample, source.entry, truth))
            for sample in samples or (None,)
        ]
    check_folder_names("catalog or sample", [name for name, _ in analyses])
    return sources, dict(analyses)


def spec_of(preparation: Mapping[str, Any]) -> CatalogSpec:
    """The spec for an `Analysis.preparation`."""
    spec = CatalogSpec.of(preparation)
    return next(iter(spec.samples.values()), spec)


def _batches(path: str, size: int) -> list[list[Part]]:
    parts = list_parts(path)
    return [parts[start : start + size] for start in range(0, len(parts), size)]


def _check_knowledge(knowledge: Mapping[str, Any]) -> None:
    from causal_core.graph.knowledge import Knowledge  # loads NumPy, which planning can do without

    Knowledge.of(knowledge)


def _checked_truth(path: str) -> str:
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"truth: there is no file {path!r} (looked from {Path.cwd()})")
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        if not {"source", "target"} <= set(next(csv.reader(lines), [])):
            raise InputError(f"truth: {path} must begin with the header source,target")
    return str(file)
