"""Arithmetic on columns. An expression is parsed and walked, never handed to `eval`."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from causal_core.errors import InputError, unknown_name

MAX_CHARACTERS = 2000
MAX_DEPTH = 100

#: Each function's name in NumPy, and its number of arguments.
FUNCTIONS = {
    **{name: (name, 1) for name in ("abs", "sqrt", "exp", "log10", "sin", "cos", "tan", "tanh")},
    "ln": ("log", 1),
    "asinh": ("arcsinh", 1),
    "min": ("minimum", 2),
    "max": ("maximum", 2),
    "hypot": ("hypot", 2),
    "clip": ("clip", 3),
    "where": ("where", 3),
}
_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Mod: "mod",
    ast.Pow: "power",
    ast.USub: "negative",
    ast.UAdd: "positive",
}
_COMPARISONS = {
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
}
_MENDS = {
    ast.BitXor: "write a power as **",
    ast.BitAnd: "write 'and' for &",
    ast.BitOr: "write 'or' for |",
    ast.Invert: "write 'not' for ~",
}
_LOGIC = {ast.And: "and", ast.Or: "or", ast.Not: "not"}
_QUOTING_HINT = "put a column name that is not a plain word in `backticks`"
# Words are taken out too: Python would refuse `lambda`, and turn a micro sign into a Greek mu.
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]+)`|(?<![\w.])(?!(?:and|or|not)\b)(?P<word>[^\W\d]\w*)"""
)


@dataclass(frozen=True)
class Expression:
    """A constant (`operation` is "number" or "text"), a "column", or an operation on others."""

    operation: str
    value: float | str | None = None
    operands: tuple[Expression, ...] = ()

    @property
    def columns(self) -> set[str]:
        if self.operation == "column":
            return {str(self.value)}
        return set().union(*(operand.columns for operand in self.operands))

    @property
    def depth(self) -> int:
        return 1 + max([operand.depth for operand in self.operands], default=0)

    def evaluate(self, numbers: Callable[[str], Any], text: Callable[[str], Any]) -> Any:
        """Compute from columns got by name. A condition is 1, 0, or NaN where it is unknown."""
        import numpy as np

        if self.operation in ("number", "column"):
            return (
                np.float64(self.value) if self.operation == "number" else numbers(str(self.value))
            )
        if self.operation == "is":
            column, word = self.operands
            matches = text(str(column.value)) == word.value
            return matches.to_numpy(dtype=float, na_value=np.nan)
        values = [operand.evaluate(numbers, text) for operand in self.operands]
        if self.operation == "not":
            return 1 - np.sign(np.abs(values[0]))
        if self.operation in ("and", "or"):
            decisive = float(self.operation == "or")
            truths = [np.sign(np.abs(value)) for value in values]
            decided = reduce(np.logical_or, [truth == decisive for truth in truths])
            return np.where(decided, decisive, reduce(np.minimum, truths))
        with np.errstate(all="ignore"):
            result = getattr(np, self.operation)(*values)
        if self.operation == "where":
            return np.where(np.isnan(values[0]), np.nan, result)
        if self.operation in _COMPARISONS.values():
            return np.where(np.isnan(values[0]) | np.isnan(values[1]), np.nan, result)
        return result


def parse(source: str, *, condition: bool = False) -> Expression:
    """Parse arithmetic or, with `condition`, a comparison. Anything else is refused."""
    if len(source) > MAX_CHARACTERS:
        raise InputError(
            f"an expression of {len(source)} characters exceeds the limit of {MAX_CHARACTERS}; "
            "split it into derived columns"
        )
    names: dict[str, str] = {}

    def stand_in(token: re.Match[str]) -> str:
        if not token.lastgroup:
            return token[0]
        if token["word"] == "pi":
            return f" {math.pi!r} "
        names[placeholder := f"name{len(names)}"] = token[token.lastgroup]
        return f" {placeholder} "

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(
                " ".join(_TOKEN.sub(stand_in, source).splitlines()).strip(), mode="eval"
            )
        expression = _convert(tree.body, names, MAX_DEPTH)
    except InputError as error:
        raise InputError(f"in {source!r}: {error}") from None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(
            f"{source!r} is not an expression; check its brackets, compare with ==, "
            f"and {_QUOTING_HINT}"
        ) from None
    if condition and expression.operation not in (*_COMPARISONS.values(), *_LOGIC.values(), "is"):
        raise InputError(f"{source!r} is not a condition; compare it with something, as in x > 0")
    return expression


def quoted_name(name: str) -> str:
    """A column's name as it is written in an expression."""
    plain = re.fullmatch(r"[^\W\d]\w*", name) and name not in ("and", "or", "not", "pi")
    return name if plain else f"`{name}`"


def _convert(node: ast.expr, names: dict[str, str], depth: int) -> Expression:
    if depth == 0:
        raise InputError(f"more than {MAX_DEPTH} operations are nested; use derived columns")

    def apply(operation: str, *operands: ast.expr) -> Expression:
        return Expression(operation, None, tuple([_convert(o, names, depth - 1) for o in operands]))

    def compare(operator: ast.cmpop, left: ast.expr, right: ast.expr) -> Expression:
        match left, operator, right:
            case ast.Name(name), ast.Eq() | ast.NotEq(), ast.Constant(str(word)):
                operands = Expression("column", names[name]), Expression("text", word)
                same = Expression("is", None, operands)
                return same if isinstance(operator, ast.Eq) else Expression("not", None, (same,))
        return apply(_COMPARISONS[type(operator)], left, right)

    match node:
        case ast.Constant(int(number) | float(number)):
            return Expression("number", float(number))
        case ast.Name(name) if name in names:
            return Expression("column", names[name])
        case ast.Subscript(ast.Name(name), ast.Constant(int(index))):
            return Expression("column", f"{names[name]}[{index}]")
        case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) if type(operator) in _MENDS:
            raise InputError(_MENDS[type(operator)])
        case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
            return apply(_ARITHMETIC[type(operator)], left, right)
        case ast.UnaryOp(operator, operand):
            return apply((_ARITHMETIC | _LOGIC)[type(operator)], operand)
        case ast.BoolOp(operator, operands):
            return apply(_LOGIC[type(operator)], *operands)
        case ast.Compare(left, operators, rights) if set(map(type, operators)) <= set(_COMPARISONS):
            links = tuple(map(compare, operators, [left, *rights], rights))
            return links[0] if len(links) == 1 else Expression("and", None, links)
        case ast.Call(ast.Name(name), arguments, []) if name in names:
            if names[name] == "log":
                raise InputError(f"write log10 or ln for log, or {_QUOTING_HINT}")
            if names[name] not in FUNCTIONS:
                raise unknown_name("function", names[name], FUNCTIONS)
            operation, count = FUNCTIONS[names[name]]
            if len(arguments) != count:
                raise InputError(f"{names[name]} takes {count} argument(s), not {len(arguments)}")
            return apply(operation, *arguments)
    raise InputError(f"only arithmetic and comparisons are allowed; {_QUOTING_HINT}")
