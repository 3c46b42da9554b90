"""The BIC of an additive spline fit with Gaussian noise, from the Gram matrix alone."""

import math

import numpy as np

from causal_core.arrays import Floats
from causal_core.stats.kernels import whitener
from causal_core.stats.smoother import EXACT, TERM_RIDGE, Smoother


class SplineBic:
    """The log-likelihood less `penalty` * log(rows) / 2 per term, and `edge_cost` per parent.

    With `tame`, a child is fitted on whichever of its two scales is likelier.
    """

    def __init__(
        self, smoother: Smoother, penalty: float, *, edge_cost: float = 0, tame: bool = False
    ):
        self._rows, variables = smoother.rows, np.arange(smoother.variables)
        gram, terms = smoother.backend.to_host(smoother.gram), smoother.terms
        flat, scales = terms.ravel(), smoother.scales[:, : 1 + tame]
        self._gram = gram[np.ix_(flat, flat)] + TERM_RIDGE * np.eye(len(flat))
        self._blocks = self._gram.reshape(terms.shape * 2)[variables, :, variables]
        #: Each child's products with all terms, shape (variables, scales, terms).
        self._responses = gram[:, flat][scales]
        self._log_slopes = smoother.log_slopes[:, : 1 + tame]
        self._positions, self._counts = (
            np.arange(len(flat)).reshape(terms.shape),
            smoother.term_counts,
        )
        self._costs = edge_cost + penalty * math.log(self._rows) / 2 * self._counts
        self._fits: dict[tuple[int, tuple[int, ...]], tuple[float, Floats]] = {}

    def local(self, child: int, parents: tuple[int, ...]) -> float:
        return self._fit(child, parents)[0]

    def changes(self, child: int, parents: tuple[int, ...]) -> Floats:
        return self._fit(child, parents)[1]

    def _fit(self, child: int, parents: tuple[int, ...]) -> tuple[float, Floats]:
        if (fit := self._fits.get((child, parents))) is None:
            fit = self._fits[child, parents] = self._solve(child, list(parents))
        return fit

    def _solve(self, child: int, parents: list[int]) -> tuple[float, Floats]:
        """Each variable's block of terms is added to the fit, or taken out, by a small update."""
        variables, width = self._positions.shape
        used, response = self._positions[parents].ravel(), self._responses[child]
        products = self._gram[used]
        inverse = whitener(np.ascontiguousarray(products[None, :, used]))[0]
        explained, coordinates = inverse @ products, response[:, used] @ inverse.T
        left = 1 - np.vecdot(coordinates, coordinates)

        # Outsiders: their terms and the response, given the parents. Parents: their coefficients.
        by_variable = explained.reshape(len(used), variables, width).transpose(1, 0, 2)
        blocks = self._blocks - by_variable.mT @ by_variable
        overlaps = (response - coordinates @ explained).reshape(-1, variables, width)
        by_parent = inverse.reshape(len(used), len(parents), width).transpose(1, 0, 2)
        blocks[parents] = by_parent.mT @ by_parent
        overlaps[:, parents] = (coordinates @ inverse).reshape(len(left), len(parents), width)
        shifts = whitener(blocks) @ overlaps.transpose(1, 2, 0)
        sign = np.ones(variables + 1)
        sign[parents], sign[-1] = -1, 0

        variances = np.empty((variables + 1, len(left)))
        variances[:-1], variances[-1] = left - sign[:-1, None] * (shifts * shifts).sum(axis=1), left
        spreads = np.log(np.maximum(variances, 0) + EXACT) / 2 - self._log_slopes[child]
        likelihoods = -self._rows * spreads.min(axis=1)
        changes = likelihoods[:-1] - likelihoods[-1] - sign[:-1] * self._costs
        if 2 * (len(used) + width) > self._rows:
            changes[sign[:-1] > 0] = -np.inf
        changes[child] = -np.inf
        return float(likelihoods[-1] - self._costs[parents].sum()), changes
