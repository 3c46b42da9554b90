from pathlib import Path

from causal_core.files import read_table, write_table
from galcause.jobs import logged, read_json, write_json
from galcause.provenance import ingested_checksums, versions

with logged(snakemake):
    truth = Path(snakemake.output[0]).with_name("truth.csv")
    if snakemake.input.truth:
        write_table(read_table(str(snakemake.input.truth)), truth)
    else:
        truth.unlink(missing_ok=True)
    found = {
        "rows_per_replicate": read_json(snakemake.input.subsamples)["draws"]["size"],
        "versions": versions(),
        "inputs": ingested_checksums(snakemake.input.ingested),
    }
    write_json(snakemake.params.record | found, snakemake.output[0])
