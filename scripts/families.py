"""Harder synthetic families than those of `synthetic`, each breaking one more assumption."""

import numpy as np
import pandas as pd
from synthetic import _SHAPES, _standardize

HARDER_FAMILIES = (
    "dense",
    "dense_linear",
    "uneven_noise",
    "products",
    "post_nonlinear",
    "network",
    "zero_inflated",
    "tight",
)


def harder_model(
    family: str, variables: int = 26, rows: int = 4000, seed: int = 0
) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """A random structural model and its (cause, effect) pairs, like `synthetic.random_model`."""
    rng = np.random.default_rng([seed, HARDER_FAMILIES.index(family)])
    degree = 5 if family.startswith("dense") else 3
    arcs = np.triu(rng.random((variables, variables)) < degree / (variables - 1), 1)
    data = np.zeros((variables, rows))
    for child in range(variables):
        data[child] = _standardize(_mechanism(family, data[arcs[:, child]], rng))
    names = [f"v{i}" for i in rng.permutation(variables)]
    frame = pd.DataFrame(data.T, columns=names).sort_index(axis=1)
    return frame, {(names[a], names[b]) for a, b in np.argwhere(arcs)}


def _mechanism(family: str, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count, rows = len(parents), int(parents.shape[1])
    linear = family == "dense_linear"
    laws: list[np.ndarray] = [
        rng.uniform(size=rows),
        rng.standard_t(4, rows),
        rng.gamma(3, size=rows),
        rng.normal(size=rows),
    ]
    noise = _standardize(laws[rng.integers(3 if linear else 4)])
    if not count:
        return noise
    weights = rng.choice([-1, 1], count) * rng.uniform(0.5, 1, count)
    terms = np.array(
        [_standardize(x if linear else _SHAPES[rng.integers(len(_SHAPES))](x)) for x in parents]
    )
    signal, level = weights @ terms, rng.uniform(0.4, 0.9)
    if family == "products" and count > 1:
        signal += _standardize(np.tanh(parents[0]) * np.tanh(parents[-1])) * rng.uniform(0.7, 1.4)
    elif family == "network":
        hidden = rng.choice([-1, 1], (8, count)) * rng.uniform(0.3, 1.2, (8, count))
        signal = rng.normal(size=8) @ np.tanh(hidden @ parents + rng.normal(size=(8, 1)))
    elif family == "uneven_noise":
        noise *= np.exp(rng.uniform(-0.7, 0.7, count) @ np.tanh(parents))
    elif family == "tight":
        level = 10 ** rng.uniform(-1.3, -0.3)
    value = _standardize(_standardize(signal) + level * noise)
    if family == "post_nonlinear":
        return [np.exp(value / 2), np.tanh(value / 2), np.sinh(np.clip(value, -5, 5) / 1.5)][
            rng.integers(3)
        ]
    if family == "zero_inflated" and rng.random() < 0.4:
        return np.maximum(value, np.quantile(value, rng.uniform(0.1, 0.4)))
    return value


def independent_columns(variables: int = 26, rows: int = 6700, seed: int = 0) -> pd.DataFrame:
    """Unrelated columns: normal, skewed, heavy-tailed, zero-inflated, censored and counted."""
    rng = np.random.default_rng(seed)
    laws = (
        lambda: rng.normal(size=rows),
        lambda: 10 ** rng.normal(9, 0.8, rows),
        lambda: rng.standard_t(2, rows),
        lambda: rng.lognormal(size=rows) * (rng.random(rows) < rng.uniform(0.2, 0.9)),
        lambda: np.minimum(rng.exponential(6, rows), 13.8),
        lambda: rng.poisson(3, rows).astype(float),
    )
    return pd.DataFrame({f"v{i}": laws[i % len(laws)]() for i in range(variables)})
