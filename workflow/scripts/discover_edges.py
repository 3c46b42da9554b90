from pathlib import Path

from galcause.batches import write_batch
from galcause.jobs import logged
from galcause.subsamples import Subsamples

if __name__ == "__main__":  # Dask's local workers import this file
    with logged(snakemake) as job:
        write_batch(
            job,
            range(int(snakemake.wildcards.start), int(snakemake.wildcards.stop)),
            snakemake.params.search,
            snakemake.params.execution,
            subsamples=Subsamples.read(snakemake.input.subsamples),
            population_file=snakemake.input.population,
            output=Path(snakemake.output[0]),
        )
