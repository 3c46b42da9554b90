"""The orientation phase of PC: find the colliders, then what follows from them.

The conservative rule is from Ramsey, Spirtes and Zhang (2006), the majority rule from Colombo and
Maathuis (2014).
"""

from dataclasses import dataclass

import numpy as np

from causal_core.arrays import Booleans, Integers
from causal_core.graph.graph import Structure
from causal_core.graph.knowledge import Constraints
from causal_core.graph.orientation import apply_knowledge, close_under_meek, orient_together
from causal_core.search.questions import (
    Remembered,
    first_cursors,
    next_subsets,
    ranked_neighbours,
    remembered,
)
from causal_core.search.skeleton import Skeleton
from causal_core.stats.protocols import IndependenceTest

#: A vote is among all subsets of at most this many neighbours of each end, the likeliest ones.
_COSTLY_VOTERS, _CHEAP_VOTERS = 4, 10
_PAIRS_PER_BATCH = 256


@dataclass(frozen=True)
class Triples:
    """The verdicts on the unshielded triples. Those in neither array are non-colliders."""

    #: A row (x, z, y) for each x -> z <- y.
    colliders: Integers
    #: Whether x - z - y could not be decided, as [x, z, y].
    ambiguous: Booleans


def orient_colliders(
    skeleton: Skeleton, test: IndependenceTest, constraints: Constraints, *, alpha: float, rule: str
) -> Structure:
    """Direct a skeleton by the knowledge, its colliders and Meek's rules, in that rank."""
    triples = judge_triples(skeleton, test, alpha=alpha, rule=rule)
    return orient_triples(skeleton.adjacent, triples, constraints)


def judge_triples(
    skeleton: Skeleton, test: IndependenceTest, *, alpha: float, rule: str
) -> Triples:
    """Decide each x - z - y by whether z is in the sets that separate x and y.

    The standard rule reads the recorded set. The others poll the subsets of both ends' neighbours,
    and ask for all of the separating ones (conservative) or most (majority).
    """
    adjacent = skeleton.adjacent
    z, x = np.nonzero(adjacent)
    edge, y = np.nonzero(adjacent[z] & ~adjacent[x] & (x[:, None] < np.arange(len(adjacent))))
    x, z = x[edge], z[edge]

    recorded, banned = skeleton.separated[x, y], skeleton.banned[x, y]
    sets, holding = recorded.astype(int), skeleton.separators[x, y, z].astype(int)
    polled = ~banned & ~recorded if rule == "standard" else ~banned
    if polled.any():
        if isinstance(skeleton.test, Remembered) and test is skeleton.test.test:
            test = skeleton.test  # the same test, with the answers so far
        votes = _poll(skeleton, remembered(test), x[polled], z[polled], y[polled], alpha)
        # The recorded set decides only where no set of the final neighbours separates.
        for tally, vote in zip((sets, holding), votes, strict=True):
            tally[polled] = np.where(votes[0] > 0, vote, tally[polled])

    if rule == "conservative":
        collider, unsure = (holding == 0) & (sets > 0), (holding > 0) & (holding < sets)
    else:
        collider, unsure = 2 * holding < sets, (2 * holding == sets) & (sets > 0)
    # A pair with no set at all was either banned, which says nothing about z, or was not in the
    # moral graph at the start, and so has no common child.
    unsure |= banned
    ambiguous = np.zeros(skeleton.separators.shape, dtype=bool)
    ambiguous[x[unsure], z[unsure], y[unsure]] = ambiguous[y[unsure], z[unsure], x[unsure]] = True
    return Triples(np.column_stack([x, z, y])[collider], ambiguous)


def orient_triples(adjacent: Booleans, triples: Triples, constraints: Constraints) -> Structure:
    """Draw the colliders that the knowledge allows, and close the graph under Meek's rules."""
    arcs = apply_knowledge(adjacent, constraints)
    x, z, y = triples.colliders.T
    x, z, y = triples.colliders[arcs[x, z] & arcs[y, z]].T
    proposed, conflicts = np.zeros_like(arcs), np.zeros_like(arcs)
    proposed[x, z] = proposed[y, z] = True
    orient_together(arcs, proposed & arcs.T, conflicts)
    # A collider that could not be drawn is no evidence of a non-collider.
    ambiguous = triples.ambiguous
    x, z, y = triples.colliders.T
    ambiguous[x, z, y] = ambiguous[y, z, x] = True
    arcs = close_under_meek(arcs, ambiguous=ambiguous, conflicts=conflicts)
    return Structure(arcs, tuple((a, b) for a, b in np.argwhere(conflicts).tolist() if a < b))


def _poll(
    skeleton: Skeleton, test: IndependenceTest, x: Integers, z: Integers, y: Integers, alpha: float
) -> tuple[Integers, Integers]:
    """For each triple, how many sets separate x and y, and how many of those hold z."""
    size = len(skeleton.adjacent)
    pairs, pair_of_triple = np.unique(x * size + y, return_inverse=True)
    sets, holding = np.zeros(len(pairs), dtype=int), np.zeros((len(pairs), size), dtype=int)
    for first in range(0, len(pairs), _PAIRS_PER_BATCH):
        batch = slice(first, first + _PAIRS_PER_BATCH)
        ends = np.divmod(pairs[batch], size)
        sets[batch], holding[batch] = _count_sets(skeleton, test, ends[0], ends[1], alpha)
    return sets[pair_of_triple], holding[pair_of_triple, z]


def _count_sets(
    skeleton: Skeleton, test: IndependenceTest, x: Integers, y: Integers, alpha: float
) -> tuple[Integers, Integers]:
    """The number of sets that separate each pair, and that of those which hold each variable.

    As in pcalg, a set of neighbours of both ends counts twice.
    """
    pairs, size = len(x), len(skeleton.adjacent)
    voters = _CHEAP_VOTERS if test.cheap else _COSTLY_VOTERS
    x, y = np.append(x, y), np.append(y, x)
    # The bonus puts common neighbours, which the vote is about, before all others.
    affinity = skeleton.affinity / (skeleton.affinity.max() or 1) + 10.0 * skeleton.adjacent
    ranked, counts = ranked_neighbours(skeleton.adjacent | skeleton.banned, affinity, x, y)
    counts = np.minimum(counts, voters)
    sets, holding = np.zeros(pairs, dtype=int), np.zeros((pairs, size), dtype=int)
    for depth in range(min(counts.max(), skeleton.max_depth) + 1):
        ends = np.flatnonzero(counts >= depth)
        cursors = first_cursors(len(x), depth)
        owners, given = next_subsets(ranked, counts, cursors, ends, 2**voters)
        separates = test.p_values(x[owners], y[owners], given) > alpha
        pair = owners[separates] % pairs
        np.add.at(sets, pair, 1)
        np.add.at(holding, (pair[:, None], given[separates]), 1)
    return sets, holding
