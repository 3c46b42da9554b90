# snakemake --profile slurm-gpu
# As profiles/slurm, but each discovery job gets a GPU, in the config's `slurm.gpu_partition`.
executor: slurm
jobs: 20
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
set-threads:
  discover_edges: 1

__use_yte__: true
__definitions__:
  - import os, shutil
  - |
    os.environ["GALCAUSE_DEFAULTS"] = """
    backend: gpu
    slurm: {gpus: 1}
    equations: {engine: pysr}
    execution: {environment: current, replicates_per_job: 250}
    """

# For PySR's environment. Without conda, asking for it would stop every job.
?if shutil.which("conda"):
  software-deployment-method: conda
