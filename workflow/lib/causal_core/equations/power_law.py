"""Power laws: straight lines in the axes' coordinates, on ever fewer inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sympy

from causal_core.arrays import Floats
from causal_core.equations.algebra import law_from
from causal_core.equations.problem import Problem
from causal_core.equations.robust import fit_linear, interval_half_widths

_FORMS = {
    ("log", "log"): "power",
    ("log", "log1p"): "softened",
    ("log", "linear"): "exponential",
    ("linear", "log"): "logarithmic",
    ("linear", "log1p"): "logarithmic",
    ("linear", "linear"): "linear",
}


@dataclass(frozen=True)
class PowerLaw:
    """An intercept and a slope for each of `places`, which index the problem's inputs."""

    places: tuple[int, ...]
    coefficients: Floats

    @classmethod
    def fit(cls, problem: Problem, places: tuple[int, ...]) -> "PowerLaw":
        return cls(places, fit_linear(_design(problem, places), problem.response))

    def residuals(self, problem: Problem) -> Floats:
        return problem.response - _design(problem, self.places) @ self.coefficients

    def line(self, problem: Problem) -> sympy.Expr:
        """The target's coordinate as an expression."""
        intercept, *slopes = map(sympy.Float, self.coefficients)
        return intercept + sum(
            slope * problem.inputs[place].symbolic_coordinate(problem.symbols[place])
            for place, slope in zip(self.places, slopes, strict=True)
        )

    def exponents(self, problem: Problem) -> Iterator[dict[str, str | float]]:
        """Each slope with its 95% interval, per dex or per unit of the catalog."""
        widths = interval_half_widths(_design(problem, self.places), self.residuals(problem))
        for place, slope, width in zip(self.places, self.coefficients[1:], widths[1:], strict=True):
            axis = problem.inputs[place]
            rise, run = (
                each.pivot if each.form == "linear" else 1 / np.log(10)
                for each in (problem.target, axis)
            )
            yield {
                "variable": axis.name,
                "exponent": slope * rise / run,
                "low": (slope - width) * rise / run,
                "high": (slope + width) * rise / run,
                "form": _FORMS[problem.target.form, axis.form],
            }


def nested_power_laws(problem: Problem) -> list[PowerLaw]:
    """From all inputs down to a constant, each time without the input that is missed least."""
    laws = [PowerLaw.fit(problem, tuple(range(len(problem.inputs))))]
    sample = problem.head(2000)
    while places := laws[-1].places:
        fewer = [PowerLaw.fit(sample, places[:at] + places[at + 1 :]) for at in range(len(places))]
        best = min(fewer, key=lambda law: sample.misfit(law.residuals(sample)))
        laws.append(PowerLaw.fit(problem, best.places))
    return laws


def broken_power_laws(problem: Problem, straight: PowerLaw) -> Iterator[sympy.Expr]:
    """First guesses at a power law times (1 + another)**b, the commonest law that is not one.

    In logs it curves in one direction only, along the second law's exponents. So try the main
    direction of the residuals' curvature, and each input on its own.
    """
    places = [place for place in straight.places if problem.inputs[place].form == "log"]
    if not problem.in_logs or not places or len(problem) < 5 * (len(places) + 1) ** 2:
        return
    logs = problem.design[:, 1:][:, places]
    centres, widths = logs.mean(axis=0), logs.std(axis=0)
    standard = (logs - centres) / widths
    line = _design(problem, straight.places)
    pairs = np.triu_indices(len(places))
    products = standard[:, pairs[0]] * standard[:, pairs[1]]
    curvature = np.zeros((len(places), len(places)))
    curvature[pairs] = fit_linear(np.hstack([line, products]), problem.response)[line.shape[1] :]
    strengths, directions = np.linalg.eigh(curvature + curvature.T)
    for direction in [directions[:, np.abs(strengths).argmax()], *np.eye(len(places))]:
        for sharpness in (1.5, -1.5):
            slopes = sharpness * direction / widths
            bend = np.logaddexp(0, (logs - centres) @ slopes)
            fitted = fit_linear(np.column_stack([line, bend]), problem.response)
            second = np.exp(-centres @ slopes) * sympy.prod(
                problem.symbols[place] ** slope
                for place, slope in zip(places, slopes, strict=True)
                if slope
            )
            first = PowerLaw(straight.places, fitted[:-1]).line(problem)
            yield law_from(first + fitted[-1] * sympy.log(1 + second), in_logs=True)


def _design(problem: Problem, places: tuple[int, ...]) -> Floats:
    return problem.design[:, [0, *(1 + place for place in places)]]
