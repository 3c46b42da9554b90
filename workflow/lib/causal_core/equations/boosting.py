"""Gradient boosting: how well any function of some variables can predict the target."""

import numpy as np
import sympy
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score

from causal_core.arrays import Floats
from causal_core.equations.constants import residuals_of
from causal_core.equations.problem import Problem


def boost(
    features: Floats, response: Floats, *, loss: str, seed: int
) -> HistGradientBoostingRegressor:
    rows = len(response)
    stops_early = rows >= 200
    return HistGradientBoostingRegressor(
        loss=loss,
        max_iter=200 if stops_early else 20,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(rows // 20, 5, 20)),
        early_stopping=stops_early,
        random_state=seed,
    ).fit(features, response)


def ceiling(
    train: Problem, test: Problem, law: sympy.Expr, names: list[str], *, seed: int
) -> float:
    """Held-out R2 of trees on the columns `names`, grown from `law`.

    Trees alone are staircases, and would fall short of any good smooth law.
    """
    names = [name for name in names if train.rows[name].nunique() > 1]
    misses = residuals_of(law, test)
    if names:
        features, residuals = train.rows[names].to_numpy(), residuals_of(law, train)
        trees = boost(features, residuals, loss="squared_error", seed=seed)
        misses = misses - trees.predict(test.rows[names].to_numpy())
    return float(r2_score(test.response, test.response - misses))
