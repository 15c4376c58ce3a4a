"""The information that a column shows by chance: its mean if the column's rows were shuffled.

The mean depends only on the shares of the column's levels, and on the sizes of the blocks of rows that the column
is compared with. So it needs no count table, and is the same in every back end. docs/chance.md has the formula.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.info.backend import Backend, Cells
from ironsieve.info.significance import Evidence
from ironsieve.info.sums import n_log_n, sum_of
from ironsieve.lazy import lazy

_SMALL_BLOCK = 256


@helper
def _log(value: float) -> float:
    """The natural logarithm to 14 digits. Unlike the C library's, it lets a loop run on vectors."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa within a factor of the root of 2 from 1.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    square, series = ratio * ratio, 1 / 17
    for odd in range(15, 0, -2):
        series = series * square + 1 / odd
    return np.int32(exponent) * math.log(2) + 2 * ratio * series


@helper
def excess(mean: float, spread: float = 1.0) -> float:
    """The mean of n ln(n / mean) for a Poisson count n, to within 2%. It peaks near 1.5 and settles at 1/2.

    `spread` scales the part that is due to the variance of n, for a count of rows that weigh differently.
    """
    inverse = 1 / max(mean, 1e-100)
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
def _block_terms(
    blocks: np.ndarray, classes: np.ndarray, sizes: np.ndarray, grains: np.ndarray
) -> np.ndarray:
    """Describe a split of the rows, from the weight of each class in each block.

    Each term is (a block's size in independent rows, its spread, a factor). The whole sample's are taken off.
    """
    terms = np.empty((len(sizes) + len(grains), 3))
    class_sizes = np.zeros(len(grains))
    for cell in range(len(sizes)):
        class_sizes[classes[cell]] += sizes[cell]
    found = start = 0
    to_bits = 1 / (sum_of(class_sizes) * math.log(2))
    for stop in range(1, len(sizes) + 1):
        if stop == len(sizes) or blocks[stop] != blocks[start]:
            found = _add_block(classes[start:stop], sizes[start:stop], grains, to_bits, terms, found)
            start = stop
    found = _add_block(np.arange(len(grains)), class_sizes, grains, -to_bits, terms, found)
    # Where there are very many blocks, most are small and alike.
    first_of_size, kept = np.full(_SMALL_BLOCK, -1), 0
    for term in range(found):
        size = terms[term, 0]
        if size < _SMALL_BLOCK and size == int(size) and terms[term, 1] == 1:
            if first_of_size[int(size)] >= 0:
                terms[first_of_size[int(size)], 2] += terms[term, 2]
                continue
            first_of_size[int(size)] = kept
        for part in range(3):
            terms[kept, part] = terms[term, part]
        kept += 1
    return terms[:kept]


@helper
def _add_block(
    classes: np.ndarray, sizes: np.ndarray, grains: np.ndarray, factor: float, terms: np.ndarray, found: int
) -> int:
    size = mean_grain = last_grain = 0.0
    for cell in range(len(sizes)):
        size += sizes[cell]
        mean_grain += sizes[cell] * grains[classes[cell]]
    for cell in range(len(sizes) * (size > 0)):
        grain = grains[classes[cell]]
        if grain != last_grain:
            # A block that is lighter than one row still falls as one.
            terms[found, 0] = max(1.0, size / grain)
            terms[found, 1] = mean_grain / size / grain
            terms[found, 2] = 0.0
            found += 1
            last_grain = grain
        terms[found - 1, 2] += factor * min(grain, size) * sizes[cell] / size
    return found


@kernel
def _of_levels(shares: np.ndarray, terms: np.ndarray) -> np.ndarray:
    odds, bits = np.empty(len(shares)), np.zeros(len(shares))
    for level in range(len(shares)):
        odds[level] = shares[level] / max(1 - shares[level], 1e-100)
    for term in range(len(terms)):
        size, spread, factor = terms[term, 0], terms[term, 1], terms[term, 2]
        for level in range(len(shares)):
            bits[level] += factor * (1 - shares[level]) * excess(size * odds[level], spread)
    return bits


@kernel
def by_chance(
    distinct: np.ndarray, of_level: np.ndarray, starts: np.ndarray, slots: np.ndarray,
    levels: np.ndarray, classes: np.ndarray, weights: np.ndarray,
    class_weights: np.ndarray, grains: np.ndarray, with_class: bool,
) -> tuple[np.ndarray, float, float]:  # fmt: skip
    """Compare the columns f in these slots of some `Shares` with a partition s, which is given as its `Cells`.

    Returns the mean I(f; s) and I(f; class | s) as two rows, the mean I(s; class), and H(s), all in bits.
    """
    sizes, level_sizes, level_rows = (
        np.empty(len(weights)),
        np.zeros(levels[-1] + 1),
        np.zeros(levels[-1] + 1),
    )
    for cell in range(len(weights)):
        sizes[cell] = weights[cell] * class_weights[classes[cell]]
        level_sizes[levels[cell]] += sizes[cell]
        level_rows[levels[cell]] += weights[cell]
    total, rows, entropy = sum_of(level_sizes), sum_of(level_rows), 0.0
    for level in range(len(level_sizes)):
        entropy -= n_log_n(level_sizes[level] / total)
        level_rows[level] /= rows
    means = np.zeros((2, len(slots)))
    for row in range(1 + with_class):
        blocks = np.arange(len(sizes)) if row else levels
        by_share = _of_levels(distinct, _block_terms(blocks, classes, sizes, grains))
        for position in range(len(slots)):
            bits = -means[0, position]
            for level in range(starts[slots[position]], starts[slots[position] + 1]):
                bits += by_share[np.uintp(of_level[np.uintp(level)])]
            means[row, position] = bits
    if not with_class:
        return means, 0.0, entropy
    class_sizes, each_class = np.zeros(len(grains)), np.arange(len(grains))
    for cell in range(len(sizes)):
        class_sizes[classes[cell]] += sizes[cell]
    return (
        means,
        sum_of(_of_levels(level_rows, _block_terms(each_class, each_class, class_sizes, grains))),
        entropy,
    )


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
        self._backend = backend
        self._sample = backend.sample

    @lazy
    def shares(self) -> Shares:
        return Shares.of(self._backend.level_sizes(), self._sample.codes.levels[self._backend.columns])

    @lazy
    def _class_weights(self) -> np.ndarray:
        weights = self._sample.class_weights
        return np.ones(self._sample.label.levels) if weights is None else weights.astype(float)

    def beside(
        self, given: Partition | int | None, columns: np.ndarray, with_class: bool
    ) -> tuple[np.ndarray, float, float]:
        """Compare columns with a partition, a column or nothing, as `by_chance` does."""
        sample, known = self._sample, self._backend.columns
        slots = columns if len(known) == len(sample.codes.levels) else known.searchsorted(columns)
        if given is None:
            cells = Cells.of(sample.class_sizes[None] / self._class_weights)
        else:
            cells = (
                self._backend.cells_of_column(given) if isinstance(given, int) else self._backend.cells(given)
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
