"""A score that sees nonlinearity, interactions, unequal scatter and the shape of the noise."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from causal_core.arrays import Floats, Integers
from causal_core.stats.likelihood import (
    flexible_likelihood,
    gaussian_likelihood,
    membership_likelihood,
)
from causal_core.stats.smoother import Smoother
from causal_core.stats.spline_score import ParentPrice, SplineBic

Family = tuple[int, tuple[int, ...]]

#: A parent must be worth this many nats per row, however many rows there are.
_LEAST_INFORMATION = 0.005
#: It must also be worth this share of all that the parents tell. The tighter a fit, the more of
#: its residual is the model's own error, which any related variable would help to patch.
_LEAST_SHARE = 0.015
#: With fewer rows than this, the shape of the noise cannot be told.
_ROWS_FOR_SHAPE = 50


class FlexibleScore:
    """The likelihoods of `likelihood`, less a price for each parent."""

    def __init__(self, smoother: Smoother, penalty: float):
        self.smoother = smoother
        rows = smoother.rows
        # On short tables the price is instead that of having searched many variables.
        searching = math.log(rows) / 4 * math.log(max(smoother.variables, 2))
        nats = max(_LEAST_INFORMATION * rows, searching)
        self._price = ParentPrice(penalty * nats, penalty * _LEAST_SHARE)
        #: A cheap score that mostly agrees on which variables matter.
        self.guide = SplineBic(smoother, 2 / math.log(rows), price=self._price, tame=True)
        self._scores: dict[Family, float] = {}
        #: For each variable with a point mass, the smoother on its other rows.
        self._continuous_parts = {
            variable: smoother.on_rows(~margin.point_mass)
            for variable, margin in enumerate(smoother.margins)
            if margin.point_mass is not None and np.sum(~margin.point_mass) >= _ROWS_FOR_SHAPE
        }
        self._coarse = [
            margin.coarse
            or (rows < _ROWS_FOR_SHAPE)
            or (margin.point_mass is not None and variable not in self._continuous_parts)
            for variable, margin in enumerate(smoother.margins)
        ]
        self._alone = np.array(self.many([(v, ()) for v in range(smoother.variables)]))

    def local(self, child: int, parents: tuple[int, ...]) -> float:
        return self.many([(child, parents)])[0]

    def changes(self, child: int, parents: tuple[int, ...]) -> Floats:
        others = [v for v in range(self.smoother.variables) if v != child]
        scores = self.many([(child, tuple(sorted({*parents} ^ {v}))) for v in others])
        return np.insert(np.array(scores) - self.local(child, parents), child, -np.inf)

    def many(self, families: Sequence[Family]) -> list[float]:
        """The scores of many families, computed in batches."""
        groups: dict[tuple[int, int, bool], list[Family]] = defaultdict(list)
        for family in dict.fromkeys(families):
            if family not in self._scores:
                child, parents = family
                own_rows = child if child in self._continuous_parts else -1
                groups[len(parents), own_rows, self._coarse[child]].append(family)
        for (size, own_rows, coarse), group in groups.items():
            children = np.array([child for child, _ in group])
            sets = np.array([parents for _, parents in group], dtype=np.int64)
            scores = self._likelihoods(children, sets, own_rows, coarse)
            if size:
                scores -= self._price.total(size, scores - self._alone[children])
            self._scores.update(zip(group, scores.tolist(), strict=True))
        return [self._scores[family] for family in families]

    def _likelihoods(
        self, children: Integers, sets: Integers, own_rows: int, coarse: bool
    ) -> Floats:
        smoother = self._continuous_parts.get(own_rows, self.smoother)
        if 3 * sets.shape[1] > smoother.rows:
            return np.full(len(sets), -np.inf)
        likelihood, scores = (
            gaussian_likelihood if coarse else flexible_likelihood,
            np.empty(len(sets)),
        )
        for batch, design in smoother.designs(sets, interactions=True):
            scores[batch] = likelihood(design, children[batch])
        if smoother is not self.smoother:
            members = np.array(smoother.margins[own_rows].point_mass, dtype=np.float32)
            for batch, design in self.smoother.designs(sets, interactions=True):
                repeated = np.tile(members, (len(sets[batch]), 1, 1))
                scores[batch] += membership_likelihood(design, smoother.backend.to_device(repeated))
        return scores
