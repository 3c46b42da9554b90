"""Direct the edges of a partially directed graph, never into a cycle.

The rules are those of Meek (1995), "Causal inference and causal explanation with background
knowledge". Arcs are matrices as in `Structure`.
"""

import numpy as np
from numba import njit

from causal_core.arrays import Booleans
from causal_core.graph.equivalence import equivalence_class
from causal_core.graph.knowledge import Constraints

_NO_TRIPLES = np.zeros((0, 0, 0), dtype=bool)


def close_under_meek(
    arcs: Booleans,
    constraints: Constraints | None = None,
    *,
    ambiguous: Booleans = _NO_TRIPLES,
    conflicts: Booleans | None = None,
) -> Booleans:
    """A copy of `arcs` with every direction that the knowledge and Meek's four rules imply.

    No rule takes a - b - c for a non-collider if `ambiguous[a, b, c]`. Edges marked in the
    symmetric matrix `conflicts` stay undirected; those that the rules point both ways, or round
    a cycle, are marked in it in place.
    """
    arcs = arcs.copy() if constraints is None else apply_knowledge(arcs, constraints)
    conflicts = np.zeros(arcs.shape, dtype=bool) if conflicts is None else conflicts
    while (implied := _implied_arcs(arcs, ambiguous, conflicts)).any():
        orient_together(arcs, implied, conflicts)
    return arcs


def cpdag_of(dag: Booleans, constraints: Constraints | None = None) -> Booleans:
    """The arcs common to all DAGs that are equivalent to `dag` and obey the knowledge."""
    cpdag = equivalence_class(np.ascontiguousarray(dag))
    return cpdag if constraints is None else close_under_meek(cpdag, constraints)


def reaches(arcs: Booleans, a: int, b: int) -> bool:
    """Whether directed edges lead from a to b."""
    return bool(directed_paths(np.ascontiguousarray(arcs))[a, b])


def apply_knowledge(arcs: Booleans, constraints: Constraints) -> Booleans:
    """A copy with the required arcs and without the banned ones.

    An edge whose only allowed direction would close a cycle cannot exist, and is removed.
    """
    wanted = np.ascontiguousarray((arcs & constraints.allowed) | constraints.required)
    if np.array_equal(wanted, arcs):
        return wanted
    on_cycle = wanted & ~wanted.T & directed_paths(wanted).T & ~constraints.required
    wanted &= ~on_cycle
    for a, b in np.argwhere(on_cycle):
        wanted[a, b] = not reaches(wanted, b, a)
    return wanted


def orient_together(arcs: Booleans, proposed: Booleans, conflicts: Booleans) -> None:
    """Direct undirected edges as proposed, all at once so that their order cannot matter.

    Proposals that oppose each other or lie on a cycle are marked in `conflicts` instead.
    Both matrices change in place.
    """
    one_way = proposed & ~proposed.T
    accepted = one_way & ~directed_paths(np.ascontiguousarray(arcs & ~one_way.T)).T
    refused = proposed & ~accepted
    arcs &= ~accepted.T
    conflicts |= refused | refused.T


@njit(cache=True)
def directed_paths(arcs: Booleans) -> Booleans:
    """Whether directed edges lead from i to j, for every i and j (Warshall's algorithm)."""
    size = len(arcs)
    paths = np.empty_like(arcs)
    for a in range(size):
        for b in range(size):
            paths[a, b] = arcs[a, b] and not arcs[b, a]
    for via in range(size):
        for a in range(size):
            if a != via and paths[a, via]:
                for b in range(size):
                    paths[a, b] |= paths[via, b]
    return paths


@njit(cache=True)
def _implied_arcs(arcs: Booleans, ambiguous: Booleans, conflicts: Booleans) -> Booleans:
    paths = directed_paths(arcs)
    implied = np.zeros_like(arcs)
    for a in range(len(arcs)):
        for b in range(len(arcs)):
            if arcs[a, b] and arcs[b, a] and not conflicts[a, b] and not paths[b, a]:
                # Rule 2, for paths of any length, outranks the rules that rest on tests.
                implied[a, b] = paths[a, b] or _reverse_makes_collider(arcs, ambiguous, a, b)
    return implied


@njit(cache=True)
def _reverse_makes_collider(arcs: Booleans, ambiguous: Booleans, a: int, b: int) -> bool:
    """Rules 1, 3 and 4: whether b -> a would force a collider at a where there is none."""
    for c in range(len(arcs)):
        if c == b or not (arcs[c, a] or arcs[a, c]):
            continue
        if not arcs[a, c] and _is_non_collider(arcs, ambiguous, c, a, b):
            return True
        if arcs[c, b] and not arcs[b, c]:
            for d in range(len(arcs)):
                if d in (b, c) or not (arcs[a, d] and arcs[d, a]):
                    continue
                if arcs[d, b] and not arcs[b, d] and _is_non_collider(arcs, ambiguous, c, a, d):
                    return True
                if arcs[d, c] and not arcs[c, d] and _is_non_collider(arcs, ambiguous, d, a, b):
                    return True
    return False


@njit(cache=True)
def _is_non_collider(arcs: Booleans, ambiguous: Booleans, a: int, b: int, c: int) -> bool:
    return not (arcs[a, c] or arcs[c, a] or (len(ambiguous) > 0 and ambiguous[a, b, c]))
