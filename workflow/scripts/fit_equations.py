import pandas as pd
from causal_core.equations.laws import fit_laws
from causal_core.files import read_table, write_table
from galcause.jobs import logged, write_json
from galcause.provenance import versions

with logged(snakemake) as job:
    params = snakemake.params
    if params.targets:
        job.say(f"searching for equations of {', '.join(params.targets)} with {params.engine}")
    laws = fit_laws(
        pd.read_parquet(snakemake.input["values"]),
        read_table(snakemake.input.descriptions),
        read_table(snakemake.input.edges),
        params.targets,
        engine=params.engine,
        seed=params.seed,
        effort=params.effort,
    )
    for name, table in laws._asdict().items():
        write_table(table, snakemake.output[name])
    write_json(versions(), snakemake.output.versions)
