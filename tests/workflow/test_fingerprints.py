import os
import subprocess
import sys

KERNEL = "import numba\n\n@numba.njit(cache=True)\ndef {}():\n    return {}\n"
CALL = """
from galcause.fingerprints import use_numba_cache
use_numba_cache()
from causal_core.outer import outer
print(outer())
"""


def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(copy_of_workflow, tmp_path):
    library = copy_of_workflow(tmp_path).parent / "workflow/lib"
    environment = os.environ | {"PYTHONPATH": library, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    (library / "causal_core/outer.py").write_text(
        "from causal_core.inner import inner\n" + KERNEL.format("outer", "inner()")
    )
    for value in (1, 22):
        (library / "causal_core/inner.py").write_text(KERNEL.format("inner", value))
        assert int(subprocess.check_output([sys.executable, "-c", CALL], env=environment)) == value
    assert list((tmp_path / "cache").rglob("outer.*.nbi"))
