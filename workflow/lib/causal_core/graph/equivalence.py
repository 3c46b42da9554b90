"""Between a DAG and its Markov equivalence class. Arcs are matrices as in `Structure`."""

import numpy as np
from numba import njit

from causal_core.arrays import Booleans, Integers


@njit(cache=True)
def extend_to_dag(arcs: Booleans) -> tuple[Booleans, Integers]:
    """Direct all undirected edges with no cycle and no new collider (Dor and Tarsi 1992).

    Return the DAG and its variables, effects first. If there is no such DAG, some are missing.
    """
    size = len(arcs)
    dag, left = arcs.copy(), np.ones(size, dtype=np.bool_)
    children = np.zeros(size, dtype=np.int64)
    for a in range(size):
        for b in range(size):
            children[a] += arcs[a, b] & ~arcs[b, a]
    order, around = np.empty(size, dtype=np.int64), np.empty(size, dtype=np.int64)
    placed, before = 0, -1
    while placed > before:
        before = placed
        for sink in range(size):
            if not left[sink] or children[sink]:
                continue
            degree = 0
            for a in range(size):
                around[degree] = a
                degree += arcs[a, sink] & left[a]
            fits = True
            for a in around[:degree]:
                if arcs[sink, a]:
                    for b in around[:degree]:
                        fits &= a == b or arcs[a, b] or arcs[b, a]
            if fits:
                for a in around[:degree]:
                    children[a] -= not arcs[sink, a]
                    dag[sink, a] = False
                order[placed], left[sink] = sink, False
                placed += 1
    return dag, order[:placed]


@njit(cache=True)
def equivalence_class(dag: Booleans) -> Booleans:
    """The CPDAG of a DAG, by the labelling of Chickering (1995)."""
    size = len(dag)
    order = extend_to_dag(dag)[1]
    cpdag, parents = dag.copy(), np.empty(size, dtype=np.int64)
    for place in range(len(order) - 1, -1, -1):
        child, count = order[place], 0
        for a in order[place + 1 :]:
            parents[count] = a
            count += dag[a, child]
        if not count:
            continue
        latest, compelled = parents[0], False
        for a in parents[1:count]:
            compelled |= not dag[a, latest]
        if not compelled:
            for a in range(size):
                compelled |= dag[a, latest] and not cpdag[latest, a] and not dag[a, child]
        if not compelled:
            for a in parents[:count]:
                cpdag[child, a] = a == latest or cpdag[latest, a]
    return cpdag
