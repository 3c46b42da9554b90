"""One target's regression problem: which galaxies it uses, on which axes, and how fits rank."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import sympy

from causal_core.arrays import Booleans, Floats
from causal_core.equations.axes import Axis, choose_axes, spread_of
from causal_core.equations.robust import scale_of

LEAST_ROWS = 15
_MOST_ROWS = 10_000
_TEST_SHARE = 0.2
_RARE_SHARE = 0.02
_WILD_DISTANCE = 30  # from the median, in ranges of all but the outermost values
# Detail this far below the target's own spread is not worth a term, however significant.
_NEGLIGIBLE_SCATTER = 0.02


@dataclass(frozen=True)
class Problem:
    """Rows of the catalog, in random order, with the axes of a target and its inputs.

    A law is a SymPy expression for the scaled target in `symbols`, the scaled inputs.
    """

    rows: pd.DataFrame
    target: Axis
    inputs: tuple[Axis, ...]
    ranges: tuple[tuple[float, float], ...]  # of the scaled inputs, over all usable rows
    gaps: tuple[float, ...]  # the share of the target's galaxies that each input lacks

    def __len__(self) -> int:
        return len(self.rows)

    def head(self, count: int) -> "Problem":
        return replace(self, rows=self.rows.iloc[:count])

    @property
    def in_logs(self) -> bool:
        return self.target.form == "log"

    @cached_property
    def symbols(self) -> list[sympy.Symbol]:
        return [
            sympy.Symbol(f"s{place:03}", real=True, positive=low > 0 or None)
            for place, (low, _) in enumerate(self.ranges)
        ]

    @cached_property
    def scaled(self) -> list[Floats]:
        return [axis.scaled(self.rows[axis.name].to_numpy()) for axis in self.inputs]

    @cached_property
    def design(self) -> Floats:
        """A column of ones and each input's coordinate, (rows, 1 + inputs)."""
        coordinates = (axis.coordinate(self.rows[axis.name].to_numpy()) for axis in self.inputs)
        return np.column_stack([np.ones(len(self)), *coordinates])

    @cached_property
    def response(self) -> Floats:
        return self.target.coordinate(self.rows[self.target.name].to_numpy())

    @cached_property
    def _scatter_floor(self) -> float:
        return _NEGLIGIBLE_SCATTER * spread_of(self.response)

    def misfit(self, residuals: Floats) -> float:
        """The log of the robust scatter, so that a difference of 0.01 is one per cent."""
        return float(np.log(scale_of(residuals) + self._scatter_floor))


def usable_rows(
    values: pd.DataFrame, target: str, inputs: list[str], logged: set[str]
) -> tuple[Booleans, list[str]]:
    """Marks the rows on which a law for `target` can be fitted, and a sentence on each loss."""
    usable, notes = np.ones(len(values), dtype=bool), []

    def leave_out(lost: Booleans, why: str) -> None:
        if count := (usable & lost).sum():
            notes.append(f"{count:,} of {len(values):,} rows are left out: {why}.")
        usable[lost] = False

    for name in [target, *inputs]:
        column = values[name].to_numpy()
        leave_out(np.isnan(column), f"{name} is missing or a sentinel there")
        if name not in logged and name != target:
            leave_out(_is_wild(column), f"{name} is far beyond its other values there")
        if name not in logged or (column[usable] < 0).any():
            continue
        zeros = column == 0
        if name == target:
            leave_out(zeros, f"{name} is zero there, and its law is fitted in logs")
        elif zeros[usable].sum() <= _RARE_SHARE * usable.sum():
            leave_out(zeros, f"{name} is zero there, where a power of it does not hold")
    return usable, notes


def _is_wild(column: Floats) -> Booleans:
    """A robust loss forgives a wild target, but one wild input pins the fit to itself."""
    present = np.sort(column[~np.isnan(column)])
    outermost = 1 + int(_RARE_SHARE * len(present))
    bulk = present[outermost:-outermost]
    if len(bulk) < LEAST_ROWS or bulk[0] == bulk[-1]:
        return np.zeros(len(column), dtype=bool)
    return np.abs(column - np.median(bulk)) > _WILD_DISTANCE * (bulk[-1] - bulk[0])


def pose(
    rows: pd.DataFrame, target: str, gaps: dict[str, float], logged: set[str], seed: int
) -> tuple[Problem, Problem]:
    """The training and test problems for the inputs that `gaps` names."""
    drawn = rows.sample(min(len(rows), _MOST_ROWS), random_state=seed)
    held_out = max(round(_TEST_SHARE * len(drawn)), 5)
    train, test = drawn.iloc[held_out:], drawn.iloc[:held_out]
    inputs = [name for name in gaps if train[name].nunique() > 1]
    columns = {name: train[name].to_numpy() for name in [target, *inputs]}
    target_axis, *axes = choose_axes(columns, rows[list(columns)].min().to_dict(), logged)
    scaled = (axis.scaled(rows[axis.name].to_numpy()) for axis in axes)
    ranges = tuple((float(values.min()), float(values.max())) for values in scaled)
    problem = Problem(train, target_axis, tuple(axes), ranges, tuple(gaps[name] for name in inputs))
    return problem, replace(problem, rows=test)
