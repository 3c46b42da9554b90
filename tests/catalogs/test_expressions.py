"""Expressions compute what NumPy does, and nothing but arithmetic."""

import numpy as np
import pandas as pd
import pytest
from causal_core import InputError
from causal_core.catalogs.expressions import parse

X, Y = np.random.default_rng(0).uniform(0.1, 3, (2, 50))


def evaluate(text, **columns):
    columns = {"x": X, "y": Y} | columns
    return parse(text).evaluate(
        columns.__getitem__, lambda name: pd.Series(columns[name], dtype="string")
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x ** 2 + 3 * y / 1e-2 - 1.E3", -(X**2) + 3 * Y / 1e-2 - 1e3),
        ("log10(x) + ln(y) + sqrt(abs(-x))", np.log10(X) + np.log(Y) + np.sqrt(X)),
        ("max(x, 1) * min(y, 2) % pi", np.maximum(X, 1) * np.minimum(Y, 2) % np.pi),
        ("where(x > y, clip(x, 1, 2), 0)", np.where(X > Y, X.clip(1, 2), 0)),
        ("1 < x <= 2", (X > 1) & (X <= 2)),
        ("not (x < 1 and y < 1) or x == y", (X >= 1) | (Y >= 1)),
        (" x +\n y", X + Y),
        ("9 ** 9 ** 9 ** 9", np.inf),
    ],
)
def test_arithmetic(text, expected):
    np.testing.assert_array_equal(evaluate(text), expected)


@pytest.mark.parametrize(
    "name", ["log(M*/Msun)", "f_%", "it's", "a b", "=1+1", "pi", "and", "x[0]"]
)
def test_any_name_in_backticks(name):
    np.testing.assert_array_equal(evaluate(f"2*`{name}`", **{name: Y}), 2 * Y)


@pytest.mark.parametrize(
    "name", ["lambda", "None", "exec", "\N{MICRO SIGN}", "Σ_e", "max", "order", "name0"]
)
def test_any_word_without_them(name):
    np.testing.assert_array_equal(evaluate(f"x+{name}", **{name: Y}), X + Y)


def test_a_missing_value_makes_a_condition_unknown():
    gaps = {"a": np.array([np.nan, np.nan, 1]), "b": np.array([1, 0, 0]), "kind": ["E", None, "S"]}
    np.testing.assert_array_equal(evaluate("not a > 0", **gaps), [np.nan, np.nan, 0])
    np.testing.assert_array_equal(evaluate("a > 0 or b > 0", **gaps), [1, np.nan, 1])
    np.testing.assert_array_equal(evaluate("a > 0 and b > 0", **gaps), [np.nan, 0, 0])
    np.testing.assert_array_equal(evaluate("kind != 'E'", **gaps), [0, np.nan, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open('notes.txt')", "unknown function 'open'"),
        ("x.mean()", "backticks"),
        ("x.real", "backticks"),
        ("[v for v in x]", "backticks"),
        ("'a' * 10", "only arithmetic"),
        ("x[1:]", "only arithmetic"),
        ("f'{x}'", "backticks"),
        ("(y := 1)", "only arithmetic"),
        ("x = 1", "compare with =="),
        ("x ^ 2", r"write a power as \*\*"),
        ("(x > 1) & (y > 1)", "write 'and'"),
        ("log(x)", "log10 or ln"),
        ("max(x)", "takes 2"),
        ("", "not an expression"),
        ("x + " * 600 + "x", "limit of 2000"),
        ("-" * 1500 + "x", "nested|not an expression"),
        ("(" * 900 + "x" + ")" * 900, "not an expression"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_cut_must_be_a_condition():
    with pytest.raises(InputError, match="not a condition"):
        parse("x + 1", condition=True)
