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
from ironsieve.info.sums import entropy_of
from ironsieve.lazy import lazy

_FEW_TERMS = 512


@helper
def excess(mean: float, spread: float = 1.0) -> float:
    """The mean of n ln(n / mean) for a Poisson count n, to within 2%. It peaks near 1.5 and settles at 1/2.

    `spread` scales the part that is due to the variance of n, for a count of rows that weigh differently.
    """
    if mean < 1e-300:
        return 0.0
    # The series keeps the digits that 1 + 1 / mean would lose.
    first = mean * math.log(1 + 1 / mean) if mean < 1e4 else 1 - (1 / 2 - 1 / (3 * mean)) / mean
    return first - spread * mean * mean / ((2 * mean + 7 / 3) * mean + 4)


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


def block_terms(blocks: np.ndarray, classes: np.ndarray, sizes: np.ndarray, grains: np.ndarray) -> np.ndarray:
    """Describe a split of the rows for `information_by_chance`, from the weight of each class in each block."""
    terms = _block_terms(blocks, classes, sizes, grains)
    if len(terms) <= _FEW_TERMS:
        return terms
    terms = terms[np.lexsort([terms[:, 1], terms[:, 0]])]
    firsts = np.flatnonzero(np.diff(terms[:, :2], axis=0, prepend=0).any(axis=1))
    return np.column_stack([terms[firsts, :2], np.add.reduceat(terms[:, 2], firsts)])


@kernel
def _block_terms(
    blocks: np.ndarray, classes: np.ndarray, sizes: np.ndarray, grains: np.ndarray
) -> np.ndarray:
    """Each term is (a block's size in independent rows, its spread, a factor). The whole sample is taken off."""
    terms = np.empty((len(sizes) + len(grains), 3))
    class_sizes, total = np.zeros(len(grains)), 0.0
    for cell in range(len(sizes)):
        class_sizes[classes[cell]] += sizes[cell]
        total += sizes[cell]
    found = start = 0
    to_bits = 1 / (total * math.log(2))
    for stop in range(1, len(sizes) + 1):
        if stop == len(sizes) or blocks[stop] != blocks[start]:
            found = _add_block(classes[start:stop], sizes[start:stop], grains, to_bits, terms, found)
            start = stop
    return terms[: _add_block(np.arange(len(grains)), class_sizes, grains, -to_bits, terms, found)]


@helper
def _add_block(
    classes: np.ndarray, sizes: np.ndarray, grains: np.ndarray, factor: float, terms: np.ndarray, found: int
) -> int:
    size = mean_grain = last_grain = 0.0
    for cell in range(len(sizes)):
        size += sizes[cell]
        mean_grain += sizes[cell] * grains[classes[cell]]
    for cell in range(len(sizes)):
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


@helper
def _of_level(share: float, terms: np.ndarray) -> float:
    if share >= 1:
        return 0.0
    bits = 0.0
    for term in range(len(terms)):
        bits += terms[term, 2] * excess(terms[term, 0] * share / (1 - share), terms[term, 1])
    return (1 - share) * bits


@kernel
def information_by_chance(
    distinct: np.ndarray, of_level: np.ndarray, starts: np.ndarray, slots: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """Find the mean I(f; block), in bits, of the columns f in these slots of some `Shares`."""
    known, result = np.full(len(distinct), np.nan), np.empty(len(slots))
    for position in range(len(slots)):
        bits = 0.0
        for level in range(starts[slots[position]], starts[slots[position] + 1]):
            kind = np.uintp(of_level[np.uintp(level)])
            if np.isnan(known[kind]):
                known[kind] = _of_level(distinct[kind], terms)
            bits += known[kind]
        result[position] = bits
    return result


@kernel
def _of_one_column(levels: np.ndarray, weights: np.ndarray, terms: np.ndarray) -> float:
    total, size, bits = weights.sum(), 0.0, 0.0
    for cell in range(len(levels)):
        size += weights[cell]
        if cell + 1 == len(levels) or levels[cell + 1] != levels[cell]:
            bits += _of_level(size / total, terms)
            size = 0.0
    return bits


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
        self._last: tuple[Partition, Cells] | None = None

    @lazy
    def _shares(self) -> Shares:
        return Shares.of(self._backend.level_sizes(), self._sample.codes.levels[self._backend.columns])

    @lazy
    def _class_terms(self) -> np.ndarray:
        sizes = self._sample.class_sizes.astype(float)
        classes = np.flatnonzero(sizes)
        return block_terms(classes, classes, sizes[classes], self._sample.grains)

    def _cells(self, given: Partition) -> Cells:
        last = self._last
        if last is None or last[0] is not given:
            last = self._last = given, self._backend.cells(given)
        return last[1]

    def _weighed(self, given: Partition) -> Cells:
        cells, class_weights = self._cells(given), self._sample.class_weights
        return (
            cells
            if class_weights is None
            else cells._replace(weights=cells.weights * class_weights[cells.classes])
        )

    def entropy(self, given: Partition) -> float:
        """Find H(given) from the cells that are counted anyway."""
        levels, _, sizes = self._weighed(given)
        return entropy_of(np.bincount(levels, sizes))

    def _slots(self, columns: np.ndarray) -> np.ndarray:
        every_column = len(self._backend.columns) == len(self._sample.codes.levels)
        return columns if every_column else self._backend.columns.searchsorted(columns)

    def with_class(self, columns: np.ndarray) -> np.ndarray:
        """Find the mean I(f; class) of each column f."""
        return information_by_chance(*self._shares, self._slots(columns), self._class_terms)

    def of_partition(self, given: Partition) -> float:
        """Find the mean I(given; class)."""
        cells = self._cells(given)
        return _of_one_column(cells.levels, cells.weights, self._class_terms)

    def beside(self, given: Partition, columns: np.ndarray, and_class: bool) -> np.ndarray:
        """Find the mean I(f; given) of each column f, or the mean I(f; given and class)."""
        levels, classes, sizes = self._weighed(given)
        terms = block_terms(
            np.arange(len(sizes)) if and_class else levels, classes, sizes, self._sample.grains
        )
        return information_by_chance(*self._shares, self._slots(columns), terms)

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
