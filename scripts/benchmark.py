"""Time galcause beside its peers, on equal threads, and print a Markdown table.

    python scripts/benchmark.py                          every case with a target
    python scripts/benchmark.py 'pc-*' anm               some of them
    python scripts/benchmark.py 'gpu/*'                  GPU against CPU: results and times
    python scripts/benchmark.py 'grid/ges/*/26x4000/*'   grid/<work>/<table>/<size>/<route>

A route is warm, cold (imports included), first (compilation too) or workflow (10 replicates).
Each side runs in a fresh process, and each timed call starts from the bare table. Quick calls are
repeated for two seconds, and the median is printed. Memory is that of the largest process.
"""

import argparse
import math
import platform
import re
import sys
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

import causal_core as cc
import pandas as pd
from benchmarks.cases import GB, Case, Side, gpu, grid, targets
from peers import edge_table, run_task
from time_ingest import write_galprop

_COLUMNS = ["Case", "Rows", "Time", "Memory", "Result", "Peer", "Its time", "Its memory"]
_COLUMNS += ["Its result", "Ratio", "Target"]


@dataclass(frozen=True)
class Measurement:
    table: str
    #: Per test, if the task counted its tests.
    seconds: float
    peak_bytes: float
    result: str
    edges: pd.DataFrame | None = None
    stopped: bool = False

    def cells(self) -> list[str]:
        if self.stopped:
            return [f"> {_duration(self.seconds)}", "", self.result]
        return [_duration(self.seconds), f"{self.peak_bytes / GB:.2f} GB", self.result]


def main(arguments: list[str] | None = None) -> int:
    """Return 1 if a case could not run, or if the GPU and the CPU disagree."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", help="names of cases, with * and ?")
    parser.add_argument("--list", action="store_true", help="print the names only")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=600, help="seconds for a peer's call")
    parser.add_argument("--most-rows", type=int, default=sys.maxsize, help="shrink, for a trial")
    settings = parser.parse_args(arguments)

    everything = [*targets(), *gpu(), *grid()]
    cases = [] if settings.patterns else list(targets())
    for pattern in settings.patterns:
        if not (matches := [case for case in everything if fnmatchcase(case.name, pattern)]):
            parser.error(f"no case matches {pattern!r}; see --list '*'")
        cases += matches
    if settings.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = processor[0] if processor else platform.machine()
    print(f"{machine}, Python {platform.python_version()}, threads: {settings.threads}\n")
    _print_row(_COLUMNS)
    _print_row(["---"] * len(_COLUMNS))
    passed = [_run_case(case, settings) for case in cases]
    return int(not all(passed))


def _run_case(case: Case, settings: argparse.Namespace) -> bool:
    try:
        with TemporaryDirectory() as scratch:
            if case.data.kind == "galprop":
                write_galprop(Path(scratch), snapshots=100, shuffled=False)
                path = {"path": f"{scratch}/galprop_0-99.dat"}
                assert case.peer
                sides = {key: replace(getattr(case, key), options=path) for key in ("ours", "peer")}
                case = replace(case, **sides)
            ours = _measure(case, case.ours, settings)
            peer = _measure(case, case.peer, settings) if case.peer else None
    except (RuntimeError, cc.InputError) as error:
        print(error, file=sys.stderr)
        _print_row([case.name, f"failed: {str(error).strip().splitlines()[-1]}"])
        return False

    goals, agrees = _goals(case, ours, peer), True
    if case.least_agreement and peer:
        agreement = cc.compare_graphs(ours.edges, peer.edges)["arrow_f1"]
        agrees = agreement >= case.least_agreement
        goals.append(f"graphs agree to F1 {agreement:.2f}: {'met' if agrees else 'missed'}")
    beside = [""] * 5
    if case.peer and peer:
        ratio = f"{'> ' * peer.stopped}{_times(peer.seconds / ours.seconds)}"
        beside = [case.peer.label, *peer.cells(), ratio]
    _print_row([case.name, ours.table, *ours.cells(), *beside, "; ".join(goals)])
    return agrees


def _measure(case: Case, side: Side, settings: argparse.Namespace) -> Measurement:
    data = side.data or case.data
    frame, truth, table = pd.DataFrame(), None, "100 snapshots"
    if data.kind != "galprop":
        frame, truth = replace(data, rows=min(data.rows, settings.most_rows)).load(settings.seed)
        table = f"{data.kind}, {frame.shape[1]} x {len(frame):,}"
    if case.start == "cold":  # fills the caches on disk: bytecode, Numba's, the files' pages
        run_task(side.task, [frame.iloc[:300, :6]], side.options)
    outcome = run_task(
        side.task,
        [frame],
        side.options,
        threads=case.threads or settings.threads,
        warm=case.start == "warm",
        limit=settings.limit if side.task.startswith("peers.") else 0,
        compiles=case.start == "first",
    )
    seconds, edges = outcome.seconds, None
    match outcome.answers:
        case [list(arcs)]:
            edges = edge_table(arcs, frame)
            result = f"{len(edges)} edges"
            if truth is not None:
                scores = cc.compare_graphs(edges, truth)
                result += f", F1 {scores['adjacency_f1']:.2f}, arrow F1 {scores['arrow_f1']:.2f}"
        case [dict(counts)]:
            seconds /= counts.get("tests", 1)
            result = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        case [p_value]:
            result = f"p = {p_value:.2g}"
        case _:
            result = "stopped"
    return Measurement(table, seconds, outcome.peak_bytes, result, edges, not outcome.answers)


def _goals(case: Case, ours: Measurement, peer: Measurement | None) -> list[str]:
    goals = []
    if case.least_ratio and peer:
        short = "not shown" if peer.stopped else "missed"
        met = peer.seconds >= case.least_ratio * ours.seconds
        goals.append(f"{_times(case.least_ratio)}: {'met' if met else short}")
    if case.most_seconds:
        met = ours.seconds <= case.most_seconds
        goals.append(f"{_duration(case.most_seconds)}: {'met' if met else 'missed'}")
    if case.most_bytes:
        met = ours.peak_bytes <= case.most_bytes
        goals.append(f"{case.most_bytes / GB:g} GB: {'met' if met else 'missed'}")
    return goals


def _rounded(number: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{round(number, 2 - math.floor(math.log10(number))):,g}"


def _duration(seconds: float) -> str:
    return f"{_rounded(seconds)} s" if seconds >= 1 else f"{_rounded(1000 * seconds)} ms"


def _times(ratio: float) -> str:
    return f"{_rounded(ratio)}x" if ratio >= 1 else f"1/{_rounded(1 / ratio)}"


def _print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
