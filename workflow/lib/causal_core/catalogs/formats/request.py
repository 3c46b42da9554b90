"""What a reader is asked for, and the form in which all readers answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from causal_core.catalogs.scsam.snapshots import Snapshot
from causal_core.errors import InputError, unknown_name

MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
#: A longer vector, such as a spectrum, gives only the elements that are named.
MAX_VECTOR = 16
CHUNK_BYTES = 2**25


@dataclass
class Request:
    """The columns and snapshots to read from one file, and what the reader learnt about it."""

    #: Names that the file lacks are passed over: they may be derived later.
    columns: frozenset[str] = frozenset()
    #: Whether to read the columns that were not named, too.
    others: bool = True
    snapshots: tuple[Snapshot, ...] = (Snapshot(),)
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: Becomes `DataFrame.attrs`: all_columns, units, unread (with reasons), snapshots.
    found: dict[str, Any] = field(default_factory=dict)

    def select(
        self, shapes: Iterable[tuple[str, tuple[int, ...]]], rows: int = 0
    ) -> dict[str, list[int] | None]:
        """Of the file's columns and their cell shapes, those to read, with a vector's elements."""
        shapes = list(shapes)
        check_size(rows, len(shapes))
        chosen: dict[str, list[int] | None] = {}
        names: dict[str, None] = {}
        for name, shape in shapes:
            if name in names:
                raise InputError(f"two columns are named {name!r}; rename one")
            names[name] = None
            if not shape:
                if self.others or name in self.columns:
                    chosen[name] = None
                continue
            width = int(np.prod(shape))
            names[f"{name}[0]"] = None
            whole = width <= MAX_VECTOR and (self.others or name in self.columns)
            elements = [i for i in range(width) if whole or f"{name}[{i}]" in self.columns]
            if elements:
                chosen[name] = elements
            elif self.others:
                self.skip(name, f"a vector of {width} values; name an element, as in {name}[0]")
        self.found["all_columns"] = list(names)
        if not chosen and self.columns:
            raise unknown_name("column", min(self.columns), names)
        return chosen

    def skip(self, name: str, reason: str) -> None:
        self.found.setdefault("unread", {})[name] = reason

    def note_unit(self, name: str, elements: list[int] | None, unit: object) -> None:
        if unit and (text := unit.decode() if isinstance(unit, bytes) else str(unit)).strip("- "):
            self.found.setdefault("units", {}).update(
                dict.fromkeys(flat_names(name, elements), text)
            )


def check_size(rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{rows:,} rows exceed the limit of {MAX_ROWS:,}; use a part of them")
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{columns:,} columns exceed the limit of {MAX_COLUMNS:,}; is it transposed?"
        )


def flat_names(name: str, elements: list[int] | None) -> list[str]:
    return [name] if elements is None else [f"{name}[{i}]" for i in elements]


def arrow_columns(name: str, elements: list[int] | None, cells: np.ndarray) -> dict[str, pa.Array]:
    """Turn a NumPy column of any byte order, masked or not, into flat Arrow columns."""
    if elements is None:
        return {name: _arrow(cells)}
    cells = cells.reshape(len(cells), int(np.prod(cells.shape[1:])))
    return {
        flat: _arrow(cells[:, i])
        for flat, i in zip(flat_names(name, elements), elements, strict=True)
    }


def _arrow(cells: np.ndarray) -> pa.Array:
    mask, values = np.ma.getmaskarray(cells), np.asarray(np.ma.getdata(cells))
    if values.dtype.kind in "fiub":
        kind = np.float64 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
        return pa.array(values.astype(kind), mask=mask if mask.any() else None)
    words = [
        (v.decode(errors="replace") if isinstance(v, bytes) else str(v)).strip() for v in values
    ]
    return pa.array([word or None for word in words], pa.string(), mask=mask)


def stack(tables: Sequence[pa.Table]) -> pa.Table:
    """Concatenate tables by column name, widening whole numbers to floats and numbers to text."""
    fields = []
    for name in tables[0].column_names:
        kinds = {table[name].type for table in tables} - {pa.null()} or {pa.float64()}
        numeric = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds)
        wider = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.float64()
        fields.append((name, kinds.pop() if len(kinds) == 1 else wider if numeric else pa.string()))
    schema = pa.schema(fields)
    return pa.concat_tables(table.select(schema.names).cast(schema, safe=False) for table in tables)
