from causal_core.equations.engines import get_engine
from causal_core.files import read_table
from galcause.checks import check_targets
from galcause.jobs import logged, write_json

with logged(snakemake):
    tables = read_table(snakemake.input.descriptions), read_table(snakemake.input.dropped)
    check_targets(snakemake.params.targets, *tables)
    get_engine(snakemake.params.engine)
    write_json(snakemake.params.targets, snakemake.output[0])
