# snakemake --profile slurm
# Your account and partitions go under `slurm:` in your config file (see config/config.yaml).
executor: slurm
jobs: 100
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
set-threads:
  discover_edges: 4

# Defaults that your config file can override. Snakemake's own `config:` key would override your
# file instead, and is dropped whenever --config is given.
__use_yte__: true
__definitions__:
  - import os, shutil
  - |
    os.environ["GALCAUSE_DEFAULTS"] = """
    equations: {engine: pysr}
    execution: {environment: current, replicates_per_job: 100}
    """

# For PySR's environment. Without conda, asking for it would stop every job.
?if shutil.which("conda"):
  software-deployment-method: conda
