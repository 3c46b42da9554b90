"""The adjacency phase of PC-stable, for any independence test.

Colombo and Maathuis (2014), "Order-independent constraint-based causal structure learning".
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causal_core.arrays import Booleans, Floats, Integers
from causal_core.graph.knowledge import Constraints
from causal_core.search.questions import first_cursors, next_subsets, ranked_neighbours, remembered
from causal_core.stats.protocols import IndependenceTest

#: Neighbours' subsets grow exponentially, so at a hub only the likeliest of each size are tried:
#: all of them up to 11 neighbours with a costly test, and up to 16 with a cheap one, whose work
#: is taken as (size + 4)^3. Where hubs abound, the work on a whole level is bounded too.
_COSTLY_SETS, _CHEAP_WORK_PER_END, _CHEAP_WORK_PER_LEVEL = 252, 2**24, 2**31
_LARGEST_BATCH = 2**16
#: Where a cheap estimate can rank an edge's sets, only this many of each size are tested.
_FINALISTS = 12

#: A rough measure of the dependence of x[i] and y[i] given a set; arguments as for `p_values`.
Estimate = Callable[[Integers, Integers, Integers], Floats]


@dataclass(frozen=True)
class Skeleton:
    """The edges that no set separated, and the sets that separated the other pairs."""

    adjacent: Booleans
    #: Pairs with a recorded set. Those that were not adjacent at the start have none.
    separated: Booleans
    #: Whether the set that separated x and y holds z, as [x, y, z].
    separators: Booleans
    #: Pairs that no set separated, and that only the knowledge keeps apart.
    banned: Booleans
    affinity: Floats
    max_depth: int
    #: The test that was used, with the answers that it has given.
    test: IndependenceTest


def find_skeleton(
    test: IndependenceTest,
    start: Booleans,
    constraints: Constraints,
    *,
    alpha: float,
    max_depth: int | None,
    affinity: Floats | None = None,
    estimate: Estimate | None = None,
) -> Skeleton:
    """Remove from `start` each edge whose ends are independent given some of either's neighbours.

    `affinity`, of shape (variables, variables), says how strongly two variables are related; it
    only orders the sets. With `estimate`, only the sets that leave least dependence are tested.
    Banned pairs are searched like any other and removed at the end, so that a ban costs no other
    pair its separating set.
    """
    size = len(start)
    required = constraints.required | constraints.required.T
    adjacent = np.ascontiguousarray((start | start.T | required) & ~np.eye(size, dtype=bool))
    skeleton = Skeleton(
        adjacent=adjacent,
        separated=np.zeros((size, size), dtype=bool),
        separators=np.zeros((size, size, size), dtype=bool),
        banned=np.zeros((size, size), dtype=bool),
        affinity=np.ascontiguousarray(np.ones((size, size)) if affinity is None else affinity),
        max_depth=size if max_depth is None else max_depth,
        test=remembered(test),
    )
    for depth in range(skeleton.max_depth + 1):
        # Each edge is tried from both ends, which at depth 0 ask the same.
        open_ends = adjacent & ~required & (adjacent.sum(axis=1) > depth)[:, None]
        x, y = np.divmod(np.flatnonzero(open_ends if depth else np.triu(open_ends)), size)
        if not len(x):
            break
        if estimate is not None and depth:
            _separate_by_finalists(skeleton, x, y, depth, alpha, estimate)
        else:
            _separate(skeleton, x, y, depth, alpha)
    skeleton.banned[:] = adjacent & ~(constraints.allowed | constraints.allowed.T)
    adjacent &= ~skeleton.banned
    return skeleton


def _separate(skeleton: Skeleton, x: Integers, y: Integers, depth: int, alpha: float) -> None:
    """Try sets of `depth` neighbours of x[i] on each edge x[i] - y[i], in rounds, until it goes."""
    adjacent, test = skeleton.adjacent, skeleton.test
    candidates = adjacent if depth else np.zeros_like(adjacent)
    ranked, counts = ranked_neighbours(candidates, skeleton.affinity, x, y)
    cursors, live = first_cursors(len(x), depth), np.arange(len(x))
    work_per_set = (depth + 4) ** 3 if test.cheap else 0
    most = _CHEAP_WORK_PER_END // work_per_set + 1 if test.cheap else _COSTLY_SETS
    tried = work = 0
    while len(live) and tried < most and work < _CHEAP_WORK_PER_LEVEL:
        # An edge that has outlived many sets will probably outlive them all: ask more at once.
        quota = 2 + 8 * tried if test.cheap else 1 + tried // 4
        quota = max(1, min(quota, most - tried, _LARGEST_BATCH // len(live)))
        owners, sets = next_subsets(ranked, counts, cursors, live, quota)
        p_values = test.p_values(x[owners], y[owners], sets)
        if len(hits := np.flatnonzero(p_values > alpha)):
            _record(skeleton, x[owners[hits]], y[owners[hits]], sets[hits], p_values[hits])
        live = live[(cursors[live, -1] >= 0) & adjacent[x[live], y[live]]]
        tried, work = tried + quota, work + work_per_set * len(owners)


def _separate_by_finalists(
    skeleton: Skeleton, x: Integers, y: Integers, depth: int, alpha: float, estimate: Estimate
) -> None:
    """Rank each edge's sets, from both its ends, by `estimate`; test the best until it goes."""
    ranked, counts = ranked_neighbours(skeleton.adjacent, skeleton.affinity, x, y)
    ends = np.arange(len(x))
    owners, sets = next_subsets(ranked, counts, first_cursors(len(x), depth), ends, _COSTLY_SETS)
    x, y, sets = np.minimum(x, y)[owners], np.maximum(x, y)[owners], np.sort(sets, axis=1)
    pairs, dependence = x * len(skeleton.adjacent) + y, estimate(x, y, sets)
    order = np.lexsort((dependence, pairs))
    # A set of common neighbours was listed from both ends.
    repeated = (np.diff(pairs[order]) == 0) & ~np.diff(sets[order], axis=0).any(axis=1)
    order = order[~np.append(False, repeated)]
    places = np.arange(len(order)) - np.searchsorted(pairs[order], pairs[order])
    for place in range(_FINALISTS):
        asked = order[(places == place) & skeleton.adjacent[x[order], y[order]]]
        if not len(asked):
            break
        p_values = skeleton.test.p_values(x[asked], y[asked], sets[asked])
        if len(hits := asked[p_values > alpha]):
            _record(skeleton, x[hits], y[hits], sets[hits], p_values[p_values > alpha])


def _record(skeleton: Skeleton, x: Integers, y: Integers, sets: Integers, p_values: Floats) -> None:
    """Remove the edges. Of several sets for one pair, keep the one with the highest p-value."""
    skeleton.adjacent[x, y] = skeleton.adjacent[y, x] = False
    skeleton.separated[x, y] = skeleton.separated[y, x] = True
    if sets.size:
        pairs = np.minimum(x, y) * len(skeleton.adjacent) + np.maximum(x, y)
        order = np.lexsort((-p_values, pairs))
        best = order[np.append(True, pairs[order[1:]] != pairs[order[:-1]])]
        x, y, sets = x[best, None], y[best, None], sets[best]
        skeleton.separators[x, y, sets] = skeleton.separators[y, x, sets] = True
