"""Compiled loops over the bytes of space-separated lines. Every line ends in a line feed."""

import numba
import numpy as np

from causal_core.arrays import Booleans, Floats, Integers

_LINE_FEED, _SPACE, _COMMENT, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _EXPONENT = b"\n #+-.09e"
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(300)])


def inspect_lines(text: np.ndarray, position: int) -> tuple[Integers, Integers, Integers]:
    """The bounds of the whole lines, each one's number of fields, and a hash of one field.

    Comments and blank lines have no fields, and the hash 0.
    """
    filled, line_ends = _bit_words(text > _SPACE), _bit_words(text == _LINE_FEED)
    bounds, counts, keys = np.zeros((3, int(np.bitwise_count(line_ends).sum()) + 1), dtype=np.int64)
    _walk_words(text, filled, line_ends, position, bounds, counts, keys)
    return bounds, counts[:-1], keys[:-1]


def _bit_words(flags: Booleans) -> np.ndarray:
    packed = np.packbits(flags, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, dtype=np.uint8)).view("<u8")


@numba.njit(cache=True)
def _walk_words(
    text: np.ndarray,
    filled: np.ndarray,
    line_ends: np.ndarray,
    position: int,
    bounds: Integers,
    counts: Integers,
    keys: Integers,
) -> None:
    """Take 64 bytes at a step, as a bit each; only the bytes of the hashed field are looked at."""
    one, carry = np.uint64(1), np.uint64(0)
    line, count, key = 0, 0, 0
    for word in range(len(filled)):
        starts, ends = filled[word] & ~(filled[word] << one | carry), line_ends[word]
        carry = filled[word] >> np.uint64(63)
        while True:
            before_end = ~ends & (ends - one)
            fields = starts & before_end
            found = _count_bits(fields)
            if count <= position < count + found:
                for _ in range(position - count):
                    fields &= fields - one
                at = 64 * word + _count_bits(~fields & (fields - one))
                while at < len(text) and text[at] > _SPACE:
                    key, at = key * 1099511628211 + text[at], at + 1
            count += found
            if not ends:
                break
            if text[bounds[line]] != _COMMENT:
                counts[line], keys[line] = count, key
            line, count, key = line + 1, 0, 0
            bounds[line] = 64 * word + _count_bits(before_end) + 1
            starts, ends = starts & ~before_end, ends & (ends - one)


@numba.njit(cache=True)
def _count_bits(word: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word, count = word & (word - np.uint64(1)), count + 1
    return count


@numba.njit(cache=True)
def parse_lines(
    text: np.ndarray, starts: Integers, slots: Integers, values: Floats, whole: Integers
) -> None:
    """Put field i of each line in `values[slots[i], line]`, unless its slot is negative.

    The field of slot 0 also goes to `whole`, with all 64 bits. A number of up to 15 digits is
    rounded correctly (Clinger 1990) and a longer one to within two units in the last place.
    Whatever cannot be converted so becomes NaN.
    """
    one, ten = np.uint64(1), np.uint64(10)
    for line in range(len(starts)):
        at = np.uint64(starts[line])
        for slot in slots:
            while text[at] <= _SPACE:
                at += one
            if slot < 0:
                while text[at] > _SPACE:
                    at += one
                continue
            negative = text[at] == _MINUS
            at += np.uint64(negative or text[at] == _PLUS)
            mantissa, power, first = np.uint64(0), 0, at
            while _ZERO <= text[at] <= _NINE:
                if mantissa < 10**18:
                    mantissa = mantissa * ten + np.uint64(text[at] - _ZERO)
                else:
                    power += 1
                at += one
            valid = bool(at > first)
            if text[at] == _POINT:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    if mantissa < 10**18:
                        mantissa, power = mantissa * ten + np.uint64(text[at] - _ZERO), power - 1
                    at, valid = at + one, True
            if text[at] | 0x20 == _EXPONENT:
                sign = -1 if text[at + one] == _MINUS else 1
                at += one + np.uint64(sign < 0 or text[at + one] == _PLUS)
                exponent, first = 0, at
                while _ZERO <= text[at] <= _NINE:
                    exponent, at = min(exponent * 10 + text[at] - _ZERO, 9999), at + one
                power, valid = power + sign * exponent, valid and bool(at > first)
            while text[at] > _SPACE:
                at, valid = at + one, False
            power = power if mantissa else 0
            if not valid or abs(power) > (22 if mantissa < 10**15 else 280):
                value = np.nan
            elif power < 0:
                value = mantissa / _POWERS_OF_TEN[-power]
            else:
                value = mantissa * _POWERS_OF_TEN[power]
            values[slot, line] = -value if negative else value
            if slot == 0:
                size = np.int64(mantissa) if power == 0 else np.int64(value + 0.5)
                whole[line] = -size if negative else size
