"""One variable's regression basis: a tamed scale, a point mass, and a natural cubic spline.

Everything here follows a change of units or origin, and ignores the order of the rows.
"""

from dataclasses import dataclass

import numpy as np

from causal_core.arrays import Booleans, Floats, Integers

#: The share of rows that makes a point mass; less at either end, where zeros and limits lie.
_POINT_MASS_SHARE, _END_POINT_MASS_SHARE = 0.02, 0.002
#: A variable with no more distinct values than this is not reshaped, and has no point mass.
_COARSE_LEVELS = 15
#: With no more than this, or with most rows at one value, it is a category.
_CATEGORIES = 5
#: With this many, the steps between them hardly matter.
_FINE_LEVELS = 100
#: Ratios of quantile ranges beyond which a variable is skewed, or has heavy tails.
_SKEWED, _HEAVY = 2.5, 8.0


@dataclass(frozen=True)
class Margin:
    """A standardized variable, on its own scale and on one with no long tail."""

    raw: Floats
    tamed: Floats
    #: The mean log slope of `tamed` against `raw`, which makes their likelihoods comparable.
    log_slope: float
    #: The distinct values of `tamed` outside the point masses, in order.
    levels: Floats
    #: The rows of each value that many share in an otherwise continuous variable: zeros, a limit.
    point_masses: list[Booleans]

    def codes(self) -> Integers | None:
        """The rank of each row's category, if any. Beside point masses, the rest is one."""
        if self.point_masses:
            rest = self.continuous
            merged = np.where(rest, self.raw[rest].mean(), self.raw)
            return np.unique(merged, return_inverse=True)[1]
        if len(self.levels) <= _COARSE_LEVELS and 3 * len(self.levels) < len(self.raw):
            codes = np.searchsorted(self.levels, self.tamed)
            if len(self.levels) <= _CATEGORIES or 2 * np.bincount(codes).max() > len(codes):
                return codes
        return None

    @property
    def continuous(self) -> Booleans:
        """The rows outside the point masses, of which there must be some."""
        return ~np.any(self.point_masses, axis=0)

    @property
    def stepped(self) -> bool:
        """Whether the values are rounded, or counts."""
        return 1 < len(self.levels) < len(self.raw) / 2

    @property
    def tied(self) -> bool:
        return bool(self.point_masses) or len(self.levels) < min(_FINE_LEVELS, len(self.raw) / 2)


def margin_of(raw: Floats) -> Margin:
    ordered = np.sort(raw)
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    levels = ordered[starts]
    masses: list[Booleans] = []
    if len(levels) < len(raw):
        counts = np.diff(starts, append=len(raw))
        while len(masses) < 2 and (found := _point_mass(counts, len(raw))) is not None:
            masses.append(raw == levels[found])
            levels, counts = np.delete(levels, found), np.delete(counts, found)
    point_mass = np.any(masses, axis=0) if masses else None

    tamed, log_slope = raw, 0.0
    for choose in (_against_skew, _against_tails) if len(levels) > _COARSE_LEVELS else ():
        if bend := choose(levels):
            origin, softness = bend
            distance = (tamed - origin) / softness
            spread = distance if point_mass is None else distance[~point_mass]
            log_slope -= np.log(softness) + 0.5 * np.log1p(spread * spread).mean()
            tamed, levels = np.arcsinh(distance), np.arcsinh((levels - origin) / softness)
    if point_mass is not None:
        # However far away the point mass was coded, it should not dwarf the other values.
        tamed = np.clip(tamed, levels[0] - levels.std() / 2, levels[-1] + levels.std() / 2)
    if tamed is not raw:
        mean, deviation = tamed.mean(), tamed.std()
        tamed, levels = (tamed - mean) / deviation, (levels - mean) / deviation
        log_slope -= np.log(deviation)
    return Margin(raw, tamed, float(log_slope), levels, masses)


def _point_mass(counts: Integers, rows: int) -> int | None:
    """The commonest of a variable's levels, if it towers over a neighbour."""
    if len(counts) <= _COARSE_LEVELS:
        return None
    commonest = int(counts.argmax())
    beside = np.delete(counts, commonest)[max(commonest - 1, 0) : commonest + 1]
    share = _END_POINT_MASS_SHARE if commonest in (0, len(counts) - 1) else _POINT_MASS_SHARE
    return commonest if counts[commonest] >= max(share * rows, 5 * beside.min()) else None


def dithered(values: Floats, offsets: Floats) -> Floats:
    """Spread each tied value over the step to its nearer neighbour, by `offsets` of up to a half.

    Rounded values and counts have no density: an estimate of one would resolve the steps, and so
    favour having no parents, which blur them.
    """
    levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
    steps = np.where(counts > 1, np.minimum(gaps[:-1], gaps[1:]), 0)
    return values + offsets * steps[level]


def _quantiles(levels: Floats, shares: Floats | list[float]) -> Floats:
    position = np.multiply(shares, len(levels) - 1)
    below = np.minimum(position.astype(int), len(levels) - 2)
    return levels[below] + (position - below) * (levels[below + 1] - levels[below])


def _against_skew(levels: Floats) -> tuple[float, float] | None:
    """The origin and softness of an asinh that acts as the log which evens the two tails."""
    tail = max(0.005, 2 / len(levels))
    low, median, high = _quantiles(levels, [tail, 0.5, 1 - tail])
    below, above = median - low, high - median
    if max(above / below, below / above) < _SKEWED:
        return None
    origin = median - above * below / (above - below)
    overshoot = origin - levels[0] if above > below else levels[-1] - origin
    return origin, max(overshoot, 0) + 0.1 * min(above, below) ** 2 / abs(above - below)


def _against_tails(levels: Floats) -> tuple[float, float] | None:
    low, first, median, third, high = _quantiles(levels, [0.002, 0.25, 0.5, 0.75, 0.998])
    return (median, third - first) if high - low > _HEAVY * (third - first) else None


def spline_terms(margin: Margin, width: int) -> Floats:
    """At most `width` centred, orthonormal functions of a variable, the smoothest first."""
    tamed, levels = margin.tamed, margin.levels
    extras: list[np.ndarray] = [*margin.point_masses]
    if margin.tamed is not margin.raw:
        extras.append(margin.raw)  # so that a linear law in the given units is fitted exactly
    extras = extras[: width - 1]
    # Natural splines are straight in the tails. Where there is room, two last terms let those bend.
    squared = tamed * tamed
    bends = [squared, squared * tamed] if min(width - len(extras), len(levels) - 4) > 6 else []
    knots = _knots(levels, width - len(extras) - len(bends) + 1)

    # The natural splines through the Chebyshev polynomials come in order of wiggliness.
    at_knots = np.vstack([np.ones(len(knots)), _truncated_cubics(knots, knots)])
    angles = np.arccos(np.clip(2 * (knots - knots[0]) / (knots[-1] - knots[0]) - 1, -1, 1))
    polynomials = np.cos(angles[:, None] * np.arange(1, len(knots)))
    splines = np.linalg.solve(at_knots.T, polynomials)[1:].T @ _truncated_cubics(tamed, knots)
    terms = np.vstack([splines[:1], *extras, splines[1:], *bends])
    terms -= terms.mean(axis=1, keepdims=True)

    gram = terms @ terms.T / len(tamed)
    factor = np.linalg.cholesky(gram + 1e-12 * np.diag(gram.diagonal()))
    informative = factor.diagonal() ** 2 > 1e-9 * gram.diagonal()
    return np.linalg.inv(factor)[informative] @ terms


def _knots(levels: Floats, count: int) -> Floats:
    """Halfway between even spacing, which serves the tails, and quantiles, which serve the bulk."""
    if len(levels) <= count:
        return levels
    even = np.arange(count) / (count - 1)
    quantiles = _quantiles(levels, 0.002 + 0.996 * even)
    return (quantiles + quantiles[0] + even * (quantiles[-1] - quantiles[0])) / 2


def _truncated_cubics(x: Floats, knots: Floats) -> Floats:
    """The natural cubic spline basis, less its constant (Hastie et al. 2009, equation 5.4)."""
    cubes = x - knots[:, None]
    np.maximum(cubes, 0, out=cubes)
    cubes *= cubes * cubes
    cubes[:-1] -= cubes[-1]
    cubes[:-1] *= 1 / (knots[-1] - knots[:-1, None])
    cubes[:-2] -= cubes[-2]
    cubes[-2] = x
    return cubes[:-1]
