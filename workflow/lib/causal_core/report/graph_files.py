"""An averaged graph as GraphML and DOT, for Cytoscape, Gephi, networkx and Graphviz."""

from pathlib import Path

import networkx as nx
import pygraphviz

from causal_core.files import written_whole
from causal_core.report.labels import printable
from causal_core.report.results import MOCK_NOTICE, Results


def write_graphml(results: Results, entry: str, path: Path) -> None:
    """An undirected edge is two arcs, each with `directed` false, as in `Graph.to_networkx`."""
    graph = nx.DiGraph(catalog=printable(results.catalog), method=entry, mock=results.mock)
    if results.mock:
        graph.graph["note"] = MOCK_NOTICE
    for name, label in results.labels.items():
        graph.add_node(printable(name), label=printable(label.words), unit=printable(label.unit))
    for edge in results.selected(entry).itertuples():
        source, target = printable(edge.source), printable(edge.target)
        shared = {"frequency": edge.frequency, "directed": edge.directed}
        graph.add_edge(source, target, direction=edge.direction, **shared)
        if not edge.directed:
            graph.add_edge(target, source, direction=round(1 - edge.direction, 6), **shared)
    with written_whole(path) as scratch:
        nx.write_graphml_xml(graph, scratch)


def write_dot(results: Results, entry: str, path: Path) -> None:
    """Nodes are numbered and carry their names as labels, since DOT cannot quote every name."""
    graph = pygraphviz.AGraph(directed=True, name=entry, label=MOCK_NOTICE if results.mock else "")
    graph.node_attr.update(shape="box", style="rounded")
    identifiers = {name: f"n{number}" for number, name in enumerate(results.labels)}
    for name, identifier in identifiers.items():
        graph.add_node(identifier, label=_literal(name))
    for edge in results.selected(entry).itertuples():
        graph.add_edge(
            identifiers[edge.source],
            identifiers[edge.target],
            frequency=edge.frequency,
            direction=edge.direction,
            penwidth=round(2 * edge.frequency**2, 2),
            **({} if edge.directed else {"dir": "none", "style": "dashed"}),
        )
    with written_whole(path) as scratch:
        scratch.write_text(graph.string(), encoding="utf-8")


def _literal(name: str) -> str:
    """Graphviz reads `\\N` as a node's name, `&lt;` as an entity and `<...>` as markup."""
    return printable(name).replace("\\", "\\\\").replace("&", "&amp;").replace("<", "&lt;")
