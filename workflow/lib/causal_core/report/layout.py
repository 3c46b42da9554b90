"""Where the nodes and edges of a graph go: Graphviz's layers, with causes before their effects."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pygraphviz

from causal_core.arrays import Floats
from causal_core.report.labels import Label
from causal_core.report.style import PAGE_WIDTH, POINTS_PER_INCH, text_size

FONT_SIZE = 10
#: An edge stops this far short of a node, and its arrowhead fills the gap.
ARROW_GAP = 2.5
_PADDING = np.array([12.0, 6.0])
_LEAST_WIDTH = 30.0
_SPACING = 8.0
_PAGE = np.array([PAGE_WIDTH, 8.2]) * POINTS_PER_INCH
#: Past this many edges Graphviz needs seconds to minutes unless its effort is capped.
_MANY_EDGES = 150
_MOST_EDGES = 500


@dataclass(frozen=True)
class Layout:
    """Positions in points, from the top left corner."""

    size: Floats
    centres: dict[str, Floats]
    #: Each node's width and height.
    boxes: dict[str, Floats]
    #: The cubic Bezier control points, shape (3k + 1, 2), of each (source, target).
    routes: dict[tuple[str, str], Floats]


def lay_out(labels: Mapping[str, Label], edges: pd.DataFrame) -> Layout:
    """Place every variable, and route the edges: all of them, or the most frequent of very many."""
    boxes = {
        name: np.maximum(text_size(label.in_figure(), FONT_SIZE) + _PADDING, [_LEAST_WIDTH, 0])
        for name, label in labels.items()
    }
    edges = edges.sort_values("frequency", ascending=False, kind="stable").head(_MOST_EDGES)
    pairs = list(zip(edges["source"], edges["target"], strict=True))
    linked = {name for pair in pairs for name in pair}
    layout = Layout(np.zeros(2), {}, {}, {})
    if pairs:
        linked_boxes = {name: box for name, box in boxes.items() if name in linked}
        layout = _run_graphviz(linked_boxes, pairs, "TB")
        if _shrinkage(layout) > 1:
            layout = min(layout, _run_graphviz(linked_boxes, pairs, "LR"), key=_shrinkage)
    return _add_loose_nodes(layout, {n: box for n, box in boxes.items() if n not in linked})


def _shrinkage(layout: Layout) -> float:
    """The factor by which a layout must shrink to fit a page."""
    return float((layout.size / _PAGE).max())


def _run_graphviz(boxes: dict[str, Floats], pairs: list[tuple[str, str]], flow: str) -> Layout:
    # Graphviz sees only numbers and empty boxes, so no name and no installed font can affect it.
    names = list(boxes)
    effort = {"mclimit": 4} if len(pairs) <= _MANY_EDGES else {"mclimit": 0.2, "nslimit": 1}
    graph = pygraphviz.AGraph(
        directed=True, rankdir=flow, nodesep=0.1, ranksep=0.26 if flow == "TB" else 0.4, **effort
    )
    for number, box in enumerate(boxes.values()):
        width, height = (box + 2 * ARROW_GAP) / POINTS_PER_INCH
        graph.add_node(number, label="", shape="box", fixedsize=True, width=width, height=height)
    for source, target in pairs:
        graph.add_edge(names.index(source), names.index(target), dir="none")
    drawn = json.loads(graph.draw(format="json0", prog="dot"))

    def points(text: str) -> Floats:
        return np.array([point.split(",") for point in text.split()], dtype=float) * [1, -1]

    name_of = {node["_gvid"]: names[int(node["name"])] for node in drawn["objects"]}
    centres = {name_of[node["_gvid"]]: points(node["pos"])[0] for node in drawn["objects"]}
    routes = {(name_of[e["tail"]], name_of[e["head"]]): points(e["pos"]) for e in drawn["edges"]}
    corners = [centres[name] + side * boxes[name] / 2 for name in names for side in (-1, 1)]
    extent = np.vstack([*corners, *routes.values()])
    origin = extent.min(axis=0) - 1
    return Layout(
        extent.max(axis=0) + 1 - origin,
        {name: centre - origin for name, centre in centres.items()},
        boxes,
        {pair: route - origin for pair, route in routes.items()},
    )


def _add_loose_nodes(layout: Layout, boxes: dict[str, Floats]) -> Layout:
    """Set the variables that have no edge in rows beneath the graph."""
    size, centres = layout.size, dict(layout.centres)
    row_width = max(size[0], 0.7 * _PAGE[0])
    corner = np.array([1, size[1] + 2 * _SPACING])
    for name, box in boxes.items():
        if corner[0] + box[0] > row_width:
            corner = np.array([1, size[1] + _SPACING])
        centres[name] = corner + box / 2
        size = np.maximum(size, corner + box + 1)
        corner = corner + np.array([box[0] + _SPACING, 0])
    return Layout(size, centres, layout.boxes | boxes, layout.routes)
