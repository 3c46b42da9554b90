"""Find the arrows of a best-scoring DAG that its score does not really settle."""

from collections import deque
from collections.abc import Callable

import numpy as np

from causal_core.arrays import Booleans, Floats
from causal_core.graph.knowledge import Constraints
from causal_core.search.parents import toggled

#: A rival within this many nats of the best graph is as good: a likelihood ratio of 20.
_MARGIN = 3.0
_MOST_RIVALS = 64


def undirect_ties(
    dag: Booleans,
    score: Callable[[int, tuple[int, ...]], float],
    slack: Floats,
    constraints: Constraints,
) -> Booleans:
    """Undirect each edge that is reversed in an equivalent DAG of nearly the same score.

    Equivalent DAGs differ by reversals of covered edges (Chickering 1995). Reversals in separate
    parts of the graph do not interact, so each chain of them stays beside its last step.
    Reversing an edge is forgiven the larger `slack` of its ends.
    """
    start = tuple(tuple(np.flatnonzero(arcs).tolist()) for arcs in dag.T)
    arcs = dag.copy()
    for origin in np.flatnonzero(dag.any(axis=0)).tolist():
        waiting, seen = deque([(start, 0.0, {origin})]), {start}
        while waiting and len(seen) < _MOST_RIVALS:
            parents, loss, moved = waiting.popleft()
            for tail, head in _covered_edges(parents, moved):
                if not constraints.allowed[head, tail]:
                    continue
                rival = list(parents)
                rival[tail], rival[head] = toggled(parents[tail], head), parents[tail]
                rival_loss = loss + sum(
                    score(v, parents[v]) - score(v, rival[v]) for v in (tail, head)
                )
                rival_loss = max(rival_loss - max(slack[tail], slack[head]), min(rival_loss, 0))
                if rival_loss < _MARGIN and tuple(rival) not in seen:
                    seen.add(tuple(rival))
                    arcs[head, tail] = True
                    waiting.append((tuple(rival), rival_loss, {tail, head}))
    return arcs


def _covered_edges(
    parents: tuple[tuple[int, ...], ...], touching: set[int]
) -> list[tuple[int, int]]:
    """The edges at these variables whose ends have the same parents, the edge itself aside."""
    return [
        (tail, head)
        for head, tails in enumerate(parents)
        for tail in tails
        if (tail in touching or head in touching) and toggled(tails, tail) == parents[tail]
    ]
