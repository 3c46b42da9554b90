"""What a result was made from: checksums of its inputs, and versions of its software."""

import hashlib
import json
import platform
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from galcause.jobs import read_json

CHECKSUMS = "checksums.json"
_PACKAGES = (
    "galcause snakemake numpy scipy pandas numba scikit-learn pyarrow astropy h5py pygam sympy "
    "pyoperon pysr cupy-cuda12x distributed"
)


def checksums(files: Iterable[Path]) -> dict[str, str]:
    found = {}
    for file in files:
        with file.open("rb") as stream:
            found[str(file)] = hashlib.file_digest(stream, "sha256").hexdigest()
    return found


def ingested_checksums(batches: Iterable[str]) -> dict[str, str]:
    """Those that the ingest jobs took, of the batches that have been ingested."""
    files = (Path(batch, CHECKSUMS) for batch in batches)
    return {name: sha for file in files if file.exists() for name, sha in read_json(file).items()}


def record_run(config: Mapping[str, Any], batches: Iterable[str], *, succeeded: bool) -> None:
    """Keep a record of this run beside those of the earlier ones, whichever stages it ran."""
    record = {
        "arguments": sys.argv[1:],
        "succeeded": succeeded,
        "config": config,
        "versions": versions(),
        "inputs": ingested_checksums(batches),
    }
    # Not `write_json`, which needs pandas: under conda, Snakemake's own environment may lack it.
    log = Path(config["results"], "logs", time.strftime("run-%Y%m%d-%H%M%S.json"))
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(json.dumps(record, indent=1, default=str) + "\n")


def versions() -> dict[str, str]:
    """Those of the current environment."""
    found = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
