"""How a variable is named in prose, in a figure and in LaTeX. A user's text always stays text."""

import re
import textwrap
from dataclasses import dataclass

from pylatexenc.latexencode import unicode_to_latex

_LINE_CHARACTERS = 18
_MOST_LINES = 3
_LATEX_REPAIRS = {
    "|": r"\textbar{}",  # a bare bar prints as a dash
    "--": "-{}-",
    r"\_": r"\_\allowbreak{}",
    r"\ensuremath{\odot}": r"\ensuremath{_\odot}",
}
_SOLAR = re.compile(r"\b([MZLR])_?sun\b")


def printable(text: str) -> str:
    """`text` with a space for each control character, which XML and TeX refuse."""
    return "".join(character if character.isprintable() else " " for character in text)


def figure_text(text: str) -> str:
    """`text` as Matplotlib must be given it to draw it literally."""
    return printable(text).replace("$", r"\$")


def latex_text(text: str) -> str:
    """`text` as LaTeX must be given it to print it literally, or as a code point if it cannot."""
    escaped = unicode_to_latex(
        printable(text).replace("\N{SUN}", "\N{CIRCLED DOT OPERATOR}"),
        unknown_char_policy=lambda character: f"U+{ord(character):04X}",
        unknown_char_warning=False,
    )
    for plain, safe in _LATEX_REPAIRS.items():
        escaped = escaped.replace(plain, safe)
    # A row that starts with [ or * would be read as an argument of the row break before it.
    return re.sub(r"^[\[*]", r"{\g<0>}", escaped)


def wrap_name(text: str, width: int = _LINE_CHARACTERS) -> list[str]:
    """A few short lines, broken after underscores where possible. A huge name loses its middle."""
    text, most = printable(text), _MOST_LINES * width
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-most // 2 + 1 :]}"
    lines = [""]
    for word in re.split(r"(?<=[_ /-])", text):
        for piece in textwrap.wrap(word, width, drop_whitespace=False, break_on_hyphens=False):
            if lines[-1] and len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


@dataclass(frozen=True)
class Label:
    """A row of descriptions.csv."""

    name: str
    #: The variable in words; its name where it has no other label.
    words: str
    #: Trusted mathtext without dollar signs, or empty.
    symbol: str
    unit: str
    transform: str
    note: str

    @classmethod
    def of(cls, row: dict[str, str]) -> "Label":
        return cls(
            name=row["name"],
            words=row["label"] or row["name"],
            symbol=row["latex"].strip("$"),
            unit=_SOLAR.sub("\\1\N{SUN}", row["unit"]),
            transform=row["transform"] or "none",
            note=row["note"],
        )

    def in_figure(self, width: int = _LINE_CHARACTERS) -> str:
        """The symbol, or else the words on lines of at most `width` characters."""
        if self.symbol:
            return f"${self.symbol}$"
        return "\n".join(map(figure_text, wrap_name(self.words, width)))

    def in_latex(self) -> str:
        return f"${self.symbol}$" if self.symbol else latex_text(self.words)
