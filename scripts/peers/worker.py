"""The process that `run_task` starts. It runs in either environment, on Linux."""

import json
import re
import resource
import signal
import sys
import time
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

_WARM_UP_ROWS, _WARM_UP_COLUMNS = 300, 6
_REPEAT_FOR_SECONDS, _MOST_REPEATS = 2.0, 50


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    task = resolve_name(job["task"])

    def timed(frame: pd.DataFrame, limit: float) -> tuple[Any, float]:
        # Every call gets a copy, so that no cache can recognise the table.
        frame = frame.copy()
        signal.setitimer(signal.ITIMER_REAL, limit)
        start = time.perf_counter()
        answer = task(frame, **job["options"])
        seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        return answer, seconds

    answers, times = [], []
    for number, columns in enumerate(job["columns"]):
        frame = pd.DataFrame(np.load(folder / f"{number}.npy"), columns=columns)
        if job["warm"] and not number:
            timed(frame.iloc[:_WARM_UP_ROWS, :_WARM_UP_COLUMNS], limit=0)
        answer, seconds = timed(frame, job["limit"])
        answers.append(answer)
        repeats = [seconds]
        while job["warm"] and sum(repeats) < _REPEAT_FOR_SECONDS and len(repeats) < _MOST_REPEATS:
            repeats.append(timed(frame, limit=0)[1])
        times += repeats
    outcome = {"answers": answers, "seconds": median(times), "peak_bytes": _peak_bytes()}
    (folder / "outcome.json").write_text(json.dumps(outcome, default=lambda array: array.tolist()))


def _peak_bytes() -> int:
    # getrusage would report the peak of the process that started this one, if that is higher.
    own = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return 1024 * max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
