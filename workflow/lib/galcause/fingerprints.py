"""Hashes of the code that a result depends on. Snakemake itself does not look past a script."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from galcause.locations import LIBRARY, ROOT

_IMPORT = re.compile(
    r"^\s*(?:from|import) ((?:causal_core|galcause)[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)
#: These hold no algorithm. The methods' defaults reach a rule as its own parameters.
_NEUTRAL = {
    "causal_core.errors",
    "causal_core.search.methods",
    "galcause.clusters",
    "galcause.jobs",
    "galcause.provenance",
}


@cache
def code_of(script: str, *modules: str) -> str:
    """A hash of a script, of `modules`, of all they import, and of the data files beside those."""
    start = [ROOT / "workflow" / "scripts" / f"{script}.py", *_files_of(modules)]
    sources = _with_imports(start)
    packages = {file.parent for file in sources if file.parent.parent.name == "causal_core"}
    return _hash(sources.union(*map(_data_files, packages)))


def use_numba_cache() -> None:
    """Point the jobs at a writable Numba cache that belongs to this version of the kernels.

    Numba notices a change to a kernel's own file, but not to a kernel that it calls.
    """
    sources = (LIBRARY / "causal_core").rglob("*.py")
    version = _hash(_with_imports(file for file in sources if "numba" in _text(file)))
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("galcause") / "numba")
    # A job on a cluster inherits the finished path.
    os.environ["NUMBA_CACHE_DIR"] = str(folder if folder.name == version else folder / version)


def _with_imports(files: Iterable[Path]) -> set[Path]:
    found, waiting = set(), set(files)
    while waiting:
        found.add(file := waiting.pop())
        waiting |= _imports(file) - found
    return found


@cache
def _imports(file: Path) -> set[Path]:
    modules = []
    for module, names in _IMPORT.findall(_text(file)):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return _files_of(modules)


def _files_of(modules: Iterable[str]) -> set[Path]:
    files = (LIBRARY / f"{name.replace('.', '/')}.py" for name in modules if name not in _NEUTRAL)
    return {file for file in files if file.is_file()}


@cache
def _data_files(package: Path) -> set[Path]:
    return {
        file
        for file in package.rglob("[!.]*.*")
        if file.suffix != ".py" and "__pycache__" not in file.parts and file.is_file()
    }


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def _hash(files: set[Path]) -> str:
    """Of contents alone, so that a clone and a wheel, wherever they lie, agree."""
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]
