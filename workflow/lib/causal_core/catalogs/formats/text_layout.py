"""Where a text table's header and rows are. Its dialect is CleverCSV's to tell."""

import csv
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import clevercsv

from causal_core.catalogs.formats.request import check_size, numbered_names
from causal_core.catalogs.formats.text_numbers import is_blank, is_number
from causal_core.errors import InputError

#: A comment, though not a spreadsheet's #N/A; or a blank row, or a rule of dashes.
NOT_A_ROW = re.compile(
    r"\s*#(?!N/A|DIV/0!|NUM!|VALUE!|REF!|NAME\?)|[\s,;|\"]*$|(?=[-=+\s,;|]*$).*(?:-{4}|={3})"
)
_DELIMITERS = (",", ";", "\t", "|", " ")
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "whitespace": " ", "space": " "}
_DIALECT_CHARACTERS = 10_000


@dataclass(frozen=True)
class TextLayout:
    #: A space stands for any run of whitespace.
    delimiter: str
    quote: str
    names: list[str]
    units: list[str]
    #: The position, among the file's lines, from which the rows start.
    start: int
    #: The header's own line, which recurs in files that were concatenated.
    header: str
    #: The cells of the first rows.
    sample: list[list[str]]


def find_layout(head: list[str], settings: Mapping[str, Any]) -> TextLayout:
    """Work out the layout from a file's first lines and the user's settings."""
    header_line = settings.get("header_line")
    if header_line and header_line > len(head):
        raise InputError(f"reader.header_line is {header_line}, past the end of the file")
    first = header_line or 0
    lines = {i: line for i, line in enumerate(head) if i >= first and not NOT_A_ROW.match(line)}
    if not lines:
        raise InputError("the table has no rows")
    delimiter, quote = _dialect(list(lines.values()), settings)

    def split(line: str, delimiter: str = delimiter) -> list[str]:
        line = " ".join(line.split()) if delimiter == " " else line
        cells = csv.reader([line], delimiter=delimiter, quotechar=quote, skipinitialspace=True)
        return [cell.strip() for cell in next(cells, [])]

    cells = {i: split(line) for i, line in lines.items()}
    widths = Counter(map(len, reversed(list(cells.values())[-len(cells) // 2 :])))
    check_size(0, width := widths.most_common(1)[0][0])
    start = _first_row(cells, width)
    sample = [row for i, row in cells.items() if i >= start and len(row) == width]

    def names_in(index: int) -> list[str] | None:
        text = head[index].lstrip(" ").lstrip("#")
        spaced = _fit(split(text, " "), sample) if index not in lines else None
        return _fit(split(text), sample) or spaced

    above = {i: names for i in range(start) if (names := names_in(i))}
    listed = numbered_names(head[:start])
    if header_line is None and min(lines) == start and len(listed) == width:
        return TextLayout(delimiter, quote, listed, [], start, "", sample)
    if header_line is None:
        header = _choose_header(head, above, lines, start, sample[0])
    else:
        header = header_line - 1 if header_line else None
        if header is not None and header not in above:
            raise InputError(
                f"line {header_line} does not hold {width} names, one for each field of line "
                f"{start + 1}; correct it, reader.header_line or reader.delimiter"
            )
    if header is None:
        start = min(i for i, row in cells.items() if len(row) == width)
        return TextLayout(
            delimiter, quote, [f"col{i + 1}" for i in range(width)], [], start, "", sample
        )

    # Between the header and the first row only a line of units is passed over.
    beneath = above.get(header + 1) or cells.get(header + 1, [])
    units = beneath if header + 1 < start and len(beneath) == width and _is_units(beneath) else []
    start = header + 1 + bool(units)
    names = [name or f"Unnamed: {i}" for i, name in enumerate(above[header])]
    return TextLayout(
        delimiter, quote, names, [unit.strip("[]()") for unit in units], start, head[header], sample
    )


def _dialect(lines: list[str], settings: Mapping[str, Any]) -> tuple[str, str]:
    if given := settings.get("delimiter"):
        if len(delimiter := _NAMED_DELIMITERS.get(given, given)) != 1 or not delimiter.isascii():
            raise InputError(
                f"reader.delimiter: give one character, tab or whitespace, not {given!r}"
            )
        return delimiter, '"'
    # The last lines at hand are the surest to be rows and not a title.
    count = max(2, min(_DIALECT_CHARACTERS // len(lines[-1]), len(lines) // 2))
    rows = [re.sub(" +", " ", line.strip(" \n"))[:_DIALECT_CHARACTERS] for line in lines[-count:]]
    dialect = clevercsv.Detector().detect("\n".join(rows), delimiters=_DELIMITERS)
    if dialect is None:
        raise InputError("what separates its columns is unclear; set reader.delimiter")
    return dialect.delimiter or ";", dialect.quotechar or '"'


def _first_row(cells: dict[int, list[str]], width: int) -> int:
    """The first line that has numbers where the rows have them."""
    full = {i: row for i, row in cells.items() if len(row) == width}
    later = list(full.values())[-len(full) // 2 :][-20:]
    numeric = [j for j in range(width) if any(is_number(row[j]) for row in later)]
    under_names = False
    for index, row in full.items():
        numbers = sum(is_number(row[j]) for j in numeric)
        words = sum(not is_number(row[j]) and not is_blank(row[j]) for j in numeric)
        # A header may name some columns by number, such as a wavelength.
        if (numbers and under_names) or (not words and (numbers or under_names) and numeric):
            return index
        under_names |= words > len(numeric) / 2
    if len(full) < 2:
        raise InputError(
            "the table has no rows of numbers; check reader.delimiter and reader.format"
        )
    return list(full)[1]


def _fit(names: list[str], rows: list[list[str]]) -> list[str] | None:
    """One name for each field, allowing for a trailing delimiter or an index without a name."""
    width = len(rows[0])
    if len(names) == width + 1 and not names[-1]:
        names = names[:-1]
    elif len(names) == width - 1 and not any(row[-1] for row in rows):
        names = [*names, ""]
    elif len(names) == width - 1 and _numbers_the_rows([row[0] for row in rows]):
        names = ["", *names]
    named = sum(bool(name.strip("-=")) for name in names)
    return names if len(names) == width and named >= max(width / 2, min(width - 1, 2), 1) else None


def _numbers_the_rows(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(c.isdecimal() or not is_number(c) for c in cells)


def _choose_header(
    head: list[str], above: dict[int, list[str]], lines: dict[int, str], start: int, row: list[str]
) -> int | None:
    width = len(row)
    if not any(line.strip() for line in head[:start]):
        counts = [cell for cell in row if cell] == list(map(str, range(width - (not row[0]))))
        if all(is_number(cell) or is_blank(cell) for cell in row) and not counts:
            return None
        raise InputError(
            f"line {start + 1} could be a row or the header; "
            f"set reader.header_line to {start + 1}, or to 0 for none"
        )
    # The header is in the last run of lines above the rows, or else in a comment.
    plain = [i for i in above if i in lines]
    surely_names = plain and not any(map(is_number, above[plain[-1]]))
    candidates = plain if surely_names else list(above)
    gaps = [i for i in range(max(candidates, default=0)) if not head[i].strip()]
    candidates = [i for i in candidates if i > max(gaps, default=-1)]
    candidates = [i for i in candidates if i - 1 not in candidates or not _is_units(above[i])]
    # A title can be made to fit by leaving a column without a name.
    candidates = [i for i in candidates if all(above[i]) or i == candidates[-1]]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise InputError(
            f"lines {candidates[-2] + 1} and {candidates[-1] + 1} could each be the header; "
            "set reader.header_line"
        )
    raise InputError(
        f"line {start + 1} has {width} fields, but no line above it holds {width} names; correct "
        "the header, or set reader.delimiter or reader.header_line (0 for none)"
    )


def _is_units(cells: list[str]) -> bool:
    """Single letters do not count: most are a unit, but they are more often a name."""
    from astropy.units import Unit, UnrecognizedUnit

    def is_unit(cell: str) -> bool:
        if is_blank(cell) or cell.startswith(("[", "(")):
            return True
        parsed = Unit(cell, parse_strict="silent") if 1 < len(cell) < 40 else None
        return parsed is not None and not isinstance(parsed, UnrecognizedUnit)

    return not any(map(is_number, cells)) and sum(map(is_unit, cells)) >= len(cells) / 2
