"""The search for one target's law, from its rows to the selected equation."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
import pandas as pd

from causal_core.equations.broken import broken_power_laws
from causal_core.equations.constants import residuals_of
from causal_core.equations.engines import Engine
from causal_core.equations.front import (
    Candidate,
    pareto_front,
    power_law_candidate,
    refine,
)
from causal_core.equations.power_law import PowerLaw, nested_power_laws
from causal_core.equations.problem import LEAST_ROWS, Problem, pose, usable_rows
from causal_core.equations.proposals import propose

_NOTABLE_GAIN_IN_ROWS = 1.05
_FEW_TEST_ROWS = 30


@dataclass(frozen=True)
class Solution:
    train: Problem
    test: Problem
    front: list[Candidate]
    selected: Candidate
    baseline: Candidate  # `power_law`, rounded
    power_law: PowerLaw

    def inputs_of(self, member: Candidate) -> list[str]:
        axes = zip(self.train.symbols, self.train.inputs, strict=True)
        return [axis.name for symbol, axis in axes if member.law.has(symbol)]


def solve(
    values: pd.DataFrame,
    target: str,
    parents: list[str],
    logged: set[str],
    engine: Engine,
    notes: list[str],
    seed: int,
    effort: float,
) -> Solution | None:
    """Search for `target`'s law, adding to `notes`. There is none if the rows cannot carry one."""

    def rows_with(inputs: list[str]) -> int:
        return int(usable_rows(values, target, inputs, logged)[0].sum())

    if rows_with([]) < LEAST_ROWS:
        notes.append(f"An equation needs {LEAST_ROWS} usable rows; {target} has {rows_with([])}.")
        return None
    inputs = list(parents)
    while rows_with(inputs) < max(LEAST_ROWS, 2 * len(inputs) + 5):
        emptiest = min(inputs, key=lambda name: rows_with([name]))
        inputs.remove(emptiest)
        notes.append(f"{emptiest} is not offered as an input: there are too few usable rows.")
    offered = inputs

    while True:
        usable, losses = usable_rows(values, target, inputs, logged)
        rows = values[usable]
        if rows[target].value_counts(normalize=True).max() > 0.75:
            notes.append(f"{target} has one value in most rows, so it has no equation.")
            return None
        gaps = {name: 1 - rows_with([name]) / rows_with([]) for name in inputs}
        solution = _search(*pose(rows, target, gaps, logged, seed), engine, seed, effort)
        used = solution.inputs_of(solution.selected)
        # An input that earned no place must not cost the law a notable share of the galaxies.
        if rows_with(used) < _NOTABLE_GAIN_IN_ROWS * len(rows):
            break
        inputs = used

    if parents:
        notes += losses + _remarks(solution, offered, len(rows))
    return _without_overflows(solution, notes)


def _without_overflows(solution: Solution, notes: list[str]) -> Solution:
    """Leave out the held-out rows that cannot be scored, as when a wild x meets 10**x."""
    test = solution.test
    finite = np.isfinite([residuals_of(each.law, test) for each in solution.front]).all(axis=0)
    if finite.all():
        return solution
    notes.append(
        f"{(~finite).sum():,} of {len(test):,} held-out rows are not scored: an equation "
        "overflows there. Look for wild values among the inputs."
    )
    return replace(solution, test=replace(test, rows=test.rows[finite]))


def _search(train: Problem, test: Problem, engine: Engine, seed: int, effort: float) -> Solution:
    cost = attrgetter("cost")
    power_laws = nested_power_laws(train)
    candidates = [power_law_candidate(law, train) for law in power_laws]
    baseline = min(candidates, key=cost)
    power_law = power_laws[candidates.index(baseline)]
    if train.inputs:
        proposals = propose(train, power_law, engine, seed=seed, effort=effort)
        candidates += refine(proposals, train, "symbolic")
        candidates += refine(
            broken_power_laws(train.head(2000), power_law), train, "broken_power_law"
        )
    members = dict.fromkeys([*pareto_front(candidates), baseline])
    front = sorted(members, key=attrgetter("complexity", "misfit"))
    return Solution(train, test, front, min(front, key=cost), baseline, power_law)


def _remarks(solution: Solution, offered: list[str], usable: int) -> list[str]:
    train, test, used = solution.train, solution.test, solution.inputs_of(solution.selected)
    notes = []
    if unused := [name for name in offered if name not in used]:
        notes.append(f"Offered, but not worth a place in the equation: {', '.join(unused)}.")
    if len(train) + len(test) < usable:
        notes.append(f"{len(train) + len(test):,} of {usable:,} usable rows were drawn at random.")
    if len(test) < _FEW_TEST_ROWS:
        notes.append(f"Only {len(test)} galaxies are held out, so the test scores are rough.")
    return notes
