"""Read some snapshots' lines from a large SC-SAM text file, without parsing the others.

A first pass counts every line's fields, which exposes a truncated or damaged file, and notes its
redshift. A second pass parses only the lines that are wanted.
"""

import codecs
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from causal_core.arrays import Floats, Integers
from causal_core.catalogs.scsam.scanning import inspect_lines, parse_lines
from causal_core.errors import InputError

BLOCK_BYTES = 2**22
_MAX_SNAPSHOTS = 2000


@dataclass(frozen=True)
class _Block:
    """Whole lines of a file."""

    offset: int
    first_line: int
    bounds: np.ndarray
    #: The block's redshifts (NaN for comments), and the position of each line's among them.
    redshifts: Floats
    spellings: np.ndarray


class SnapshotFile:
    """A space-separated file whose `columns` include halo_index and redshift."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path, self.columns = path, list(columns)
        #: The value in the last column of one line at each redshift.
        self.last_fields: dict[float, float] = {}
        self._blocks: list[_Block] = []
        self._buffer = np.empty(BLOCK_BYTES, dtype=np.uint8)
        self._survey()

    def read(
        self, redshifts: Sequence[float], columns: Mapping[str, str]
    ) -> Iterator[tuple[Integers, dict[str, Floats]]]:
        """Yield halo_index and the `columns` (our name: the file's) of the lines at `redshifts`."""
        positions = [self.columns.index(name) for name in ("halo_index", *columns.values())]
        slots = np.full(max(positions) + 1, -1)
        slots[positions] = range(len(positions))
        for block in self._blocks:
            if not (wanted := np.isin(block.redshifts, redshifts)).any():
                continue
            text, lines = self._load(block.offset), np.flatnonzero(wanted[block.spellings])
            values, hosts = np.empty((len(positions), len(lines))), np.empty_like(lines)
            parse_lines(text, block.bounds[lines], slots, values, hosts)
            for row in np.flatnonzero(np.isnan(values).any(axis=0)):
                line, fields = (
                    block.first_line + lines[row],
                    _fields(text, block.bounds, lines[row]),
                )
                if np.isnan(values[0, row]):
                    raise self._damaged(line, "has no number for its halo_index")
                values[:, row] = [self._number(fields[position], line) for position in positions]
            yield hosts, dict(zip(columns, values[1:], strict=True))

    def _survey(self) -> None:
        offset, line = 0, 1
        position = self.columns.index("redshift")
        known = {0: math.nan}
        while len(text := self._load(offset)):
            bounds, counts, keys = inspect_lines(text, position)
            if not len(counts):
                raise self._damaged(line, "breaks off without a line feed")
            if len(odd := np.flatnonzero((counts != len(self.columns)) & (counts > 0))):
                cause = f"has {counts[odd[0]]} fields, not {len(self.columns)}"
                raise self._damaged(line + odd[0], cause)
            distinct, firsts, spellings = np.unique(keys, return_index=True, return_inverse=True)
            for key, first in zip(distinct.tolist(), firsts, strict=True):
                if key not in known:
                    fields = _fields(text, bounds, first)
                    known[key] = self._number(fields[position], line + first)
                    self.last_fields[known[key]] = self._number(fields[-1], line + first)
                    if not math.isfinite(known[key]):
                        raise self._damaged(line + first, "has no redshift")
            if len(known) > _MAX_SNAPSHOTS:
                raise InputError(
                    f"{self.path}: over {_MAX_SNAPSHOTS} different redshifts; "
                    "a light cone has no snapshots, so rename it to read it as a plain table"
                )
            redshifts = np.array([known[key] for key in distinct.tolist()])
            self._blocks.append(
                _Block(
                    offset, line, bounds.astype(np.int32), redshifts, spellings.astype(np.uint16)
                )
            )
            offset, line = offset + int(bounds[-1]), line + len(counts)
        if not self.last_fields:
            raise InputError(f"{self.path}: the file has no rows; download it again")

    def _load(self, offset: int) -> np.ndarray:
        with self.path.open("rb") as file:
            file.seek(offset)
            text = self._buffer[: file.readinto(self._buffer.data)]
        if text[:4].tobytes() == codecs.BOM_UTF8 + b"#":
            text[:3] = ord("#")
        return text

    def _number(self, field: bytes, line: int) -> float:
        try:
            return float(field)
        except ValueError:
            cell = field[:20].decode(errors="replace")
            raise self._damaged(line, f"holds {cell!r} in place of a number") from None

    def _damaged(self, line: int, cause: str) -> InputError:
        return InputError(
            f"{self.path}: line {line} {cause}; "
            "the file is truncated or damaged, so download it again"
        )


def _fields(text: np.ndarray, bounds: np.ndarray, line: int) -> list[bytes]:
    return np.maximum(text[bounds[line] : bounds[line + 1]], ord(" ")).tobytes().split()
