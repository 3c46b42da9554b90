from causal_core.catalogs.mock import mock_truth, write_mock
from causal_core.files import write_table
from galcause.jobs import logged

with logged(snakemake):
    write_mock(snakemake.output.run, **snakemake.params.mock)
    write_table(mock_truth(), snakemake.output.truth)
