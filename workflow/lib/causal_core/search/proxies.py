"""Undo the deletions that near-exact relations cause.

If z is nearly a copy of x, then x -> y looks independent given z, and z - y given x: both edges
go, and nothing is left to explain why y depends on x (Lemeire et al. 2012).
"""

import numpy as np

from causal_core.graph.knowledge import Constraints
from causal_core.search.skeleton import Skeleton
from causal_core.stats.rough_dependence import RoughDependence
from causal_core.stats.smoother import Smoother

#: A set that leaves less than this share of a variable's variance may be standing in for it.
_PROXY = 0.05
#: Neighbours that leave more than this share hold no stand-in for it.
_UNREPRESENTED = 0.2


def restore_edges_lost_to_proxies(
    skeleton: Skeleton, smoother: Smoother, constraints: Constraints, *, alpha: float
) -> None:
    """Join x and y again, in place, where a proxy for x separated them and y has since lost it.

    The edge returns only if y's remaining neighbours do not explain the dependence, and the most
    dependent x is tried first, so that one edge returns and not one per proxy.
    """
    adjacent, estimate = skeleton.adjacent, RoughDependence(smoother)
    lost = skeleton.separated & (constraints.allowed | constraints.allowed.T)
    suspects = []
    for x, y in np.argwhere(lost & (skeleton.separators & ~adjacent).any(axis=2)).tolist():
        separator = np.flatnonzero(skeleton.separators[x, y])
        if smoother.unexplained(x, separator) < _PROXY:
            kept = separator[adjacent[y, separator]]
            suspects.append((estimate(np.array([x]), np.array([y]), kept[None])[0], x, y))

    for _, x, y in sorted(suspects, reverse=True):
        kept, neighbours = adjacent[y] & skeleton.separators[x, y], adjacent[y]
        if adjacent[x, y] or smoother.unexplained(x, np.flatnonzero(neighbours)) < _UNREPRESENTED:
            continue
        pair, sets = np.array([[x], [y]]), (np.flatnonzero(kept), np.flatnonzero(neighbours))
        if all(skeleton.test.p_values(pair[0], pair[1], given[None]) <= alpha for given in sets):
            adjacent[x, y] = adjacent[y, x] = True
            skeleton.separated[x, y] = skeleton.separated[y, x] = False
