"""Writing result files whole, and result tables that a spreadsheet cannot execute."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

# A leading quote is escaped too, so that reading undoes writing exactly.
_FORMULA_START = r"^([=+\-@\t\r'])"
_NAME_COLUMNS = ("source", "target", "variable", "method", "name", "equation", "label", "latex")


@contextmanager
def written_whole(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a CSV file; text that would start a spreadsheet formula gets a leading quote."""
    with written_whole(path) as scratch:
        table.replace(_FORMULA_START, r"'\1", regex=True).to_csv(
            scratch, index=False, float_format="%.6g", lineterminator="\n"
        )


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a file from `write_table`. Variables named `NA` or `1` stay text."""
    table = pd.read_csv(
        path, dtype=dict.fromkeys(_NAME_COLUMNS, str), keep_default_na=False, na_values=[""]
    )
    return table.replace(r"^'", "", regex=True)
