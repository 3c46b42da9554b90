"""Batches of least-squares problems, solved in orthonormal coordinates."""

from typing import TYPE_CHECKING

import numpy as np

from causal_core.arrays import Floats, Integers
from causal_core.stats.backend import Array, Backend

if TYPE_CHECKING:
    from causal_core.stats.smoother import Smoother

#: A fit that leaves less than this share of the variance is exact, to the smoother's precision.
EXACT = 1e-6
#: Ridges that cover rounding in the Gram matrix: float64 for terms, float32 for the rest.
TERM_RIDGE, _PRODUCT_RIDGE, _STEP_RIDGE = 1e-8, 1e-5, 1e-6
#: With fewer rows, steps would follow the noise in the fit.
ROWS_FOR_STEPS = 200
_STEP_PLACES = np.array([-2, 0, 2], dtype=np.float32)[:, None]


class Basis:
    """For each of m problems, d of the `columns`, and a `whitener` to make them orthonormal."""

    whitener: Array

    def __init__(self, backend: Backend, vectors: Array):
        problems, count, rows = vectors.shape
        self.backend, self.columns = backend, backend.xp.reshape(vectors, (-1, rows))
        self.index = backend.to_device(np.arange(problems * count).reshape(problems, count))

    def project(self, vectors: Array) -> Array:
        """The mean products (m, k, d) of vectors (m, k, n) with the columns."""
        return self.backend.project(vectors, self.columns, self.index)

    def coordinates(self, vectors: Array) -> Array:
        """The coordinates (m, k, d) of the fits to vectors (m, k, n)."""
        return self.project(vectors) @ self.backend.xp.matrix_transpose(self.whitener)

    def subtract(self, vectors: Array, coordinates: Array) -> None:
        self.backend.subtract(vectors, self.columns, self.index, coordinates @ self.whitener)


class Design(Basis):
    """The spline terms, and their products, for a batch of sets of regressors.

    Columns run from simple to complex: the constant, every first term, every second, then products.
    """

    def __init__(self, smoother: "Smoother", sets: Integers, width: int, factors: Integers):
        self.smoother, self.backend, self.columns = smoother, smoother.backend, smoother.columns
        backend, xp, problems = self.backend, self.backend.xp, len(sets)
        terms = np.zeros((problems, 1 + sets.shape[1] * width), dtype=np.int64)
        terms[:, 1:] = smoother.terms[sets, :width].transpose(0, 2, 1).reshape(problems, -1)
        self.additive = additive = terms.shape[1]
        self.size = additive + len(factors)
        #: The number of columns that are not zero, shape (m,).
        self.rank = 1 + np.minimum(smoother.term_counts[sets], width).sum(axis=1) + len(factors)
        self._terms = self.index = backend.to_device(terms)

        gram = xp.empty((problems, self.size, self.size), dtype=xp.float64)
        gram[:, :additive, :additive] = self._known_products(self._terms)
        if len(factors):
            slots = smoother.size + np.arange(problems * len(factors)).reshape(problems, -1)
            self.index = backend.to_device(np.hstack([terms, slots]))
            left, right = (backend.to_device(terms[:, side].ravel()) for side in factors.T)
            backend.multiply(smoother.columns, left, right, smoother.size)
            products = smoother.columns[smoother.size : smoother.size + slots.size, :]
            cross = self.project(xp.reshape(products, (*slots.shape, -1)))
            gram[:, additive:, :] = cross
            gram[:, :additive, additive:] = xp.matrix_transpose(cross[:, :, :additive])
        ridge = np.diag(np.where(np.arange(self.size) < additive, TERM_RIDGE, _PRODUCT_RIDGE))
        self.whitener = backend.whitener(gram + backend.to_device(ridge) * (1 + gram))

    def _known_products(self, positions: Array) -> Array:
        """Look up the mean products of the columns at `positions` (m, k) with the terms."""
        flat = positions[:, :, None] * self.smoother.size + self._terms[:, None, :]
        return self.backend.gather(self.backend.xp.reshape(self.smoother.gram, (-1,)), flat)

    def fit(self, variables: Integers, *, tame: bool) -> tuple[Array, Array, Floats, Floats]:
        """Regress variables (m, k): their values, coordinates, unexplained variance and log slope.

        With `tame`, each is taken on whichever of its two scales the additive fit finds likelier.
        """
        smoother, backend, xp = self.smoother, self.backend, self.backend.xp
        positions = smoother.scales[variables, : 1 + tame].reshape(len(variables), -1)
        whitener = self.whitener[:, : self.additive, : self.additive]
        products = self._known_products(backend.to_device(positions))
        coordinates = products @ xp.matrix_transpose(whitener)
        squares = smoother.mean_squares
        scale = np.zeros_like(variables)
        if tame:
            left = squares[positions] - backend.to_host(xp.sum(coordinates**2, axis=2))
            spread = np.log(np.maximum(left, EXACT**2)).reshape(*variables.shape, 2) / 2
            scale = (spread - smoother.log_slopes[variables]).argmin(axis=2)
            positions = smoother.scales[variables, scale]
        values = backend.gather(smoother.columns, backend.to_device(positions))
        if tame or self.size > self.additive:
            coordinates = self.coordinates(values)
        left = squares[positions] - backend.to_host(xp.sum(coordinates**2, axis=2))
        return (
            values,
            coordinates,
            np.maximum(left, EXACT**2),
            smoother.log_slopes[variables, scale],
        )

    def residuals(self, variables: Integers, *, tame: bool) -> tuple[Array, Floats]:
        """The residuals (m, k, n) of variables (m, k), and their variances."""
        values, coordinates, _, _ = self.fit(variables, tame=tame)
        self.subtract(values, coordinates)
        squares = self.backend.dot(values, values)
        return values, self.backend.to_host(squares).astype(float) / self.smoother.rows

    def steps(self, coordinates: Array) -> Basis:
        """Three smooth steps in the additive part of each fit (m, k, d), beyond this design.

        A threshold or a saturation of a sum of causes is no sum of pairwise terms, but it is a
        simple function of the additive fit.
        """
        backend, xp, rows = self.backend, self.backend.xp, self.smoother.rows
        additive = xp.zeros_like(coordinates)
        additive[:, :, 1 : self.additive] = coordinates[:, :, 1 : self.additive]
        index = self.standardized_fit(additive)
        steps = xp.tanh(2 * index[:, :, None, :] + backend.to_device(_STEP_PLACES))
        steps = xp.reshape(steps, (index.shape[0], -1, rows))
        self.subtract(steps, self.coordinates(steps))
        basis = Basis(backend, steps)
        ridge = backend.to_device(_STEP_RIDGE * np.eye(steps.shape[1]))
        basis.whitener = backend.whitener(basis.project(steps) + ridge)
        return basis

    def standardized_fit(self, coordinates: Array) -> Array:
        """The fits (m, k, n) with these coordinates, negated and scaled to a mean square of 1."""
        xp, squares = self.backend.xp, self.backend.dot(coordinates, coordinates)
        fit = xp.zeros((*coordinates.shape[:2], self.smoother.rows), dtype=xp.float32)
        self.subtract(fit, coordinates / xp.sqrt(squares + EXACT)[:, :, None])
        return fit
