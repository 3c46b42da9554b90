"""Choose a variable's best parents among those that may precede it.

Sets of variables are held as bit masks where they are compared, and as sorted tuples where they
are scored.
"""

from bisect import bisect
from collections.abc import Iterable, Sequence

import numpy as np

from causal_core.graph.knowledge import Constraints
from causal_core.stats.flexible_score import Family, FlexibleScore
from causal_core.stats.protocols import Score

#: A child, and the mask of the variables that precede it.
Question = tuple[int, int]
#: A score, and the parents that earn it.
Choice = tuple[float, tuple[int, ...]]


def mask_of(variables: Iterable[int]) -> int:
    return sum(1 << variable for variable in variables)


def toggled(parents: tuple[int, ...], variable: int) -> tuple[int, ...]:
    return tuple(sorted({*parents} ^ {variable}))


class GrowShrink:
    """Add the best parent until none helps, then drop the worst until none hurts.

    The steps are remembered, as in the grow-shrink trees of Andrews et al. (2023).
    """

    def __init__(self, score: Score, constraints: Constraints):
        self._score = score
        self.allowed = [mask_of(np.flatnonzero(arcs).tolist()) for arcs in constraints.allowed.T]
        self.required = [tuple(np.flatnonzero(arcs).tolist()) for arcs in constraints.required.T]
        self._branches: dict[Family, list[tuple[int, tuple[int, ...]]]] = {}
        self._shrunk: dict[Family, Choice] = {}

    def choose(self, questions: Sequence[Question]) -> list[Choice]:
        return [self.best(*question) for question in questions]

    def best(self, child: int, earlier: int) -> Choice:
        earlier, parents = earlier & self.allowed[child], self.required[child]
        while True:
            if (branches := self._branches.get((child, parents))) is None:
                branches = self._branches[child, parents] = self._helpful(child, parents)
            for bit, grown in branches:
                if earlier & bit:
                    parents = grown
                    break
            else:
                return self._shrunk.get((child, parents)) or self._shrink(child, parents)

    def _helpful(self, child: int, parents: tuple[int, ...]) -> list[tuple[int, tuple[int, ...]]]:
        changes = self._score.changes(child, parents)
        ranked = np.argsort(-changes, kind="stable")[: np.count_nonzero(changes > 0)].tolist()
        return [(1 << v, tuple(sorted((*parents, v)))) for v in ranked if v not in parents]

    def _shrink(self, child: int, grown: tuple[int, ...]) -> Choice:
        parents = grown
        while optional := [parent for parent in parents if parent not in self.required[child]]:
            changes = self._score.changes(child, parents)
            if changes[worst := max(optional, key=changes.__getitem__)] <= 0:
                break
            parents = toggled(parents, worst)
        choice = self._shrunk[child, grown] = self._score.local(child, parents), parents
        return choice


class Shortlist:
    """For a costly score: the best of the parent sets that it has been shown.

    A cheap score's grow-shrink proposes sets, as does the current graph; the costly one prunes
    them. `widen` looks for the parents that the cheap score cannot see.
    """

    def __init__(self, score: FlexibleScore, constraints: Constraints):
        self._score, self.guide = score, GrowShrink(score.guide, constraints)
        #: Per child, best first: (minus the score, mask, parents), for sets that no subset beats.
        self._ranked: list[list[tuple[float, int, tuple[int, ...]]]] = [
            [] for _ in constraints.allowed
        ]
        self._seen: set[Family] = set()
        self._pruned: set[Family] = set()
        self._neighbours = [0] * len(self._ranked)
        self._admit(enumerate(self.guide.required))

    @property
    def scored(self) -> int:
        """How many families the costly score has been shown."""
        return len(self._seen)

    def choose(self, questions: Sequence[Question]) -> list[Choice]:
        proposals = []
        for child, earlier in questions:
            proposals.append((child, self.guide.best(child, earlier)[1]))
            near = self._neighbours[child] & earlier & self.guide.allowed[child]
            near |= mask_of(self.guide.required[child])
            proposals.append((child, tuple(v for v in range(near.bit_length()) if near >> v & 1)))
        self._admit(proposals)
        while True:
            choices = [self._best(*question) for question in questions]
            families = {(q[0], parents) for q, (_, parents) in zip(questions, choices, strict=True)}
            fresh = sorted(families - self._pruned)
            self._pruned.update(fresh)
            if not self._admit(
                (child, toggled(parents, parent))
                for child, parents in fresh
                for parent in parents
                if parent not in self.guide.required[child]
            ):
                return choices

    def widen(self, questions: Sequence[Question]) -> None:
        """Try every further parent for the answers to these questions, one per variable."""
        while True:
            families = [
                (q[0], c[1]) for q, c in zip(questions, self.choose(questions), strict=True)
            ]
            if not self._admit(
                (child, toggled(parents, other))
                for (child, parents), (_, earlier) in zip(families, questions, strict=True)
                for other in range(len(self._ranked))
                if (earlier & self.guide.allowed[child]) >> other & 1 and other not in parents
            ):
                break
        self._neighbours = [0] * len(self._ranked)
        for child, parents in families:
            self._neighbours[child] |= mask_of(parents)
            for parent in parents:
                self._neighbours[parent] |= 1 << child

    def _best(self, child: int, earlier: int) -> Choice:
        later = ~earlier
        for loss, mask, parents in self._ranked[child]:
            if not mask & later:
                return -loss, parents
        raise AssertionError("the required parents precede their child in every order")

    def _admit(self, families: Iterable[Family]) -> bool:
        """Score and rank the families; say whether any was new."""
        new = [family for family in dict.fromkeys(families) if family not in self._seen]
        self._seen.update(new)
        for (child, parents), score in zip(new, self._score.many(new), strict=True):
            ranked, mask = self._ranked[child], mask_of(parents)
            if not ranked or self._best(child, mask)[0] < score:
                place = bisect(ranked, entry := (-score, mask, parents))
                ranked[place:] = [entry, *(e for e in ranked[place:] if e[1] & mask != mask)]
        return bool(new)
