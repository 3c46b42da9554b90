"""What is decided from a column's name and values when the config does not say."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from causal_core.arrays import Floats
from causal_core.screening import why_not_a_measurement

_MOST_CODE_LEVELS = 10
_NINES = re.compile(r"-9+(\.9+)?|99+(\.9+)?")
_OTHER_CODES = (-100.0, -1000.0, -32768.0, -2147483648.0)
_ERROR_WORD = re.compile(
    r"(?i:(^|[\W_])(errs?|errors?|errlo|errhi|unc|uncertainty|ivar)($|[\W_\d]))|[a-z0-9](Err|Ivar)"
)
_ERROR_OF = re.compile(
    r"(?:e|E|d|sd|std|err)_(?P<after>.+)"
    r"|(?P<before>.+?)(?i:[\W_]?err\w*|[\W_](?:std|stddev|sd|sig|sigma|e)(?:[\W_]\w*)?)"
)
_LOGGED_NAME = re.compile(r"(?i:(^|[^a-z])(log|lg|ln[\W_]|dex($|\W)))|[a-z]Log")


def why_not_a_variable(name: str, values: Floats, names: Collection[str]) -> str | None:
    """Name what a numeric column is, if it is an uncertainty, an identifier or a code."""
    match = _ERROR_OF.fullmatch(name)
    if match and (measured := match["after"] or match["before"]) in names:
        return f"the uncertainty of {measured}, by its name"
    if _ERROR_WORD.search(name):
        return "an uncertainty, by its name"
    if re.fullmatch(r"Unnamed: \d+", name):
        return "a column without a name, taken for an index"
    present = values[np.isfinite(values)]
    if not len(present) or (present != np.round(present)).any():
        return None
    # Large whole numbers are as often rounded masses as identifiers, so only their name counts.
    whole = present.astype(np.int64) if np.abs(present).max() < 1e7 else np.empty(0, np.int64)
    if reason := why_not_a_measurement(pd.Series(whole, name=name)):
        return reason
    if 1 < (levels := len(np.unique(whole))) <= min(_MOST_CODE_LEVELS, len(whole) / 3):
        return f"an integer code with {levels} values"
    return None


def missing_codes(values: Floats) -> list[float]:
    """Values such as -99, -999 or 99.99 that lie beyond the rest and stand apart from it."""
    codes: list[float] = []
    rest = values[np.isfinite(values)]
    while len(rest):
        ends = (float(rest.min()), float(rest.max()))
        suspects = [end for end in ends if _looks_like_code(end) and _stands_apart(rest, end)]
        if not suspects:
            break
        codes += suspects
        rest = rest[~np.isin(rest, suspects)]
    # In a column as wide as a velocity, a code hides among the values, but as a spike.
    for code in (-99.0, -999.0, -9999.0):
        if (count := np.count_nonzero(rest == code)) >= 3:
            nearby = np.count_nonzero(np.abs(rest - code) <= 10) - count
            if count > nearby and count < len(rest):
                codes.append(code)
    return codes


def _looks_like_code(value: float) -> bool:
    return value in _OTHER_CODES or bool(_NINES.fullmatch(f"{value:.7g}"))


def _stands_apart(values: Floats, end: float) -> bool:
    """Whether the gap from an extreme value to the others is more than their tail explains."""
    others = values[values != end]
    ordinary = others[~np.isin(others, [v for v in _ends(others) if _looks_like_code(v)])]
    if len(ordinary) < 2:
        return False
    gap, span = np.abs(ordinary - end).min(), np.ptp(ordinary)
    repeated = len(values) - len(others) > 1
    return bool(gap > span or (repeated and gap > max(0.1 * span, 2)))


def _ends(values: Floats) -> list[float]:
    return [float(values.min()), float(values.max())] if len(values) else []


def detached_spike(values: Floats) -> float | None:
    """The largest value, if many rows hold it and it lies far above a continuous remainder.

    Models mark "has not happened yet" in this way.
    """
    present = values[np.isfinite(values)]
    rest = present[present < present.max(initial=-np.inf)]
    if len(present) - len(rest) < 5 or len(rest) < 20:
        return None
    far = present.max() - rest.max() > np.ptp(rest)
    return float(present.max()) if far and len(np.unique(rest)) >= 20 else None


def choose_transform(name: str, unit: str, values: Floats) -> tuple[str, str]:
    """The transform that suits a column, and the reason."""
    if _LOGGED_NAME.search(name) or re.match(r"dex|mag|log", unit):
        return "none", "already a logarithm, by its name or unit"
    nonzero = values[np.isfinite(values) & (values != 0)]
    if len(nonzero) < 3:
        return "none", ""
    low, middle, high = np.quantile(np.abs(nonzero), [0.01, 0.5, 0.99])
    if nonzero.min() < 0:
        heavy = high > 30 * middle
        return ("asinh", "asinh, as it has both signs and spans decades") if heavy else ("none", "")
    # A value that merely comes close to zero, like a colour or a logged radius, is not skewed.
    if high > 10 * low and _skewness(np.log(nonzero)) < _skewness(nonzero / high):
        return "log", f"logged, as it spans {np.log10(high / low):.1f} decades"
    return "none", ""


def _skewness(values: Floats) -> float:
    centred = values - values.mean()
    return float(abs(np.mean(centred**3)) / centred.std() ** 3)
