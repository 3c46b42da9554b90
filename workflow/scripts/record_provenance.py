from pathlib import Path

from causal_core.files import read_table, write_table
from galcause.jobs import logged, read_json, write_json
from galcause.provenance import versions

with logged(snakemake):
    truth = Path(snakemake.output[0]).with_name("truth.csv")
    if snakemake.input.truth:
        write_table(read_table(str(snakemake.input.truth)), truth)
    else:
        truth.unlink(missing_ok=True)
    sums = [read_json(Path(batch, "checksums.json")) for batch in snakemake.input.ingested]
    found = {
        "rows_per_replicate": read_json(snakemake.input.subsamples)["draws"]["size"],
        "versions": versions(),
        "inputs": {file: sha256 for batch in sums for file, sha256 in batch.items()},
    }
    write_json(snakemake.params.record | found, snakemake.output[0])
