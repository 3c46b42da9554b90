"""Linear Gaussian tests and scores, all drawn from the sample's correlation matrix."""

import math

import numpy as np
from numba import njit
from scipy import special

from causal_core.arrays import Floats, Integers
from causal_core.stats.sample import Sample

#: A variable with less than this share of its variance unexplained is determined: the rest is
#: what rounding to four or five digits leaves.
DETERMINED = 1e-8
#: Noise variance that the score adds to every variable. An exact relation then scores finitely,
#: and equivalent graphs still score alike.
_JITTER = 1e-10


class FisherZ:
    """Fisher's z test of a partial correlation."""

    cheap = True

    def __init__(self, sample: Sample) -> None:
        self._correlation, self._rows = np.ascontiguousarray(sample.correlation), sample.rows

    def p_values(self, x: Integers, y: Integers, given: Integers) -> Floats:
        x, y, given = (np.ascontiguousarray(part, dtype=np.int64) for part in (x, y, given))
        partial, rank = _partial_correlations(self._correlation, x, y, given)
        freedom = self._rows - 2.0 - rank
        return self._tail(partial, np.where(freedom > 1, freedom, np.nan))

    def _tail(self, partial: Floats, freedom: Floats) -> Floats:
        return special.erfc(np.arctanh(partial) * np.sqrt((freedom - 1) / 2))


class PearsonT(FisherZ):
    """Student's t test of a partial correlation, which is exact for Gaussian data."""

    def _tail(self, partial: Floats, freedom: Floats) -> Floats:
        return 2 * special.stdtr(freedom, -partial * np.sqrt(freedom / (1 - partial**2)))


class LinearBic:
    """The Gaussian log-likelihood of a linear fit, less `penalty` * log(rows) / 2 per parent."""

    def __init__(self, sample: Sample, penalty: float = 1.0) -> None:
        self.covariance = sample.correlation + _JITTER * np.eye(sample.variables)
        self.rows = sample.rows
        self.cost_per_parent = penalty * math.log(sample.rows) / 2
        self._scores: dict[tuple[int, ...], float] = {}

    def local(self, child: int, parents: tuple[int, ...]) -> float:
        family = (*parents, child)
        if (score := self._scores.get(family)) is None:
            score = self._scores[family] = family_bic(
                self.covariance, np.array(family), self.rows, self.cost_per_parent
            )
        return score


@njit(cache=True)
def family_bic(covariance: Floats, family: Integers, rows: int, cost_per_parent: float) -> float:
    """`LinearBic` of the last variable of `family` given the others."""
    parents = len(family) - 1
    if parents > rows - 3:
        return -np.inf
    block = np.empty((len(family), len(family)))
    _partial_out(covariance, family, parents, block, _JITTER / 2)
    return -rows / 2 * math.log(max(block[-1, -1], _JITTER)) - cost_per_parent * parents


def linear_relations(sample: Sample) -> dict[int, tuple[int, ...]]:
    """Variables that are exact linear functions of earlier ones, with the ones that they need."""
    everything = np.arange(sample.variables)
    block = np.empty((sample.variables, sample.variables))
    correlation = np.ascontiguousarray(sample.correlation)
    _partial_out(correlation, everything, sample.variables, block, DETERMINED)
    free = block.diagonal() > DETERMINED
    relations = {}
    for variable in everything[~free]:
        others = everything[:variable][free[:variable]]
        # With about as many variables as rows, everything fits exactly by chance.
        if 0 < len(others) < sample.rows - 3:
            precision = np.linalg.inv(correlation[np.ix_(others, others)])
            weights = precision @ correlation[others, variable]
            needed = weights**2 / precision.diagonal() > DETERMINED
            relations[int(variable)] = tuple(others[needed].tolist())
    return relations


@njit(cache=True, fastmath={"contract", "reassoc"})
def _partial_out(
    covariance: Floats, variables: Integers, count: int, block: Floats, tolerance: float
) -> int:
    """Put into the upper triangle of `block` the covariance of `variables`, each given those
    of the first `count` that precede it. Return the rank of those first ones.
    """
    size = len(variables)
    for i in range(size):
        for j in range(i, size):
            block[i, j] = covariance[variables[i], variables[j]]
    rank = 0
    for pivot in range(count):
        if block[pivot, pivot] > tolerance:
            rank += 1
            inverse = 1 / block[pivot, pivot]
            for i in range(pivot + 1, size):
                slope = block[pivot, i] * inverse
                for j in range(i, size):
                    block[i, j] -= slope * block[pivot, j]
    return rank


@njit(cache=True)
def _partial_correlations(
    correlation: Floats, x: Integers, y: Integers, given: Integers
) -> tuple[Floats, Floats]:
    """Absolute partial correlations, NaN where x or y is determined, and each set's rank."""
    tests, size = given.shape
    partial, rank = np.empty(tests), np.empty(tests)
    variables, block = np.empty(size + 2, dtype=np.int64), np.empty((size + 2, size + 2))
    for test in range(tests):
        for i in range(size):
            variables[i] = given[test, i]
        variables[-2], variables[-1] = x[test], y[test]
        rank[test] = _partial_out(correlation, variables, size, block, DETERMINED)
        if min(block[-2, -2], block[-1, -1]) > DETERMINED:
            value = abs(block[-2, -1]) / math.sqrt(block[-2, -2] * block[-1, -1])
            partial[test] = min(value, 1 - 1e-16)
        else:
            partial[test] = np.nan
    return partial, rank
