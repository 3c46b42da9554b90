"""Compare a graph with a known one, by name."""

import pandas as pd

from causal_core.errors import InputError
from causal_core.graph.graph import Graph

_Edges = dict[frozenset[str], str | None]


def compare_graphs(found: Graph | pd.DataFrame, truth: Graph | pd.DataFrame) -> dict[str, float]:
    """The structural Hamming distance, and precision, recall and F1 for adjacencies and arrows.

    Each graph is a `Graph` or a table with `source`, `target` and optionally `directed` and
    `selected`. The keys are `shd` and `{adjacency,arrow}_{precision,recall,f1}`. For arrows, an
    edge that is undirected in only one of the graphs earns half. A share of no edges is 1.
    """
    ours, theirs = _heads(found), _heads(truth)
    shared = ours.keys() & theirs.keys()
    same = sum(ours[pair] == theirs[pair] for pair in shared)
    half = sum((ours[pair] is None) != (theirs[pair] is None) for pair in shared)
    metrics = {"shd": float(len(ours.keys() | theirs.keys()) - same)}
    for kind, right in (("adjacency", len(shared)), ("arrow", same + half / 2)):
        metrics[f"{kind}_precision"] = _share(right, len(ours))
        metrics[f"{kind}_recall"] = _share(right, len(theirs))
        metrics[f"{kind}_f1"] = _share(2 * right, len(ours) + len(theirs))
    return metrics


def _share(part: float, whole: int) -> float:
    return part / whole if whole else 1.0


def _heads(graph: Graph | pd.DataFrame) -> _Edges:
    """The variable that each edge points at; None if it is undirected or listed both ways."""
    table = graph.edges() if isinstance(graph, Graph) else graph
    if not {"source", "target"} <= set(getattr(table, "columns", ())):
        raise InputError("a graph to compare must be a Graph, or a table with source and target")
    heads: _Edges = {}
    for edge in table.to_dict("records"):
        if edge.get("selected", True):
            pair = frozenset((edge["source"], edge["target"]))
            head = edge["target"] if edge.get("directed", True) else None
            heads[pair] = head if heads.get(pair, head) == head else None
    return heads
