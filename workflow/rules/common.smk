import atexit
import re
import sys
import time
from pathlib import Path

from snakemake.utils import available_cpu_count, min_version

min_version("9.0")

# A clone runs its own library, installed or not.
sys.path.insert(0, str(Path(workflow.snakefile).resolve().parents[1] / "lib"))

from causal_core.errors import InputError
from galcause.fingerprints import code_of, use_numba_cache
from galcause.jobs import repeat_errors
from galcause.locations import export_library
from galcause.plan import Plan
from galcause.provenance import record_run
from galcause.resources import by_input, search_memory, search_minutes

try:
    plan = Plan(config)
except InputError as mistake:
    sys.exit(f"error: {mistake}")

export_library()
use_numba_cache()

# Every core, unless told otherwise. In profiles/default this would also cap a cluster's jobs at
# the cores of its login node.
if workflow.resource_settings.cores is None and workflow.nodes is None:
    workflow.resource_settings.cores = available_cpu_count()
    workflow.register_resource("_cores", available_cpu_count())

STARTED = time.time()
FOLDER = f"{plan.results}/{{catalog}}"
WORK = f"{FOLDER}/work"
LOGS = f"{FOLDER}/logs"
BENCHMARKS = f"{FOLDER}/benchmarks"


wildcard_constraints:
    catalog="|".join(map(re.escape, {*plan.sources, *plan.analyses})),
    method="|".join(map(re.escape, plan.methods)),
    batch=r"\d+",
    start=r"\d+",
    stop=r"\d+",


onsuccess:
    record_run(plan.config, plan.ingested(), succeeded=True)


onerror:
    record_run(plan.config, plan.ingested(), succeeded=False)
    # At exit, so that they are the last thing on screen.
    atexit.register(repeat_errors, plan.results, STARTED)
