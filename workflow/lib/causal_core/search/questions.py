"""Choose the sets to condition on, and ask a costly test each question only once."""

import numpy as np
from numba import njit

from causal_core.arrays import Booleans, Floats, Integers
from causal_core.stats.protocols import IndependenceTest


class Remembered:
    """A test that keeps its answers."""

    cheap = False

    def __init__(self, test: IndependenceTest) -> None:
        self.test = test
        self._answers: dict[tuple[int, ...], float] = {}

    def p_values(self, x: Integers, y: Integers, given: Integers) -> Floats:
        questions = np.column_stack([np.minimum(x, y), np.maximum(x, y), np.sort(given, axis=1)])
        keys = list(map(tuple, questions.tolist()))
        if new := [key for key in dict.fromkeys(keys) if key not in self._answers]:
            asked = np.array(new)
            answers = self.test.p_values(asked[:, 0], asked[:, 1], asked[:, 2:])
            self._answers.update(zip(new, answers.tolist(), strict=True))
        return np.array([self._answers[key] for key in keys])


def remembered(test: IndependenceTest) -> IndependenceTest:
    """The test with a memory, if it is costly and has none."""
    return test if test.cheap or isinstance(test, Remembered) else Remembered(test)


@njit(cache=True)
def ranked_neighbours(
    adjacent: Booleans, affinity: Floats, x: Integers, y: Integers
) -> tuple[Integers, Integers]:
    """The neighbours of each x[i] other than y[i], in a padded row, and their number.

    Those with most affinity to both ends come first, as the likeliest to separate them.
    """
    size = len(adjacent)
    neighbours, degree = np.empty((size, size), dtype=np.int64), np.zeros(size, dtype=np.int64)
    widest = 0
    for a in range(size):
        for b in range(size):
            neighbours[a, degree[a]] = b
            degree[a] += adjacent[a, b]
        widest = max(widest, degree[a])
    ranked, counts = np.zeros((len(x), widest), dtype=np.int64), np.zeros(len(x), dtype=np.int64)
    merits = np.empty(size)
    for i in range(len(x)):
        for z in neighbours[x[i], : degree[x[i]]]:
            if z != y[i]:
                merit, place = affinity[x[i], z] * affinity[y[i], z], counts[i]
                while place and merits[place - 1] < merit:
                    merits[place], ranked[i, place] = merits[place - 1], ranked[i, place - 1]
                    place -= 1
                merits[place], ranked[i, place] = merit, z
                counts[i] += 1
    return ranked, counts


@njit(cache=True)
def next_subsets(
    ranked: Integers, counts: Integers, cursors: Integers, rows: Integers, quota: int
) -> tuple[Integers, Integers]:
    """Up to `quota` further subsets of each of these `rows` of `ranked`, and the row of each.

    A row of `cursors` holds the positions of the next subset, starting at 0, 1, ..., and is
    advanced in place; -1 in its last column marks the end. All subsets of the first k
    neighbours come before any that holds the next one.
    """
    size = cursors.shape[1] - 1
    owners = np.empty(len(rows) * quota, dtype=np.int64)
    subsets = np.empty((len(rows) * quota, size), dtype=np.int64)
    made = 0
    for row in rows:
        for _ in range(quota):
            if cursors[row, size] < 0 or counts[row] < size:
                break
            owners[made] = row
            for i in range(size):
                subsets[made, i] = ranked[row, cursors[row, i]]
            made += 1
            i = 0
            while i < size - 1 and cursors[row, i] + 1 == cursors[row, i + 1]:
                cursors[row, i] = i
                i += 1
            cursors[row, i] += 1
            if size == 0 or cursors[row, size - 1] == counts[row]:
                cursors[row, size] = -1
    return owners[:made], subsets[:made]


def first_cursors(rows: int, size: int) -> Integers:
    """Cursors for `next_subsets`, at the first subset of `size` members."""
    return np.arange(size + 1)[None].repeat(rows, axis=0)
