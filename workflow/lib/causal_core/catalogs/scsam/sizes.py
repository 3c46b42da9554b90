"""The stellar half-mass radius of an exponential disk plus a de Vaucouleurs bulge."""

import math

import numba
import numpy as np

from causal_core.arrays import Floats

_DISK_HALF_MASS = 1.6783469900166608  # in scale lengths
_BULGE_SLOPE = 7.669249
#: The radius, as a share of the other component's, that stands in for a radius of zero.
_POINT = 1e-12


@numba.njit(cache=True, error_model="numpy")
def half_mass_radius(m_star: Floats, m_bulge: Floats, r_disk: Floats, r_bulge: Floats) -> Floats:
    """Solve Md P(2, R/r_disk) + Mb P(8, 7.669249 (R/r_bulge)^(1/4)) = (Md + Mb)/2 for R.

    P is the regularized lower incomplete gamma function and Md = m_star - m_bulge. A bulge with
    no radius gets 0.01 r_disk. A galaxy without stars gets NaN.
    """
    radii = np.empty(len(m_star))
    for row in range(len(m_star)):
        disk, share = r_disk[row], min(m_bulge[row] / m_star[row], 1.0)
        bulge = r_bulge[row] if r_bulge[row] > 0 else 0.01 * disk
        if not (m_star[row] > 0 and share >= 0 and math.isfinite(disk + r_bulge[row])):
            radii[row] = np.nan
        elif disk <= 0 and (bulge <= 0 or share <= 0.5):
            radii[row] = 0.0
        else:
            radii[row] = bulge * _solve(share, max(disk / bulge, _POINT))
    return radii


@numba.njit(cache=True, error_model="numpy")
def _solve(bulge_share: float, scale_length: float) -> float:
    """Newton's method on ln R, in bulge radii, kept between the two components' own radii."""
    disk_alone = math.log(_DISK_HALF_MASS * scale_length)
    low, high = min(disk_alone, 0.0) - 1e-6, max(disk_alone, 0.0) + 1e-6
    guess = (1 - bulge_share) * disk_alone
    for _ in range(100):
        radius = math.exp(guess)
        x, y = radius / scale_length, _BULGE_SLOPE * math.sqrt(math.sqrt(radius))
        term, series = 1.0, 1.0
        for order in range(1, 8):
            term *= y / order
            series += term
        disk, bulge = (1 - bulge_share) * math.exp(-x), bulge_share * math.exp(-y)
        excess = 0.5 - disk * (1 + x) - bulge * series
        step = excess / (disk * x * x + bulge * term * y / 4)
        if abs(step) < 1e-7:
            return math.exp(guess - step)
        low, high = (low, guess) if excess > 0 else (guess, high)
        guess = guess - step if low < guess - step < high else (low + high) / 2
    return math.exp(guess)
