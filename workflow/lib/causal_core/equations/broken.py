"""First guesses at broken power laws, the commonest laws in astronomy that are not straight."""

from collections.abc import Iterator

import numpy as np
import sympy

from causal_core.arrays import Floats
from causal_core.equations.algebra import Hinge, law_from
from causal_core.equations.power_law import PowerLaw, design_of
from causal_core.equations.problem import Problem
from causal_core.equations.robust import fit_linear

_SHARPNESS = 1.5  # of a smooth break at first, per standard deviation
_KNEE_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)

# A factor of a law, and its log on the problem's rows.
_Bend = tuple[sympy.Expr, Floats]


def broken_power_laws(problem: Problem, straight: PowerLaw) -> Iterator[sympy.Expr]:
    """`straight` times a power of 1 + (a second power law), or of max(1, x/knee)."""
    places = tuple(place for place in straight.places if problem.inputs[place].form == "log")
    if not problem.in_logs or not places:
        return
    line = design_of(problem, straight.places)

    def fit(bend: _Bend) -> tuple[float, sympy.Expr]:
        design = np.column_stack([line, bend[1]])
        fitted = fit_linear(design, problem.response)
        first = PowerLaw(straight.places, fitted[:-1]).line(problem)
        misfit = problem.misfit(problem.response - design @ fitted)
        return misfit, first + fitted[-1] * sympy.log(bend[0])

    # A bend and its mirror image fit alike, but either may simplify further.
    for side in (1, -1):
        for bends in (_smooth_bends(problem, places, side), _sharp_bends(problem, places, side)):
            for _, best in sorted(map(fit, bends), key=lambda each: each[0])[:2]:
                yield law_from(best, in_logs=True)


def _smooth_bends(problem: Problem, places: tuple[int, ...], side: int) -> Iterator[_Bend]:
    """In logs such a law curves in one direction only, along the second power law's exponents.

    So try the main direction of the target's curvature, and each input on its own.
    """
    logs = design_of(problem, places)[:, 1:]
    centres, widths = logs.mean(axis=0), logs.std(axis=0)
    standard = (logs - centres) / widths
    pairs = np.triu_indices(len(places))
    products = standard[:, pairs[0]] * standard[:, pairs[1]]
    quadratic = fit_linear(np.hstack([products, problem.design]), problem.response)
    curvature = np.zeros((len(places), len(places)))
    curvature[pairs] = quadratic[: products.shape[1]]
    strengths, directions = np.linalg.eigh(curvature + curvature.T)
    for direction in [directions[:, np.abs(strengths).argmax()], *np.eye(len(places))]:
        slopes = side * _SHARPNESS * direction / widths
        powers = zip(places, slopes, strict=True)
        second = sympy.prod(problem.symbols[place] ** slope for place, slope in powers if slope)
        size = sympy.exp(-centres @ slopes)
        yield 1 + size * second, np.logaddexp(0, (logs - centres) @ slopes)


def _sharp_bends(problem: Problem, places: tuple[int, ...], side: int) -> Iterator[_Bend]:
    for place in places:
        values = problem.scaled[place]
        for knee in np.quantile(values, _KNEE_QUANTILES):
            hinge = Hinge((problem.symbols[place] / knee) ** side)
            yield hinge, np.maximum(0, side * np.log(values / knee))
