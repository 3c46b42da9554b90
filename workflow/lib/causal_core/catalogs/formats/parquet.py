"""Parquet files, by column and in batches."""

import math
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from causal_core.catalogs.formats.request import (
    Request,
    astropy_units,
    chunk_rows,
    flat_names,
    open_binary,
)


def read_parquet(path: Path, request: Request) -> Iterator[pa.Table]:
    with (
        open_binary(path) as stream,
        pq.ParquetFile(stream, pre_buffer=False, buffer_size=2**20) as file,
    ):
        schema = file.schema_arrow
        fields = [field for field in schema if not field.name.startswith("__index_level_")]
        shapes = {field.name: _cell_shape(file, field) for field in fields}
        chosen = request.select(((f.name, shapes[f.name]) for f in fields), file.metadata.num_rows)
        units = astropy_units((schema.metadata or {}).get(b"table_meta_yaml"))
        for name, elements in chosen.items():
            unit = units.get(name) or (schema.field(name).metadata or {}).get(b"unit")
            request.note_unit(name, elements, unit)
        rows = chunk_rows(8 * sum(math.prod(shapes[name]) for name in chosen))
        for batch in file.iter_batches(rows, columns=list(chosen), use_threads=False):
            columns: dict[str, pa.Array] = {}
            for name, elements in chosen.items():
                cells = batch[name]
                flat = [cells] if elements is None else [_element(cells, i) for i in elements]
                columns.update(zip(flat_names(name, elements), map(_plain, flat), strict=True))
            yield pa.table(columns)


def _cell_shape(file: pq.ParquetFile, field: pa.Field) -> tuple[int, ...]:
    if pa.types.is_fixed_size_list(field.type):
        return (field.type.list_size,)
    if pa.types.is_list(field.type) or pa.types.is_large_list(field.type):
        for batch in file.iter_batches(1000, columns=[field.name], use_threads=False):
            return (pc.max(pc.list_value_length(batch[0])).as_py() or 0,)
    return ()


def _element(cells: pa.Array, index: int) -> pa.Array:
    """One element of each list; null where the list is too short."""
    long_enough = pc.greater(pc.list_value_length(cells), index)
    return pc.list_element(pc.if_else(long_enough, cells, pa.scalar(None, cells.type)), index)


def _plain(cells: pa.Array) -> pa.Array:
    if "binary" in str(cells.type):
        return pa.array(
            [cell and cell.decode(errors="replace") for cell in cells.to_pylist()], pa.string()
        )
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        return cells.cast(pa.float64())
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
