"""comparison.html: the consensus edges and equations that differ between catalogs or samples."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from causal_core.report.answers import Answer, find_answers
from causal_core.report.markup import write_page
from causal_core.report.matrix import Row, edge_matrix
from causal_core.report.results import CONSENSUS, Results
from causal_core.report.style import paper_style
from causal_core.report.typesetting import Typesetter


def write_comparison(folders: Mapping[str, str | Path], output_html: str | Path) -> None:
    """Write one page on several result folders, by name. It links to their reports."""
    catalogs = {name: Results.read(folder) for name, folder in folders.items()}
    groups: dict[str, list[Row]] = {"presence": [], "direction": [], "alike": [], "alone": []}
    for row in edge_matrix({name: each.graphs[CONSENSUS] for name, each in catalogs.items()}):
        # A catalog that lacks either variable, or where no method ran, says nothing about the edge.
        cells = {
            name: cell
            for name, cell in row.cells.items()
            if catalogs[name].methods and {row.source, row.target} <= catalogs[name].labels.keys()
        }
        comparable = replace(row, cells=cells)
        groups[_kind_of(comparable)].append(comparable)
    groups["presence"].sort(key=_spread, reverse=True)

    answers: dict[str, dict[str, Answer]] = {}
    for name, results in catalogs.items():
        for answer in find_answers(results):
            answers.setdefault(answer.target.name, {})[name] = answer
    here = Path(output_html).parent
    with paper_style():
        write_page(
            "comparison.html",
            output_html,
            catalogs=catalogs,
            links={
                name: quote(os.path.relpath(each.folder / "report.html", here))
                for name, each in catalogs.items()
            },
            labels={
                name: label
                for each in reversed(catalogs.values())
                for name, label in each.labels.items()
            },
            groups=groups,
            answers=answers,
            typesetter=Typesetter(),
        )


def _kind_of(row: Row) -> str:
    marks = {cell.mark for cell in row.cells.values()}
    if len(row.cells) == 1:
        return "alone"
    if len(marks) == 1:
        return "alike"
    return "presence" if "unselected" in marks else "direction"


def _spread(row: Row) -> float:
    frequencies = [cell.frequency for cell in row.cells.values()]
    return max(frequencies) - min(frequencies)
