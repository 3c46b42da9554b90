"""What the rules ask of the config: which files to make, from which, with which settings."""

from collections.abc import Mapping
from typing import Any

from causal_core.catalogs.spec import CatalogSpec
from causal_core.search.methods import METHODS

from galcause.catalogs import Analysis, read_catalogs
from galcause.config import Config, resolve
from galcause.fingerprints import code_of
from galcause.locations import ROOT

#: Replicates in a job: enough to outweigh its start and its wait in a queue.
_PER_JOB = 50
_PER_DASK_JOB = 1000
_MOST_THREADS = 16


class Plan:
    """Methods that take `wildcards` are meant as input and parameter functions of a rule."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.config = config = resolve(settings)
        self.sources, self.analyses = read_catalogs(config)
        self.results = config["results"]
        self.methods = config["methods"]
        self.execution = config["execution"]
        self.dask = self.execution["dask"]
        total = config["resampling"]["replicates"]
        step = self.execution["replicates_per_job"] or (_PER_DASK_JOB if self.dask else _PER_JOB)
        self.batches = [f"{start}-{min(start + step, total)}" for start in range(0, total, step)]

    def analysis(self, wildcards: Any) -> Analysis:
        return self.analyses[wildcards.catalog]

    def of_each(self, *files: str) -> list[str]:
        """These files in the folder of every analysis."""
        return [f"{self.results}/{name}/{file}" for name in self.analyses for file in files]

    def catalog_files(self, wildcards: Any) -> list[str]:
        return self.sources[wildcards.catalog].files(int(wildcards.batch))

    def ingest_settings(self, wildcards: Any) -> Config:
        source = self.sources[wildcards.catalog]
        return CatalogSpec.of(source.entry).ingest_settings

    def ingested(self, *catalogs: str) -> list[str]:
        """The ingest jobs' folders, of these catalogs or else of all."""
        return [
            f"{self.results}/{catalog}/work/ingest/{batch}"
            for catalog in catalogs or self.sources
            for batch in range(len(self.sources[catalog].batches))
        ]

    def ingested_for(self, wildcards: Any) -> list[str]:
        return self.ingested(self.analysis(wildcards).catalog)

    def search(self, wildcards: Any) -> Config:
        entry = self.methods[wildcards.method]
        return {**entry, "code": code_of("discover_edges", f"causal_core.search.{entry['method']}")}

    def search_threads(self, wildcards: Any, cores: int | None) -> int:
        """Whole jobs share cores best, so a job gets several only if there are few jobs.

        A slow method outlasts the others, so their jobs do not count against it.
        """
        if self.dask:
            return (cores or 1) if self.dask == "local" else 1
        slow = METHODS[self.methods[wildcards.method]["method"]].slow
        jobs = len(self.analyses) * len(self.batches) * (1 if slow else len(self.methods))
        first_batch = int(self.batches[0].removeprefix("0-"))
        return min(max(1, (cores or 1) // jobs), first_batch, _MOST_THREADS)

    def queue(self, *, searching: bool = False) -> Config:
        """Where on a cluster a job goes, as resources. What is unset is left to the profile."""
        slurm = self.config["slurm"]
        gpus = slurm["gpus"] if searching else 0
        resources = {
            "slurm_account": slurm["account"],
            "slurm_partition": slurm["gpu_partition" if gpus else "partition"],
            "gpu": gpus,
        }
        return {name: value for name, value in resources.items() if value}

    def record(self, wildcards: Any) -> Config:
        """All that decides this analysis's results, and nothing of any other."""
        analysis, config = self.analysis(wildcards), self.config
        entry = {**analysis.entry, **analysis.preparation}
        shared = {key: config[key] for key in ("seed", "methods", "resampling", "equations")}
        stages = ("ingest_parts", "prepare_table", "build_consensus", "fit_equations")
        searches = [f"causal_core.search.{entry['method']}" for entry in self.methods.values()]
        return {
            "catalog": wildcards.catalog,
            "mock": "mock" in entry,
            "seed": config["seed"],
            "methods": self.methods,
            "targets": analysis.targets,
            "graph": config["equations"]["graph"],
            "replicates": config["resampling"]["replicates"],
            "config": {"catalogs": {analysis.catalog: entry}, **shared},
            "code": {stage: code_of(stage) for stage in stages}
            | {"discover_edges": code_of("discover_edges", *searches)},
        }

    @property
    def environment(self) -> str | None:
        """The conda environment of the rules, under `--sdm conda`; None is the current one."""
        own = self.execution["environment"] == "galcause"
        return str(ROOT / "envs/galcause.yaml") if own else None

    def engine_environment(self, wildcards: Any) -> str | None:
        equations = self.config["equations"]
        if equations["engine"] == "pysr" and self.analysis(wildcards).targets:
            return equations["environment"] or str(ROOT / "envs/pysr.yaml")
        return self.environment
