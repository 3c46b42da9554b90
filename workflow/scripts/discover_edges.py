from dataclasses import asdict
from pathlib import Path

from causal_core.resampling.replicates import Search, run_replicates
from galcause.clusters import dask_client
from galcause.jobs import logged, write_json
from galcause.journal import Journal
from galcause.subsamples import Subsamples

with logged(snakemake) as job:
    entry, output = snakemake.params.search, Path(snakemake.output[0])
    subsamples = Subsamples.read(snakemake.input.subsamples)
    journal = Journal(output.parent / "journal", [entry, asdict(subsamples)])
    batch = range(int(snakemake.wildcards.start), int(snakemake.wildcards.stop))
    done = journal.read(batch)
    missing = [index for index in batch if index not in done]
    print(f"{len(done)} replicates are in the journal, {len(missing)} to compute", flush=True)
    if missing:
        search = Search(entry["method"], entry["options"], subsamples.knowledge)
        population = subsamples.population(snakemake.input.population)
        threads, logs = snakemake.threads, Path(snakemake.log[0]).parent
        with dask_client(snakemake.params.execution, threads, logs) as client:
            found = run_replicates(
                search, population, subsamples.draws, missing, workers=threads, client=client
            )
            noun = f"replicates of {snakemake.wildcards.method} ({batch.start} to {batch.stop})"
            done |= {r.index: r for r in job.progress(journal.record(found), len(missing), noun)}
    write_json([asdict(done[index]) for index in batch], output, indent=None)
