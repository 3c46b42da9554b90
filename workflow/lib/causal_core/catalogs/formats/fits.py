"""FITS tables, a block of rows at a time."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits

from causal_core.catalogs.formats.request import Request, arrow_table, chunk_rows, open_binary
from causal_core.errors import InputError

_FITS_BLOCK = 2880


def read_fits(path: Path, request: Request) -> Iterator[pa.Table]:
    """Rows are read, not mapped: mapped pages would count against a job's memory."""
    with (
        warnings.catch_warnings(action="ignore"),
        open_binary(path) as stream,
        fits.open(stream, memmap=False) as hdus,
    ):
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        hdu = tables[request.choose_table([t.name or str(i + 1) for i, t in enumerate(tables)])]
        header, columns, offset = hdu.header.copy(), hdu.columns, hdu.fileinfo()["datLoc"]
    rows, row_bytes = header["NAXIS2"], header["NAXIS1"]

    def block(data: bytes) -> fits.FITS_rec:
        header["NAXIS2"], header["PCOUNT"] = len(data) // row_bytes, 0
        padded = data.ljust(math.ceil(len(data) / _FITS_BLOCK) * _FITS_BLOCK, b"\0")
        with warnings.catch_warnings(action="ignore"):
            return type(hdu).fromstring(header.tostring().encode() + padded, uint=True).data

    shapes = []
    for column in columns:
        if getattr(column.format, "p_format", None):
            request.skip(column.name, "an array of varying length")
        else:
            bits = column.format.format == "X"
            shapes.append(
                (column.name, (column.format.repeat,) if bits else columns.dtype[column.name].shape)
            )
    chosen = request.select(shapes, rows)
    for name, elements in chosen.items():
        request.note_unit(name, elements, columns[name].unit)

    step = chunk_rows(row_bytes)
    with open_binary(path) as stream:
        stream.seek(offset)
        for start in range(0, rows, step):
            size = min(step, rows - start) * row_bytes
            if len(data := stream.read(size)) < size:
                raise InputError(
                    f"it ends in row {start + len(data) // row_bytes + 1} of {rows}; "
                    "the file is truncated, so download it again"
                )
            yield arrow_table(chosen, partial(_column, block(data)))


def _column(rows: fits.FITS_rec, name: str) -> np.ndarray:
    cells, column, stored = rows[name], rows.columns[name], rows.view(np.ndarray)[name]
    if stored.dtype.kind == "S" and cells.dtype.kind in "fi":
        # A number in an ASCII table is undefined where it is blank or holds the null text.
        return np.ma.masked_where(
            np.isin(np.char.strip(stored), [b"", str(column.null).strip().encode()]), cells
        )
    if column.format.format == "L":
        return np.ma.masked_where(stored == 0, cells)
    if isinstance(column.null, int) and stored.dtype.kind in "iu":
        # The standard compares TNULL before scaling; Astropy writes an unsigned column's after it.
        null = (stored == column.null) | (cells.dtype.kind == "u") & (cells == column.null)
        return np.ma.masked_where(null, cells)
    return cells
