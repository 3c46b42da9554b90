"""The causal graph as a figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from causal_core.arrays import Floats
from causal_core.report.answers import FIRM, LIKELY
from causal_core.report.layout import ARROW_GAP, FONT_SIZE, lay_out
from causal_core.report.results import Results
from causal_core.report.style import (
    BLUE,
    CENTRED,
    GREY,
    INK,
    NODE_FILL,
    POINTS_PER_INCH,
    TARGET_FILL,
)

#: The line width of an edge, by the least frequency that earns it.
_WIDTHS = {FIRM: 1.1, LIKELY: 0.65, 0.0: 0.3}
_DASHES = (0, (3, 2))
_ARROW_LENGTH, _ARROW_HALF_WIDTH = 6.0, 2.1


def draw_graph(results: Results, entry: str) -> Figure:
    """An entry's averaged graph, at its natural size: one point of layout is one on paper."""
    selected = results.selected(entry)
    layout = lay_out(results.labels, selected)
    edges = selected.set_index(["source", "target"]).loc[list(layout.routes)].reset_index()
    width, height = layout.size
    figure = Figure(figsize=(width / POINTS_PER_INCH, height / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()

    into_target = edges["directed"] & edges["target"].isin(results.targets)
    for edge, highlighted in zip(edges.itertuples(), into_target, strict=True):
        _draw_edge(
            axes,
            layout.routes[edge.source, edge.target],
            width=next(width for least, width in _WIDTHS.items() if edge.frequency >= least),
            directed=edge.directed,
            highlighted=highlighted,
        )
    for name, (x, y) in layout.centres.items():
        (across, down), is_target = layout.boxes[name], name in results.targets
        axes.add_artist(
            FancyBboxPatch(
                (x - across / 2, y - down / 2),
                across,
                down,
                boxstyle="round,pad=0,rounding_size=4",
                facecolor=TARGET_FILL if is_target else NODE_FILL,
                edgecolor=INK if is_target else GREY,
                linewidth=1.1 if is_target else 0.5,
                zorder=3,
            )
        )
        text = results.labels[name].in_figure()
        axes.text(x, y, text, size=FONT_SIZE, ha="center", zorder=4, **CENTRED)

    names = [f"frequency ≥ {FIRM}", f"{LIKELY} to {FIRM}", f"below {LIKELY}"]
    key = [
        Line2D([], [], color=GREY, linewidth=width, label=name)
        for name, width in zip(names, _WIDTHS.values(), strict=True)
    ]
    if not edges["directed"].all():
        key.append(Line2D([], [], color=GREY, lw=1, ls=_DASHES, label="direction unsettled"))
    if into_target.any():
        key.append(Line2D([], [], color=BLUE, lw=_WIDTHS[FIRM], label="cause of a target"))
    axes.legend(
        handles=key if len(edges) else [],
        title=_caveat(len(edges), len(selected)),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=len(key) if width > 5 * POINTS_PER_INCH else 3,
        columnspacing=1.2,
    )
    return figure


def _caveat(drawn: int, selected: int) -> str | None:
    if drawn < selected:
        return f"Only the {drawn} most frequent of {selected} edges are drawn"
    return None if selected else "No edge was selected"


def _draw_edge(
    axes: Axes, route: Floats, *, width: float, directed: bool, highlighted: bool
) -> None:
    colour, zorder = (BLUE, 2) if highlighted else (GREY, 1)
    path = Path(route, [Path.MOVETO] + [Path.CURVE4] * (len(route) - 1))
    dashes = "solid" if directed else _DASHES
    axes.add_artist(PathPatch(path, fill=False, color=colour, lw=width, ls=dashes, zorder=zorder))
    if directed:
        end = route[-1]
        along = end - route[(route != end).any(axis=1)][-1]
        along /= np.hypot(*along)
        tip, across = end + ARROW_GAP * along, _ARROW_HALF_WIDTH * along[::-1] * [1, -1]
        base = tip - _ARROW_LENGTH * along
        head = Polygon([tip, base + across, base - across], color=colour, lw=0, zorder=zorder)
        axes.add_artist(head)
