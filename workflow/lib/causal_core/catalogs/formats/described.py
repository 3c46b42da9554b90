"""Formats that describe their own columns, read by Astropy: ECSV, VOTable, CDS/MRT and others."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from causal_core.catalogs.formats.request import Request, arrow_table, line_blocks, open_binary
from causal_core.errors import InputError

if TYPE_CHECKING:
    from astropy.table import Table

#: Astropy reads these formats whole, at some ten times their size; ECSV is fed to it in blocks.
MAX_WHOLE_BYTES = 500_000_000


def read_ecsv(path: Path, request: Request) -> Iterator[pa.Table]:
    header: list[str] = []
    for block in line_blocks(path, request):
        rows = iter(block)
        while (not header or header[-1].startswith("#") or header[-1].isspace()) and (
            line := next(rows, "")
        ):
            header.append(line)
        if lines := list(rows):
            yield from _arrow(_read_lines(header + lines, "ecsv"), request)


def read_mrt(path: Path, request: Request) -> Iterator[pa.Table]:
    """A table that begins with its byte-by-byte description, or one with a CDS ReadMe."""
    from astropy.io.ascii import Cds

    reader = Cds(readme=request.settings.get("readme"))
    # A ReadMe describes several tables, and knows each by its file's name.
    reader.data.table_name = path.name.removesuffix(".gz")
    yield from _arrow(reader.read(_all_lines(path, request)), request)


def read_ipac(path: Path, request: Request) -> Iterator[pa.Table]:
    yield from _arrow(_read_lines(_all_lines(path, request), "ipac"), request)


def read_sextractor(path: Path, request: Request) -> Iterator[pa.Table]:
    yield from _arrow(_read_lines(_all_lines(path, request), "sextractor"), request)


def read_votable(path: Path, request: Request) -> Iterator[pa.Table]:
    from astropy.io import votable

    _check_whole(path)
    with open_binary(path) as stream:
        document = stream.read()
    # Astropy would fetch whatever address such a table names.
    if re.search(rb"<(\w+:)?(STREAM|PARQUET)\b[^>]*\bhref\b", document.replace(b"\0", b"")):
        raise InputError("its rows are in another file; give that file, or save the table whole")
    tables = list(votable.parse(io.BytesIO(document), verify="ignore").iter_tables())
    table = tables[request.choose_table([t.name or str(i + 1) for i, t in enumerate(tables)])]
    yield from _arrow(table.to_table(use_names_over_ids=True), request)


def _check_whole(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_WHOLE_BYTES:
        raise InputError(
            f"{size / 1e6:.0f} MB exceeds the limit of {MAX_WHOLE_BYTES / 1e6:.0f} MB for this "
            "format; save the table as FITS or Parquet"
        )


def _all_lines(path: Path, request: Request) -> list[str]:
    _check_whole(path)
    lines = [line for line in chain(*line_blocks(path, request)) if line.strip()]
    if len(lines) < 2:
        raise InputError("the table has no rows")
    # Fields of fixed width would let half a line pass for a row with gaps.
    if not lines[-1].endswith("\n") and len(lines[-1]) < min(
        len(s.rstrip()) for s in lines[-20:-1]
    ):
        raise InputError("its last line breaks off; the file is truncated, so download it again")
    return [line.rstrip("\n") for line in lines]


def _read_lines(lines: list[str], dialect: str) -> Table:
    from astropy.io import ascii

    with warnings.catch_warnings(action="ignore"):
        return ascii.read([line.rstrip("\n") for line in lines], format=dialect, guess=False)


def _arrow(table: Table, request: Request) -> Iterator[pa.Table]:
    from astropy.table import represent_mixins_as_columns

    table = represent_mixins_as_columns(table)
    chosen = request.select(((name, table[name].shape[1:]) for name in table.colnames), len(table))
    for name, elements in chosen.items():
        request.note_unit(name, elements, table[name].unit)
    if len(table):
        yield arrow_table(chosen, table.__getitem__)
