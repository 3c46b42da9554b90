"""The parent sets that an equivalence class leaves open to each variable, and their scores.

Over the DAGs of a class, the parents of y are its directed parents plus any clique of its
undirected neighbours. Each of Chickering's operators toggles one member of such a family: for
Insert(x, y, T) the clique is T and the neighbours adjacent to x; for Delete(x, y, H) it is those
neighbours less H, and x.
"""

from itertools import chain

import numpy as np
from numba import njit

from causal_core.arrays import Booleans, Floats, Integers
from causal_core.stats.protocols import Score

#: A clique of k neighbours holds 2^k smaller ones. Past this many, only the operators with an
#: empty T or H are added to those found so far.
_MOST_CLIQUES = 512


class Families:
    """A growing table with a row per family, of which `current` lists those of the class."""

    def __init__(self, score: Score, size: int) -> None:
        self._score = score
        self._rows: dict[tuple[int, tuple[int, ...]], int] = {}
        self._rows_of_child: list[list[int]] = [[] for _ in range(size)]
        self.current = np.zeros(0, dtype=np.int64)
        self.child: Integers = np.zeros(4 * size + 1, dtype=np.int64)
        self.parents = np.zeros((len(self.child), size), dtype=bool)
        #: The change in score when a variable joins the parents, or leaves them.
        self.changes = np.zeros((len(self.child), size))

    def row(self, child: int, parents: tuple[int, ...]) -> int:
        """The row of a family, which is scored on first use. `parents` are sorted."""
        if (row := self._rows.get((child, parents))) is None:
            row = self._rows[child, parents] = len(self._rows)
            if row == len(self.child):
                self.child = np.pad(self.child, (0, row))
                self.parents = np.pad(self.parents, ((0, row), (0, 0)))
                self.changes = np.pad(self.changes, ((0, row), (0, 0)))
            self.child[row], self.changes[row] = child, self._score.changes(child, parents)
            for parent in parents:
                self.parents[row, parent] = True
        return row

    def update(self, arcs: Booleans, before: Booleans | None) -> None:
        """List the families of the class `arcs`, which has replaced `before`."""
        stale = np.ones(len(arcs), dtype=bool) if before is None else _touched(arcs, before)
        for child in stale.nonzero()[0].tolist():
            sources = arcs[:, child].nonzero()[0].tolist()
            neighbours = [a for a in sources if arcs[child, a]]
            parents = [a for a in sources if a not in neighbours]
            self._rows_of_child[child] = [
                self.row(child, tuple(sorted((*parents, *clique))))
                for clique in _cliques(arcs, neighbours)
            ]
        self.current = np.fromiter(chain.from_iterable(self._rows_of_child), dtype=np.int64)


def _cliques(arcs: Booleans, members: list[int]) -> list[tuple[int, ...]]:
    cliques: list[tuple[int, ...]] = [()]
    for member in members:
        if len(cliques) > _MOST_CLIQUES:
            return list(dict.fromkeys(cliques + _cliques_around_each(arcs, members)))
        near = {a for a in members if arcs[a, member] or arcs[member, a]}
        cliques += [(*clique, member) for clique in cliques if near.issuperset(clique)]
    return cliques


def _cliques_around_each(arcs: Booleans, members: list[int]) -> list[tuple[int, ...]]:
    """For each variable, the members that are it or adjacent to it, if they form a clique."""
    near = (arcs | arcs.T | np.eye(len(arcs), dtype=bool))[:, members]
    apart = ~near[members]
    return [
        tuple(np.array(members)[chosen].tolist())
        for chosen in near[~(near @ apart & near).any(axis=1)]
    ]


@njit(cache=True)
def _touched(arcs: Booleans, before: Booleans) -> Booleans:
    """The variables with a changed edge, or with one between two of their undirected neighbours."""
    touched = np.zeros(len(arcs), dtype=np.bool_)
    for a in range(len(arcs)):
        for b in range(len(arcs)):
            if arcs[a, b] != before[a, b]:
                touched[a] = touched[b] = True
                for c in range(len(arcs)):
                    touched[c] |= arcs[a, c] & arcs[c, a] & arcs[b, c] & arcs[c, b]
    return touched


@njit(cache=True)
def best_toggle(
    arcs: Booleans,
    permitted: Booleans,
    rows: Integers,
    child: Integers,
    parents: Booleans,
    changes: Floats,
    inserting: bool,
    least: float,
) -> tuple[int, int]:
    """The row and variable of the best valid Insert or Delete; (-1, -1) if none gains `least`.

    `permitted[y, x]` says whether x may join or leave the parents of y.
    """
    size = len(arcs)
    best, best_row, best_variable = least, -1, -1
    below, queue = np.zeros(size, dtype=np.bool_), np.empty(size, dtype=np.int64)
    for row in rows:
        y, traced = child[row], False
        for x in range(size):
            # The margin keeps rounding from choosing between operators of equal gain.
            if changes[row, x] > best and permitted[y, x] and parents[row, x] != inserting:
                if inserting and (arcs[x, y] or arcs[y, x]):
                    continue
                if inserting and not traced:
                    _trace_possible_descendants(arcs, y, parents[row], below, queue)
                    traced = True
                if not (inserting and below[x]):
                    best, best_row, best_variable = changes[row, x] + least, row, x
    return best_row, best_variable


@njit(cache=True)
def _trace_possible_descendants(
    arcs: Booleans, start: int, blocked: Booleans, reached: Booleans, queue: Integers
) -> None:
    """Mark in `reached` the ends of the semi-directed paths from `start` that avoid `blocked`."""
    for a in range(len(arcs)):
        reached[a] = blocked[a]
    reached[start], queue[0], waiting = True, start, 1
    while waiting:
        waiting -= 1
        a = queue[waiting]
        for b in range(len(arcs)):
            if arcs[a, b] and not reached[b]:
                reached[b], queue[waiting] = True, b
                waiting += 1
