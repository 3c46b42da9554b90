"""The loss behind every fit: Student's t, which a few wild galaxies do not bend.

Lange, Little and Taylor (1989), Robust statistical modeling using the t distribution.
"""

import numpy as np
from scipy import stats

from causal_core.arrays import Floats

DEGREES_OF_FREEDOM = 3
_MAD_TO_SIGMA = 1.4826
# Keeps the weights finite when a law is exact. Targets are scaled to about one.
_LEAST_SCALE = 1e-9


def scatter_of(residuals: Floats) -> float:
    """The median absolute residual, scaled to equal a Gaussian's standard deviation."""
    return _MAD_TO_SIGMA * float(np.median(np.abs(residuals)))


def weights_of(residuals: Floats, scale: float) -> Floats:
    return (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + (residuals / scale) ** 2)


def _rescale(residuals: Floats, scale: float) -> float:
    weights = weights_of(residuals, scale)
    return max(float(np.sqrt(weights @ residuals**2 / weights.sum())), _LEAST_SCALE)


def scale_of(residuals: Floats) -> float:
    """The maximum-likelihood scale; infinite if any residual is not a usable number."""
    if not (np.abs(residuals) < 1e100).all():
        return np.inf
    scale = max(scatter_of(residuals), _LEAST_SCALE)
    for _ in range(12):
        scale = _rescale(residuals, scale)
    return scale


def fit_linear(design: Floats, response: Floats) -> Floats:
    """Coefficients (k,) of a design (n, k), by iteratively reweighted least squares."""
    coefficients = np.linalg.lstsq(design, response, rcond=None)[0]
    scale = scale_of(response - design @ coefficients)
    for _ in range(50):
        residuals = response - design @ coefficients
        scale = _rescale(residuals, scale)
        weighted = design.T * weights_of(residuals, scale)
        step = np.linalg.lstsq(weighted @ design, weighted @ residuals, rcond=None)[0]
        coefficients = coefficients + step
        if np.abs(design @ step).mean() < 1e-4 * scale:
            break
    return np.asarray(coefficients, dtype=float)


def interval_half_widths(design: Floats, residuals: Floats) -> Floats:
    """Half the 95% interval of each coefficient of `fit_linear`.

    Huber's sandwich with the leverage correction of MacKinnon and White (1985), so that it holds
    for unequal scatter and short tables.
    """
    rows, columns = design.shape
    scale = scale_of(residuals)
    weights = weights_of(residuals, scale)
    slopes = weights - 2 * (weights * residuals / scale) ** 2 / (DEGREES_OF_FREEDOM + 1)
    leverages = np.einsum("ij,ji->i", design, np.linalg.pinv(design))
    scores = design.T * weights * residuals / np.maximum(1 - leverages, 1 / rows)
    influences = np.linalg.pinv((design.T * slopes) @ design) @ scores
    return stats.t.ppf(0.975, rows - columns) * np.linalg.norm(influences, axis=1)
