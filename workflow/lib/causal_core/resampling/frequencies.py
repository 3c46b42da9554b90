"""Edge frequencies over replicates, and the acyclic graph that averages them.

After Friedman, Goldszmidt and Wyner (1999), "Data analysis with Bayesian networks: a bootstrap
approach".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_core.arrays import Booleans, Floats, Integers
from causal_core.graph.knowledge import Constraints, Knowledge

EDGE_COLUMNS = ("source", "target", "frequency", "direction", "selected", "directed")
#: Below this `direction`, the replicates are too evenly split to settle an arrow.
LEAST_DIRECTION = 0.6


@dataclass(frozen=True)
class Replicate:
    """One search's graph, by the positions of the variables."""

    index: int
    #: The variables that it searched: all but those that were constant or copies in its rows.
    seen: list[int]
    #: Pairs [tail, head]; an undirected edge is there both ways.
    arcs: list[list[int]]
    #: Why there was no search, if there was none.
    skipped: str = ""


def why_skipped(replicates: Sequence[Replicate]) -> str | None:
    """The reason, if every replicate was too short for its method."""
    if all(replicate.skipped for replicate in replicates):
        return f"too few rows in a replicate: {replicates[0].skipped}"
    return None


def average_edges(
    replicates: Sequence[Replicate],
    names: Sequence[str],
    *,
    knowledge: Knowledge,
    threshold: float = 0.5,
) -> pd.DataFrame:
    """A row per pair that was ever adjacent, most frequent first, with `EDGE_COLUMNS`.

    `frequency` counts only the replicates that saw both variables. An edge is selected above
    `threshold`, and directed if most replicates that found it pointed it the same way.
    """
    seen, adjacent, pointing = _count(replicates, len(names))
    # Each pair is listed from the end that it leaves more often; a tie, in the order of `names`.
    leads = (pointing > pointing.T) | np.triu(pointing == pointing.T)
    source, target = np.nonzero(leads & (adjacent > 0))
    found = adjacent[source, target]
    forward, backward = pointing[source, target], pointing[target, source]
    frequency = found / seen[source, target]
    direction = (found + forward - backward) / (2 * found)
    selected, directed = select_acyclic(
        source,
        target,
        strength=frequency * direction,
        wanted=frequency > threshold,
        settled=(2 * forward > found) & (direction >= LEAST_DIRECTION),
        constraints=knowledge.constraints(list(names)),
    )
    labels = np.fromiter(names, dtype=object)
    columns = (labels[source], labels[target], frequency, direction, selected, directed)
    table = pd.DataFrame(dict(zip(EDGE_COLUMNS, columns, strict=True)))
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


def select_acyclic(
    source: Integers,
    target: Integers,
    *,
    strength: Floats,
    wanted: Booleans,
    settled: Booleans,
    constraints: Constraints,
) -> tuple[Booleans, Booleans]:
    """Which candidate edges are selected and which directed; all arrays have shape (edges,).

    Required arcs are placed first, then those that knowledge allows one way only, then the
    settled ones, strongest first. An arc that would close a cycle stays undirected, or is left
    out if its reverse is forbidden.
    """
    required = constraints.required[source, target]
    one_way = constraints.one_way[source, target]
    selected = (wanted | required) & constraints.allowed[source, target]
    directed = np.zeros_like(selected)
    reaches = np.eye(len(constraints.allowed), dtype=bool)
    for edge in np.lexsort((-strength, ~one_way, ~required)):
        if not (selected[edge] and (settled[edge] or one_way[edge])):
            continue
        tail, head = source[edge], target[edge]
        if reaches[head, tail]:
            selected[edge] = not one_way[edge]
        else:
            directed[edge] = True
            reaches |= np.outer(reaches[:, tail], reaches[head])
    return selected, directed


def _count(replicates: Sequence[Replicate], variables: int) -> tuple[Integers, Integers, Integers]:
    """How many replicates saw each pair, joined it, and pointed it from row to column."""
    seen, adjacent, pointing = np.zeros((3, variables, variables), dtype=np.int64)
    for replicate in replicates:
        arcs = np.zeros((variables, variables), dtype=bool)
        arcs[*np.array(replicate.arcs, dtype=int).reshape(-1, 2).T] = True
        seen[np.ix_(replicate.seen, replicate.seen)] += 1
        adjacent += arcs | arcs.T
        pointing += arcs & ~arcs.T
    return seen, adjacent, pointing
