"""Read some snapshots' lines from a large SC-SAM text file, without parsing the others.

A first pass counts every line's fields, which exposes a truncated or damaged file, and notes
where each redshift lies. A second pass parses only the lines that are wanted.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import pyarrow as pa
import pyarrow.csv

from causal_core.arrays import Integers
from causal_core.errors import InputError

BLOCK_BYTES = 2**22
_MAX_SNAPSHOTS = 2000
_SPACE, _COMMENT, _NEWLINE = b" #\n"


@dataclass(frozen=True)
class _Block:
    """Whole lines of a file, and the redshift that each spelling in them stands for."""

    offset: int
    size: int
    first_line: int
    redshifts: dict[int, float]


class SnapshotFile:
    """A space-separated file whose `columns` include "redshift"."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path, self.columns = path, list(columns)
        #: The fields of one line at each redshift.
        self.examples: dict[float, list[bytes]] = {}
        self._blocks: list[_Block] = []
        self._buffer = np.empty(BLOCK_BYTES, dtype=np.uint8)
        self._survey()

    def read(self, redshifts: Collection[float], names: Collection[str]) -> Iterator[pa.Table]:
        """Yield the named columns of the lines at `redshifts`, in the file's order."""
        for block in self._blocks:
            if not (wanted := [key for key, z in block.redshifts.items() if z in redshifts]):
                continue
            text = self._load(block.offset)[: block.size]
            bounds, _, keys = self._split(text)
            lines = np.flatnonzero(np.isin(keys, wanted))
            squeezed = _squeeze(text, bounds, lines)
            try:
                yield self._parse(squeezed, names)
            except pa.ArrowInvalid as error:
                # Arrow counts the rows that it was given; say which line of the file that is.
                row = re.search(r"Row #(\d+)", str(error))
                line = block.first_line + lines[int(row[1]) - 1 if row else 0]
                value = str(error).rpartition("invalid value ")[2]
                raise self._damaged(line, f"holds {value} in place of a number") from None

    def _survey(self) -> None:
        offset, line = 0, 1
        position = self.columns.index("redshift")
        known: dict[int, float] = {}
        while len(text := self._load(offset)):
            bounds, counts, keys = self._split(text)
            if not len(counts):
                raise self._damaged(line, "breaks off without a line end")
            if len(odd := np.flatnonzero((counts != len(self.columns)) & (counts > 0))):
                cause = f"has {counts[odd[0]]} fields, not {len(self.columns)}"
                raise self._damaged(line + odd[0], cause)
            distinct, firsts = np.unique(keys, return_index=True)
            present = {key: i for key, i in zip(distinct.tolist(), firsts, strict=True) if key}
            for key in present.keys() - known.keys():
                first = present[key]
                fields = text[bounds[first] : bounds[first + 1]].tobytes().split()
                known[key] = self._redshift(fields[position : position + 1], line + first)
                self.examples.setdefault(known[key], fields)
            if len(known) > _MAX_SNAPSHOTS:
                raise InputError(
                    f"{self.path}: over {_MAX_SNAPSHOTS} different redshifts; "
                    "a light cone has no snapshots, so rename it to read it as a plain table"
                )
            size = int(bounds[-1])
            self._blocks.append(_Block(offset, size, line, {key: known[key] for key in present}))
            offset, line = offset + size, line + len(counts)
        if not known:
            raise InputError(f"{self.path}: the file has no rows; download it again")

    def _redshift(self, field: list[bytes], line: int) -> float:
        with suppress(ValueError):
            if math.isfinite(redshift := float(b"".join(field))):
                return redshift
        raise self._damaged(line, "has no number for its redshift")

    def _load(self, offset: int) -> np.ndarray:
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            return self._buffer[: file.readinto(self._buffer.data)]

    def _split(self, text: np.ndarray) -> tuple[Integers, Integers, Integers]:
        bounds = np.concatenate([[0], np.flatnonzero(text == _NEWLINE) + 1])
        counts, keys = np.zeros((2, len(bounds) - 1), dtype=np.int64)
        _inspect(text, bounds, self.columns.index("redshift"), counts, keys)
        return bounds, counts, keys

    def _parse(self, text: np.ndarray, names: Collection[str]) -> pa.Table:
        types = {name: pa.int64() if name == "halo_index" else pa.float64() for name in names}
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=BLOCK_BYTES + 1, column_names=self.columns
            ),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=[]
            ),
        )

    def _damaged(self, line: int, cause: str) -> InputError:
        return InputError(
            f"{self.path}: line {line} {cause}; it is truncated or damaged: download it again"
        )


@numba.njit(cache=True)
def _inspect(
    text: np.ndarray, bounds: Integers, position: int, counts: Integers, keys: Integers
) -> None:
    """Count each line's fields and hash the one at `position`. Comments and blank lines keep 0."""
    for index in range(len(counts)):
        line = text[bounds[index] : bounds[index + 1]]
        if line[0] == _COMMENT:
            continue
        # Free of branches, so that it compiles to vector instructions.
        count = np.int32(0)
        following = line[1:]
        for i in range(len(following)):
            count = np.int32(count + ((line[i] > _SPACE) & (following[i] <= _SPACE)))
        counts[index] = count
        field, key = 0, 0
        for i in range(len(following)):
            if line[i] > _SPACE:
                if field == position:
                    key = key * 1099511628211 + line[i]
                field += following[i] <= _SPACE
                if field > position:
                    break
        keys[index] = key


@numba.njit(cache=True)
def _squeeze(text: np.ndarray, bounds: Integers, lines: Integers) -> np.ndarray:
    """Join the chosen lines, with exactly one space between fields."""
    joined = np.empty(len(text), dtype=np.uint8)
    end = np.uint64(0)
    for index in lines:
        after_field = False
        for byte in text[bounds[index] : bounds[index + 1]]:
            joined[end] = max(byte, np.uint8(_SPACE))
            end += np.uint64((byte > _SPACE) | after_field)
            after_field = byte > _SPACE
        joined[end - np.uint64(1)] = _NEWLINE
    return joined[:end]
