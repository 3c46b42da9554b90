"""Laws in the catalog's own names and units, as text for SymPy and as LaTeX."""

import keyword
import re
from collections.abc import Mapping

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from causal_core.equations.axes import Axis
from causal_core.equations.problem import Problem

# Spellings that both LaTeX's mathematics mode and Matplotlib's mathtext accept.
_ESCAPES = {character: "\\" + character for character in "#$%_{} "} | {
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "&": r"\text{\&}",
}


def as_text(law: sympy.Expr, problem: Problem) -> str:
    """The target as an expression that plain `sympy.sympify` reads."""
    text = _TextPrinter(problem).doprint(_unscaled(law, problem.target))
    # A leading minus sign would make a spreadsheet take the cell for a formula.
    return f"({text})" if text.startswith("-") else text


def as_latex(law: sympy.Expr, problem: Problem, labels: Mapping[str, str]) -> str:
    """The same, without dollar signs. A name with no entry in `labels` is set as text."""
    return _LatexPrinter(problem, labels).doprint(_unscaled(law, problem.target))


def _unscaled(law: sympy.Expr, target: Axis) -> sympy.Expr:
    scaled = law if target.pivot == 1 else target.pivot * law
    return scaled + target.offset if target.offset else scaled


def _digits(number: float) -> tuple[str, int]:
    """A number's digits and its power of ten, which is zero where that reads better."""
    digits, power = f"{number:.11e}".split("e")
    if -3 <= int(power) <= 3:
        return f"{number:.12g}", 0
    return digits.rstrip("0").rstrip("."), int(power)


def _is_plain(name: str) -> bool:
    """Whether SymPy reads the bare name as a variable, as it does not `N`, `E` or `lambda`."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or keyword.iskeyword(name):
        return False
    return isinstance(sympy.sympify(name), sympy.Symbol)


class _TextPrinter(StrPrinter):
    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.axes = dict(zip(problem.symbols, problem.inputs, strict=True))

    def _print_Float(self, number: float) -> str:
        digits, power = _digits(float(number))
        return f"{digits}e{power}" if power else digits

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        axis = self.axes[symbol]
        text = axis.name if _is_plain(axis.name) else f"Symbol({axis.name!r})"
        if axis.offset:
            text = (
                f"({text} {'-' if axis.offset > 0 else '+'} {self._print_Float(abs(axis.offset))})"
            )
        return text if axis.pivot == 1 else f"({text}/{self._print_Float(axis.pivot)})"

    def _print_log10(self, node: sympy.Expr) -> str:
        return f"log({self._print(node.args[0])}, 10)"


class _LatexPrinter(LatexPrinter):
    def __init__(self, problem: Problem, labels: Mapping[str, str]) -> None:
        super().__init__()
        self.axes = dict(zip(problem.symbols, problem.inputs, strict=True))
        self.labels = labels

    def label(self, name: str) -> str:
        escaped = "".join(_ESCAPES.get(each, each) for each in re.sub(r"\s", " ", name))
        return self.labels.get(name) or rf"\mathrm{{{escaped}}}"

    def _print_Float(self, number: float) -> str:
        digits, power = _digits(float(number))
        if not power:
            return digits
        return f"10^{{{power}}}" if digits == "1" else rf"{digits} \times 10^{{{power}}}"

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        axis = self.axes[symbol]
        text = self.label(axis.name)
        if axis.offset:
            text += f" {'-' if axis.offset > 0 else '+'} {self._print_Float(abs(axis.offset))}"
        if axis.pivot != 1:
            text = rf"\frac{{{text}}}{{{self._print_Float(axis.pivot)}}}"
        return rf"\left({text}\right)" if axis.offset or axis.pivot != 1 else f"{{{text}}}"
