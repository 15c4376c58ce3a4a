"""The information that a column shows by chance: its mean if the column's rows were shuffled.

The mean depends only on the shares of the column's levels, and on the sizes of the blocks of rows that the column
is compared with. So it needs no count table, and is the same in every back end.
A level with the share p adds (1 - p) `excess`(n p / (1 - p)) nats for each block of n rows, less the same for all rows.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.info.backend import Backend, ClassCounts
from ironsieve.info.significance import Evidence
from ironsieve.info.sums import n_log_n
from ironsieve.lazy import lazy

_SMALL_BLOCK = 128
_BLOCK, _SIZE, _GRAIN = range(3)
_WHOLE = -1


@helper
def _log(value: float) -> float:
    """The natural logarithm to 14 digits. Unlike the C library's, it lets a loop run on vectors."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa within a factor of the root of 2 from 1.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = 1 / 9 + square * (1 / 11 + square * (1 / 13 + square * (1 / 15 + square * (1 / 17))))
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square * series)))
    return np.int32(exponent) * math.log(2) + 2 * ratio * series


@helper
def excess(mean: float, spread: float = 1.0) -> float:
    """The mean of n ln(n / mean) for a Poisson count n, to within 2%. It peaks near 1.5 and settles at 1/2.

    `spread` scales the part that is due to the variance of n, for a count of rows that weigh differently.
    """
    inverse = 1 / (mean if mean > 1e-100 else 1e-100)
    # The series keeps the digits that 1 + inverse would lose.
    first = mean * _log(1 + inverse) if mean < 1e4 else 1 - (1 / 2 - inverse / 3) * inverse
    return first - spread / (2 + (7 / 3 + 4 * inverse) * inverse)


class Shares(NamedTuple):
    """The share of the rows at each level of some columns. Most repeat, so each is listed once."""

    distinct: np.ndarray
    of_level: np.ndarray
    starts: np.ndarray

    @staticmethod
    def of(sizes: np.ndarray, levels: np.ndarray) -> "Shares":
        distinct = np.unique(sizes)
        total = sizes[: levels[0]].sum()
        return Shares(distinct / total, distinct.searchsorted(sizes), np.append(0, levels.cumsum()))


@kernel
def by_chance(
    distinct: np.ndarray, of_level: np.ndarray, starts: np.ndarray, slots: np.ndarray,
    levels: np.ndarray, classes: np.ndarray, weights: np.ndarray,
    class_weights: np.ndarray, grains: np.ndarray, with_class: bool,
) -> tuple[np.ndarray, float, float]:  # fmt: skip
    """Compare the columns f in these slots of some `Shares` with a partition s, which is given as its `ClassCounts`.

    Returns the mean I(f; s) and I(f; class | s) as two rows, the mean I(s; class), and H(s), all in bits.
    """
    used, class_count, level_count = len(weights), len(grains), levels[-1] + 1
    # The cells of s, then those of the whole sample as one block, then those of each class as a block.
    cells = np.zeros((used + 2 * class_count, 3))
    level_sizes, total, rows = np.zeros((2, level_count)), 0.0, 0.0
    for cell in range(used):
        level, own = levels[cell], classes[cell]
        size = weights[cell] * class_weights[own]
        cells[cell, _BLOCK], cells[cell, _SIZE], cells[cell, _GRAIN] = level, size, grains[own]
        cells[used + own, _SIZE] += size
        level_sizes[0, level] += size
        level_sizes[1, level] += weights[cell]
        total, rows = total + size, rows + weights[cell]
    for own in range(class_count):
        whole, alone = used + own, used + class_count + own
        cells[whole, _BLOCK], cells[alone, _SIZE] = _WHOLE, cells[whole, _SIZE]
        cells[whole, _GRAIN] = cells[alone, _GRAIN] = grains[own]
    entropy = 0.0
    for level in range(level_count):
        entropy -= n_log_n(level_sizes[0, level] / total)
        level_sizes[1, level] /= rows

    # The columns against the levels of s, the columns against its cells, and s against the classes.
    bits = np.zeros((3, len(distinct) + level_count))
    terms = np.zeros((_SMALL_BLOCK + len(cells), 3))
    for split in range(3 if with_class else 1):
        first, shares = (used, level_sizes[1]) if split == 2 else (0, distinct)
        found = _list_terms(
            cells, first, first + class_count + (class_count if first else used), split > 0, terms
        )
        for term in range(found):
            size, spread, factor = terms[term, 0], terms[term, 1], terms[term, 2] / (total * math.log(2))
            terms[term, 2] = 0.0
            for level in range(len(shares) if factor else 0):
                rest = 1 - shares[level]
                odds = shares[level] / (rest if rest > 1e-100 else 1e-100)
                bits[split, level] += factor * rest * excess(size * odds, spread)

    means, of_given = np.zeros((2, len(slots))), 0.0
    for position in range(len(slots)):
        slot, coarse, fine = np.uintp(slots[position]), 0.0, 0.0
        for level in range(np.uintp(starts[slot]), np.uintp(starts[slot + np.uintp(1)])):
            coarse += bits[0, np.uintp(of_level[level])]
            fine += bits[1, np.uintp(of_level[level])]
        means[0, position], means[1, position] = coarse, fine - coarse if with_class else 0.0
    for level in range(level_count):
        of_given += bits[2, level]
    return means, of_given, entropy


@helper
def _list_terms(cells: np.ndarray, start: int, stop: int, by_cell: bool, terms: np.ndarray) -> int:
    """Describe a split of the rows into blocks of these cells, and return the number of terms.

    Each term is (a block's size in independent rows, its spread, a factor). The whole sample's are taken off.
    Where there are very many blocks most are small and alike, so the first terms are kept for those, by size.
    """
    found = _SMALL_BLOCK
    while start < stop:
        block, end, size, mean_grain = cells[start, _BLOCK], start, 0.0, 0.0
        while end == start or (
            end < stop and cells[end, _BLOCK] == block and (block == _WHOLE or not by_cell)
        ):
            size += cells[end, _SIZE]
            mean_grain += cells[end, _SIZE] * cells[end, _GRAIN]
            end += 1
        term, last_grain = 0, 0.0
        for cell in range(start, end if size > 0 else start):
            grain = cells[cell, _GRAIN]
            lighter = (
                grain if grain < size else size
            )  # A block that is lighter than one row still falls as one.
            if grain != last_grain:
                rows, spread, last_grain = size / lighter, mean_grain / size / grain, grain
                is_small = rows < _SMALL_BLOCK and rows == int(rows) and spread == 1
                term = int(rows) if is_small else found
                found += not is_small
                terms[term, 0], terms[term, 1] = rows, spread
            terms[term, 2] += (-lighter if block == _WHOLE else lighter) * cells[cell, _SIZE] / size
        start = end
    return found


def corrected(
    counted: np.ndarray, if_independent: np.ndarray, of_pair: np.ndarray, of_label: np.ndarray | float
) -> np.ndarray:
    """Raise the plug-in H(f, s) and H(f, s, class) in place, by the mean I(f; s) and I(f, s; class) under chance.

    H(f, s) stays at most what it is `if_independent`, so that no redundancy turns into a reward.
    """
    counted += np.minimum(of_pair, if_independent - counted[0])
    counted[1] += of_label
    return counted


class Chance:
    """What chance gives the columns that a back end counts. Columns are named by their place in the sample."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._sample = backend.sample

    @lazy
    def shares(self) -> Shares:
        return Shares.of(self.backend.level_sizes(), self._sample.codes.levels[self.backend.columns])

    @lazy
    def _class_weights(self) -> np.ndarray:
        weights = self._sample.class_weights
        return np.ones(self._sample.label.levels) if weights is None else weights.astype(float)

    def beside(
        self, given: Partition | int | None, columns: np.ndarray, with_class: bool
    ) -> tuple[np.ndarray, float, float]:
        """Compare columns with a partition, a column or nothing, as `by_chance` does."""
        sample, known = self._sample, self.backend.columns
        slots = columns if len(known) == len(sample.codes.levels) else known.searchsorted(columns)
        if given is None:
            cells = ClassCounts.of(sample.class_sizes[None] / self._class_weights)
        else:
            cells = (
                self.backend.cells_of_column(given) if isinstance(given, int) else self.backend.cells(given)
            )
        return by_chance(*self.shares, slots, *cells, self._class_weights, sample.grains, with_class)

    @lazy
    def _independent_rows(self) -> float:
        """The weight over the scale that Satterthwaite gives a weighted sum of chi-squares."""
        sample = self._sample
        spread = sample.grains * (1 - sample.class_sizes / sample.total) * (sample.class_sizes > 0)
        return sample.total * (spread.sum() / (spread @ sample.grains) if spread.sum() > 0 else 1.0)

    def evidence(self, found: np.ndarray, expected: np.ndarray) -> Evidence:
        """Turn bits of information about the class into nats for all the independent rows."""
        rows = self._independent_rows
        return Evidence(found * (rows * math.log(2)), expected * (rows * math.log(2)), rows)
