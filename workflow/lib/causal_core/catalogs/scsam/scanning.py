"""Compiled loops over the bytes of space-separated lines. Every line ends in a line feed."""

import numba
import numpy as np

from causal_core.arrays import Floats, Integers

_SPACE, _COMMENT, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _EXPONENT = b" #+-.09e"
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(300)])


@numba.njit(cache=True)
def inspect_lines(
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
            valid = at > first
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
                power, valid = power + sign * exponent, valid and at > first
            while text[at] > _SPACE:
                at, valid = at + one, False
            power *= mantissa > 0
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
