from pathlib import Path

from causal_core.catalogs.ingest import read_ingested
from causal_core.catalogs.preprocess import preprocess
from causal_core.files import write_table, written_whole
from galcause.catalogs import spec_of
from galcause.jobs import logged, write_json

with logged(snakemake) as job:
    parts = [part for batch in snakemake.input for part in sorted(Path(batch).glob("*.parquet"))]
    prepared = preprocess(read_ingested(parts), spec_of(snakemake.params.settings))
    folder = Path(snakemake.output[0])
    for name in ("variables", "values"):
        with written_whole(folder / f"{name}.parquet") as scratch:
            getattr(prepared, name).to_parquet(scratch, index=False)
    write_table(prepared.descriptions, folder / "descriptions.csv")
    write_table(prepared.dropped, folder / "dropped.csv")
    write_json(prepared.knowledge, folder / "tiers.json")
    rows, variables = prepared.variables.shape
    job.say(f"{rows} rows of {variables} variables; dropped.csv lists what was left out")
