"""One discovery job: a batch of replicates of one method, less those already in the journal."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from causal_core.resampling.replicates import Search, run_replicates

from galcause.clusters import dask_client
from galcause.jobs import Job, write_json
from galcause.journal import Journal
from galcause.subsamples import Subsamples


def write_batch(
    job: Job,
    batch: range,
    entry: Mapping[str, Any],
    execution: Mapping[str, Any],
    *,
    subsamples: Subsamples,
    population_file: str,
    output: Path,
) -> None:
    """`entry` holds the method, its options and the hash of its code."""
    journal = Journal(output.parent / "journal", [entry, asdict(subsamples)])
    done = journal.read(batch)
    missing = [index for index in batch if index not in done]
    print(f"{len(done)} replicates are in the journal, {len(missing)} to compute", flush=True)
    if missing:
        search = Search(entry["method"], entry["options"], subsamples.knowledge)
        population = subsamples.population(population_file)
        noun = f"replicates of {output.parent.name} (batch {output.stem})"
        with dask_client(execution, job.threads, job.log.parent) as client:
            found = run_replicates(
                search, population, subsamples.draws, missing, workers=job.threads, client=client
            )
            for replicate in job.progress(journal.record(found), len(missing), noun):
                done[replicate.index] = replicate
    write_json([asdict(done[index]) for index in batch], output, indent=None)
