"""A partially directed graph over named variables: the result of one search."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causal_core.arrays import Booleans, Floats

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Structure:
    """What a search returns, by position.

    `arcs[i, j]` alone is i -> j; with `arcs[j, i]` too, the edge is undirected.
    """

    arcs: Booleans
    #: Pairs that the data pointed both ways, and that were left undirected.
    conflicts: tuple[tuple[int, int], ...] = ()
    #: Linear effects of i on j, between standardized variables.
    coefficients: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A causal graph, with what was left out on the way to it."""

    #: The variables that were searched, in the order of `arcs`.
    names: tuple[str, ...]
    arcs: Booleans
    conflicts: tuple[tuple[str, str], ...] = ()
    #: Linear effects in the data's units, from the methods that fit them.
    coefficients: Floats | None = None
    #: The reason for each column that was not searched.
    set_aside: Mapping[str, str] = field(default_factory=dict)
    #: Rows dropped for missing values, per column, or as repeats.
    rows_lost: Mapping[str, int] = field(default_factory=dict)
    #: Variables that are exact linear functions of others, with those others.
    relations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def edges(self) -> pd.DataFrame:
        """A row per edge: `source`, `target`, `directed`, and `coefficient` if it was fitted."""
        directed = self.arcs & ~self.arcs.T
        sources, targets = np.nonzero(directed | np.triu(self.arcs))
        names = np.fromiter(self.names, dtype=object)
        columns = {
            "source": names[sources],
            "target": names[targets],
            "directed": directed[sources, targets],
        }
        if self.coefficients is not None:
            columns["coefficient"] = self.coefficients[sources, targets]
        return pd.DataFrame(columns)

    def to_networkx(self) -> "nx.DiGraph":
        """A node per column. An undirected edge is two arcs, each with `directed=False`."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from([*self.names, *self.set_aside])
        for edge in self.edges().to_dict("records"):
            source, target = edge.pop("source"), edge.pop("target")
            graph.add_edge(source, target, **edge)
            if not edge["directed"]:
                graph.add_edge(target, source, **edge)
        return graph

    def __repr__(self) -> str:
        edges = self.edges()
        lines = [f"Graph of {len(self.names)} variables and {len(edges)} edges"]
        lines += [
            f"  {edge.source} {'->' if edge.directed else '--'} {edge.target}"
            for edge in edges.itertuples()
        ]
        lines += [f"set aside {name}: {why}" for name, why in self.set_aside.items()]
        lines += [f"{count} rows lost to {name}" for name, count in self.rows_lost.items()]
        lines += [
            f"{name} is a linear function of {', '.join(map(str, others))}"
            for name, others in self.relations.items()
        ]
        lines += [f"conflicting directions for {a} -- {b}" for a, b in self.conflicts]
        return "\n".join(lines)
