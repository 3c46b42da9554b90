"""Delimited text."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from causal_core.catalogs.formats.request import Request


def read_text(path: Path, request: Request) -> Iterator[pa.Table]:
    table = pyarrow.csv.read_csv(path)
    yield table.select(list(request.select((name, ()) for name in table.column_names)))
