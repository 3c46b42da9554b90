"""What the analysis says about each target: its causes, how sure they are, and its equation."""

import json
from dataclasses import dataclass

import pandas as pd

from causal_core.report.labels import Label
from causal_core.report.matrix import edge_matrix
from causal_core.report.results import Results

#: The frequencies from which an edge is called firm, and likely. Below both it is tentative.
FIRM, LIKELY = 0.9, 0.7
#: How a variable x and its exponent a enter a power law, by the `form` of power_laws.csv.
TERMS = {
    "power": "x^a",
    "softened": "(1 + x/x_0)^a",
    "exponential": "10^{ax}",
    "logarithmic": r"a \log_{10} x",
    "linear": "ax",
}


@dataclass(frozen=True)
class Link:
    """An edge of the chosen graph, seen from a target."""

    other: Label
    frequency: float
    #: The share of its sightings in which it points into the target.
    direction: float
    directed: bool
    #: The titles of the methods that select the pair, and of those that point it into the target.
    found_by: list[str]
    pointed_by: list[str]

    @property
    def sureness(self) -> float:
        """A cause is as sure as the weaker of its presence and its direction."""
        return min(self.frequency, self.direction)

    @property
    def verdict(self) -> str:
        if not self.directed:
            return "direction unsettled"
        if self.sureness >= FIRM:
            return "firm"
        return "likely" if self.sureness >= LIKELY else "tentative"


@dataclass(frozen=True)
class Answer:
    target: Label
    causes: list[Link]
    unsettled: list[Link]
    effects: list[Link]
    #: The target's rows of equations.csv, simplest first.
    front: pd.DataFrame
    exponents: pd.DataFrame
    #: Held-out R squared of gradient boosting, on "parents" and on "all" variables.
    ceilings: dict[str, float]
    predictions: pd.DataFrame
    notes: list[str]

    @property
    def equation(self) -> pd.Series | None:
        """The selected row of the front."""
        selected = self.front[self.front["selected"].astype(bool)]
        return selected.iloc[0] if len(selected) else None

    @property
    def power_law(self) -> pd.Series | None:
        """The row of the front whose exponents are given."""
        best = self.front[self.front["latex"].isin(self.exponents["latex"])]
        return best.iloc[0] if len(best) else None

    @property
    def in_equation(self) -> list[Label]:
        """The target and the variables that the selected equation uses."""
        used = [] if self.equation is None else json.loads(self.equation["inputs"])
        links = self.causes + self.unsettled
        return [self.target, *(link.other for link in links if link.other.name in used)]


def find_answers(results: Results) -> list[Answer]:
    """An answer per target, from the graph that the equations were fitted on."""
    if not results.targets:
        return []
    links = _links(results)
    front = (
        results.table("equations").astype({"latex": str}).sort_values("complexity", kind="stable")
    )
    exponents, ceilings, predictions, notes = (
        results.table(f"equations/{name}")
        for name in ("power_laws", "ceilings", "predictions", "notes")
    )

    def rows_of(table: pd.DataFrame, target: str) -> pd.DataFrame:
        return table[table["target"] == target]

    return [
        Answer(
            results.labels[target],
            causes=sorted(links.get((target, "cause"), []), key=lambda link: -link.sureness),
            unsettled=links.get((target, "unsettled"), []),
            effects=links.get((target, "effect"), []),
            front=rows_of(front, target),
            exponents=rows_of(exponents, target),
            ceilings=rows_of(ceilings, target).set_index("inputs")["r2_test"].dropna().to_dict(),
            predictions=rows_of(predictions, target),
            notes=list(rows_of(notes, target)["note"]),
        )
        for target in results.targets
    ]


def _links(results: Results) -> dict[tuple[str, str], list[Link]]:
    """Each variable's neighbours, keyed by the variable and their role, strongest first."""
    entry = results.provenance["graph"]
    if entry in results.skipped:
        return {}
    direction = results.selected(entry).set_index(["source", "target"])["direction"]
    links: dict[tuple[str, str], list[Link]] = {}
    for row in edge_matrix({entry: results.graphs[entry]} | results.graphs):
        if row.cells[entry].mark == "unselected":
            continue
        marks = {results.title(method): row.cells[method].mark for method in results.methods}
        share = direction[row.source, row.target]
        ends = [
            (row.target, row.source, "cause", share, "forward"),
            (row.source, row.target, "effect", 1 - share, "backward"),
        ]
        for name, other, role, inward_share, inward in ends:
            links.setdefault((name, role if row.directed else "unsettled"), []).append(
                Link(
                    results.labels[other],
                    row.cells[entry].frequency,
                    inward_share,
                    row.directed,
                    found_by=[title for title, mark in marks.items() if mark != "unselected"],
                    pointed_by=[title for title, mark in marks.items() if mark == inward],
                )
            )
    return links
