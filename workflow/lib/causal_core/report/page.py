"""report.html: one self-contained page on one catalog."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from matplotlib.figure import Figure

from causal_core.graph.metrics import compare_graphs
from causal_core.report.answers import FIRM, LIKELY, TERMS, find_answers
from causal_core.report.equation_figures import draw_equation_figures
from causal_core.report.explorer import explorer_data
from causal_core.report.markup import write_page
from causal_core.report.matrix import edge_matrix
from causal_core.report.results import CONSENSUS, Results
from causal_core.report.style import paper_style, render
from causal_core.report.typesetting import Typesetter


def write_report(folder: str | Path, output_html: str | Path) -> None:
    """Write the page for a catalog's result folder. It loads nothing from anywhere else."""
    results = Results.read(folder)
    answers = find_answers(results)
    typesetter = Typesetter()
    with paper_style():
        write_page(
            "report.html",
            output_html,
            results=results,
            labels=results.labels,
            provenance=results.provenance,
            config=yaml.safe_dump(
                results.provenance["config"], allow_unicode=True, sort_keys=False
            ),
            versions=_versions(results),
            answers=answers,
            terms=TERMS,
            firm=FIRM,
            likely=LIKELY,
            figures=[
                {kind: _embed(figure, results) for kind, figure in figures.items()}
                for figures in map(draw_equation_figures, answers)
            ],
            typesetter=typesetter,
            explorer=explorer_data(results, typesetter),
            matrix=edge_matrix(results.graphs),
            weights=_records(results.table("consensus/weights")),
            assumptions=_assumptions(results),
            relations=[
                row | {"determined_by": json.loads(row["determined_by"])}
                for row in _records(results.table("consensus/relations"))
            ],
            dropped=_records(results.table("dropped")),
            recovery=_recovery(results),
        )


def _embed(figure: Figure, results: Results) -> str:
    content = render(figure, "svg", mock=results.mock)
    return f"data:image/svg+xml;base64,{b64encode(content).decode()}"


def _versions(results: Results) -> dict[str, str]:
    """The equations may have been fitted in another environment, which alone knows its engine."""
    record = results.folder / "equations" / "versions.json"
    engine = json.loads(record.read_text(encoding="utf-8")) if record.exists() else {}
    own = results.provenance["versions"]
    return own | {name: version for name, version in engine.items() if name not in own}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows, with None for an empty cell."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _assumptions(results: Results) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """The checks by assumption, then by method."""
    checks: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for row in _records(results.table("consensus/assumptions")):
        checks.setdefault(row["assumption"], {}).setdefault(row["method"], []).append(row)
    return checks


def _recovery(results: Results) -> dict[str, Any] | None:
    """Each graph against the known one, among the variables that were analysed."""
    if not (results.folder / "truth.csv").exists():
        return None
    known = results.table("truth")
    known = known if "directed" in known else known.assign(directed=True)
    truth = known[known[["source", "target"]].isin(list(results.labels)).all(axis=1)]
    pairs = edge_matrix(
        {"truth": truth.assign(frequency=1.0, selected=True), CONSENSUS: results.graphs[CONSENSUS]}
    )
    mistakes: dict[str, list[Any]] = {"Missed": [], "Reversed": [], "Undirected": [], "Extra": []}
    for row in pairs:
        true, found = row.cells["truth"].mark, row.cells[CONSENSUS].mark
        if true == "unselected":
            mistakes["Extra"].append(row)
        elif found == "unselected":
            mistakes["Missed"].append(row)
        elif true == "forward" and found != "forward":
            mistakes["Reversed" if found == "backward" else "Undirected"].append(row)
    return {
        "known": len(truth),
        "beyond": len(known) - len(truth),
        "scores": {
            entry: compare_graphs(results.selected(entry), truth) for entry in results.graphs
        },
        "mistakes": mistakes,
    }
