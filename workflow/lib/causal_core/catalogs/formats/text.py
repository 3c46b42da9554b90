"""Delimited or whitespace text, gzipped or not, in blocks of lines."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from causal_core.catalogs.formats import described
from causal_core.catalogs.formats.request import Request, check_size, line_blocks, stack
from causal_core.catalogs.formats.text_layout import NOT_A_ROW, TextLayout, find_layout
from causal_core.catalogs.formats.text_numbers import decimal_mark, typed
from causal_core.errors import InputError

_HEAD_ROWS = 200
_SUMMARY = re.compile(r'(?i)[\s,;"]*(grand )?(totals?|sum|mean|average|median):?"?[\s,;|]')
#: Formats that declare themselves, and are often named .txt, .cat or .csv.
_SIGNATURES = {
    r"\A# %ECSV": described.read_ecsv,
    r"(?i)^Byte-by-byte Description": described.read_mrt,
    r"\A#\s+1 [A-Z_]+.*\n#\s+\d+ [A-Z_]+": described.read_sextractor,
    r"\A(\\.*\n)*\|.*\|\n\|\s*(double|int|long|char|float|real|[dilcfr])\s*\|": described.read_ipac,
}


def read_text(path: Path, request: Request) -> Iterator[pa.Table]:
    blocks = line_blocks(path, request)
    head: list[str] = []
    for block in blocks:
        head += block
        if sum(not NOT_A_ROW.match(line) for line in head[-_HEAD_ROWS:]) > 2:
            break
    for signature, read in _SIGNATURES.items():
        if "format" not in request.settings and re.search(signature, "".join(head[:2000]), re.M):
            yield from read(path, request)
            return
    rows_at = (i for i, line in enumerate(head) if not NOT_A_ROW.match(line))
    reach = max(
        [*islice(rows_at, _HEAD_ROWS + request.settings.get("header_line", 0)), len(head[:1])]
    )
    try:
        layout = find_layout(head[: reach + 1], request.settings)
    except csv.Error as error:
        raise ValueError(error) from None
    chosen = list(request.select((name, ()) for name in layout.names))
    for name, unit in zip(layout.names, layout.units, strict=False):
        request.note_unit(name, None, unit)
    decimal = request.settings.get("decimal") or decimal_mark(chain(*layout.sample))

    # A column's type is known only at the end, so the chosen columns are held until then.
    tables, line = [], layout.start + 1
    for block in chain([head[layout.start :]], blocks):
        cells = _parse(block, line, layout, chosen)
        tables.append(
            pa.table({name: typed(cells[name].combine_chunks(), decimal) for name in chosen})
        )
        check_size(line := line + len(block))
        if sum(map(len, tables)) >= request.enough_rows:
            break
    yield stack(tables)


def _parse(lines: list[str], first_line: int, layout: TextLayout, names: list[str]) -> pa.Table:
    numbered = {
        number: line
        for number, line in enumerate(lines, first_line)
        if line != layout.header and not NOT_A_ROW.match(line)
    }
    for number, line in list(numbered.items())[-3:]:
        if _SUMMARY.match(line):
            raise InputError(f"line {number} sums up the other rows; delete it, or begin it with #")
    if layout.delimiter == " ":
        numbered = {number: " ".join(line.split()) + "\n" for number, line in numbered.items()}
    text = "".join(numbered.values())
    if layout.delimiter != " ":
        text = text.replace(f"{layout.delimiter} {layout.quote}", layout.delimiter + layout.quote)
    refused = []

    def refuse(row: pyarrow.csv.InvalidRow) -> str:
        refused.append(row)
        return "error"

    try:
        return pyarrow.csv.read_csv(
            io.BytesIO(data := text.encode() + b"\n"),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=layout.names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                quote_char=layout.quote,
                newlines_in_values=True,
                invalid_row_handler=refuse,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
    except pa.ArrowInvalid:
        if not refused:
            raise
    row = refused[0]
    opening = row.text.partition("\n")[0]
    number = next((n for n, line in numbered.items() if line.rstrip("\n") == opening), first_line)
    raise InputError(
        f"line {number} has {row.actual_columns} fields, not {row.expected_columns} "
        f"({opening[:40]!r}); correct it, begin it with #, or set reader.delimiter"
    )
