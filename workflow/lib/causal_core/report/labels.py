"""How a variable is named in prose, in a figure and in LaTeX. A user's text always stays text."""

import re
import textwrap
from dataclasses import dataclass

from pylatexenc.latexencode import unicode_to_latex

_LINE_CHARACTERS = 20
_MOST_CHARACTERS = 90
_LATEX_REPAIRS = {
    "|": r"\textbar{}",  # a bare bar prints as a dash
    "--": "-{}-",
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


def breakable_latex(text: str) -> str:
    """As `latex_text`, with places to break a long name, which TeX would not find by itself."""
    pieces = re.findall(r"[^_ ]{1,12}[_ ]*|[_ ]+", text) if len(text) > _LINE_CHARACTERS else [text]
    return r"\allowbreak{}".join(map(latex_text, pieces))


def shorten(text: str, most: int) -> str:
    """`text` on one line, without its middle if it has more than `most` characters."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 + 1 :]}"


def wrap_name(text: str) -> list[str]:
    """Short lines, broken after underscores where possible."""
    text, width = shorten(text, _MOST_CHARACTERS), _LINE_CHARACTERS
    lines = [""]
    for word in re.split(r"(?<=[_ ])", text):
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

    def in_figure(self) -> str:
        """The symbol, or else the words on a few short lines."""
        if self.symbol:
            return f"${self.symbol}$"
        return "\n".join(map(figure_text, wrap_name(self.words)))

    def on_one_line(self, most: int) -> str:
        """For a figure: the symbol, or else the words cut to `most` characters."""
        return f"${self.symbol}$" if self.symbol else figure_text(shorten(self.words, most))

    def in_latex(self) -> str:
        return f"${self.symbol}$" if self.symbol else breakable_latex(self.words)
