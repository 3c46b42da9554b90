"""What every job's script shares: its log, its progress, and its way of failing."""

import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar

from causal_core.errors import InputError

T = TypeVar("T")
_ERROR = "error: "
_SECONDS_BETWEEN_PROGRESS = 10


@dataclass(frozen=True)
class Job:
    """A running job, and its way to the user."""

    subject: str
    threads: int
    log: Path
    console: TextIO

    def say(self, text: str, prefix: str = "") -> None:
        """Write one line to the log and to the terminal."""
        line = f"{prefix}{self.subject}: {' '.join(text.splitlines())}"
        for stream in (sys.stderr, self.console):
            print(line, file=stream, flush=True)

    def progress(self, items: Iterable[T], total: int, noun: str) -> Iterator[T]:
        last = time.monotonic()
        for count, item in enumerate(items, 1):
            yield item
            if time.monotonic() - last > _SECONDS_BETWEEN_PROGRESS:
                self.say(f"{count} of {total} {noun}")
                last = time.monotonic()


@contextmanager
def logged(snakemake: Any) -> Iterator[Job]:
    """Send all output to the rule's log, and end on a user's mistake with one line."""
    catalog = snakemake.wildcards.get("catalog")
    subject = f"catalog {catalog}" if catalog else snakemake.rule
    job = Job(subject, snakemake.threads, Path(snakemake.log[0]), os.fdopen(os.dup(2), "w"))
    with job.log.open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    # A scheduler's SIGTERM must unwind too, to remove scratch files and release Dask's workers.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES")
    given = f"{snakemake.threads} threads" + (f", GPU {gpus}" if gpus else "")
    print(f"{snakemake.rule} on {os.uname().nodename}, {given}", flush=True)
    try:
        yield job
    except InputError as error:
        job.say(str(error), prefix=_ERROR)
        sys.exit(1)
    except Exception as error:
        traceback.print_exc(file=job.console)
        job.say(f"unexpected {type(error).__name__}: {error} (see {job.log})", prefix=_ERROR)
        raise


def repeat_errors(results: str, since: float) -> None:
    """Print the errors that this run's jobs logged, each set off from Snakemake's own output."""
    logs = [*Path(results).glob("logs/*.log"), *Path(results).glob("*/logs/*.log")]
    logs = [log for log in logs if log.stat().st_mtime >= since]
    lines = {line for log in logs for line in log.read_text(errors="replace").splitlines()}
    for line in sorted(line for line in lines if line.startswith(_ERROR)):
        print(f"\n{line}", file=sys.stderr)


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())


def write_json(content: Any, path: str | Path, *, indent: int | None = 1) -> None:
    from causal_core.files import written_whole

    with written_whole(path) as scratch:
        scratch.write_text(json.dumps(content, indent=indent, default=str) + "\n")
