"""Laws in the catalog's own names and units, as text for SymPy and as LaTeX.

SymPy's printers would multiply the pivots out and turn negative powers into stacked fractions.
"""

import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy
from sympy import Expr

from causal_core.equations.algebra import Ratio, complexity_of
from causal_core.equations.axes import Axis
from causal_core.equations.problem import Problem

# Spellings that both LaTeX's mathematics mode and Matplotlib's mathtext accept.
_ESCAPES = {character: "\\" + character for character in "$%_{} "} | {
    "#": r"{\#}",
    '"': r'\text{"}',
    "`": r"\text{`}",
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "&": r"\text{\&}",
}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly a piece of text binds


def as_text(law: Expr, problem: Problem) -> str:
    """The target as an expression that plain `sympy.sympify` reads."""
    text = _Printer(
        problem,
        name=lambda name: name if _is_plain(name) else f"Symbol({name!r})",
        scientific=lambda digits, power: f"{digits}e{power}",
        times="*",
        bracket="(%s)",
        fraction="%s/%s",
        power="%s**%s",
        functions={"exp": "exp(%s)", "log10": "log(%s, 10)", "Hinge": "Max(1, %s)"},
        groups_by_layout=False,
    ).target(law)
    # A leading minus sign would make a spreadsheet take the cell for a formula.
    return f"({text})" if text.startswith("-") else text


def as_latex(law: Expr, problem: Problem, labels: Mapping[str, str]) -> str:
    """The same, without dollar signs. A name with no entry in `labels` is set as text."""
    return _Printer(
        problem,
        name=lambda name: f"{{{labels.get(name) or _as_upright_text(name)}}}",
        scientific=lambda digits, power: rf"{digits} \times 10^{{{power}}}".removeprefix(
            r"1 \times "
        ),
        times=r" \, ",
        bracket=r"\left(%s\right)",
        fraction=r"\frac{%s}{%s}",
        power="%s^{%s}",
        functions={
            "exp": r"\exp\left(%s\right)",
            "log10": r"\log_{10}\left(%s\right)",
            "Hinge": r"\max\left(1, %s\right)",
        },
        groups_by_layout=True,
    ).target(law)


def _is_plain(name: str) -> bool:
    """Whether SymPy reads the bare name as a variable, as it does not `N`, `E` or `lambda`."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or keyword.iskeyword(name):
        return False
    return isinstance(sympy.sympify(name), sympy.Symbol)


def _as_upright_text(name: str) -> str:
    escaped = "".join(_ESCAPES.get(each, each) for each in re.sub(r"[\s\x00-\x1f\x7f]", " ", name))
    return rf"\mathrm{{{escaped}}}"


@dataclass(frozen=True)
class _Printer:
    problem: Problem
    name: Callable[[str], str]
    scientific: Callable[[str, int], str]
    times: str
    bracket: str
    fraction: str
    power: str
    functions: Mapping[str, str]
    groups_by_layout: bool  # exponents and numerators need no brackets

    def target(self, law: Expr) -> str:
        axis = self.problem.target
        scaled = law if axis.pivot == 1 else axis.pivot * law
        return self._write(scaled + axis.offset if axis.offset else scaled)

    def _write(self, node: Expr, at_least: int = _SUM) -> str:
        text, binding = self._piece(node)
        return text if binding >= at_least else self.bracket % text

    def _piece(self, node: Expr) -> tuple[str, int]:
        if node.is_Add:
            return self._sum(node), _SUM
        if _is_negative(node):
            return "-" + self._write(-node, _PRODUCT), _SUM
        if node.is_Number:
            plain = node.is_Float or node.is_Integer
            return (self._number(float(node)), _ATOM) if plain else (str(node), _PRODUCT)
        if _is_reciprocal(node) and isinstance(node.base, Ratio):
            axis = self._axis(node.base.args[0])
            knee = self._number(axis.pivot * float(node.base.args[1]))
            return self.fraction % (knee, self.name(axis.name)), _PRODUCT
        if node.is_Mul or _is_reciprocal(node):
            return self._product(node), _PRODUCT
        if node.is_Pow:
            exponent = self._write(node.exp, _SUM if self.groups_by_layout else _ATOM)
            return self.power % (self._write(node.base, _ATOM), exponent), _POWER
        if node.is_Symbol:
            return self._variable(node, 1)
        if isinstance(node, Ratio):
            return self._variable(node.args[0], float(node.args[1]))
        return self.functions[node.func.__name__] % self._write(node.args[0]), _ATOM

    def _sum(self, node: Expr) -> str:
        first, *others = sorted(node.args, key=_reading_order)
        text = self._write(first)
        for term in others:
            sign, size = ("-", -term) if _is_negative(term) else ("+", term)
            text += f" {sign} {self._write(size, _PRODUCT)}"
        return text

    def _product(self, node: Expr) -> str:
        factors = sorted(sympy.Mul.make_args(node), key=_reading_order)
        above = [factor for factor in factors if not _is_reciprocal(factor)]
        if below := [factor.base for factor in factors if _is_reciprocal(factor)]:
            top, bottom = (_SUM, _SUM) if self.groups_by_layout else (_PRODUCT, _POWER)
            numerator = self._write(sympy.Mul(*above), top)
            return self.fraction % (numerator, self._write(sympy.Mul(*below), bottom))
        texts = [self._write(factor, _POWER) for factor in above]
        if self.groups_by_layout:  # two numbers side by side would read as one
            texts[1:] = [re.sub(r"^(?=\d)", r"\\times ", text) for text in texts[1:]]
        return self.times.join(texts)

    def _variable(self, symbol: Expr, knee: float) -> tuple[str, int]:
        axis = self._axis(symbol)
        text, binding = self.name(axis.name), _ATOM
        if axis.offset:
            sign = "-" if axis.offset > 0 else "+"
            text, binding = f"{text} {sign} {self._number(abs(axis.offset))}", _SUM
        if axis.pivot * knee == 1:
            return text, binding
        if axis.offset and not self.groups_by_layout:
            text = self.bracket % text
        return self.fraction % (text, self._number(axis.pivot * knee)), _PRODUCT

    def _axis(self, symbol: Expr) -> Axis:
        return self.problem.inputs[self.problem.symbols.index(symbol)]

    def _number(self, number: float) -> str:
        digits, power = f"{number:.11e}".split("e")
        if -3 <= int(power) <= 3:
            return f"{number:.12g}"
        return self.scientific(digits.rstrip("0").rstrip("."), int(power))


def _is_negative(node: Expr) -> bool:
    return bool(node.as_coeff_Mul()[0] < 0)


def _is_reciprocal(node: Expr) -> bool:
    return bool(node.is_Pow and node.exp == -1)


def _reading_order(node: Expr) -> tuple[bool, int, str]:
    """Numbers, then variables and their powers, then the rest."""
    base = node.base if node.is_Pow else node
    return not node.is_number, complexity_of(base), str(base)
