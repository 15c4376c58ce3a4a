"""Measures of how nearly each block of rows that are equal in a subset holds one class.

A block of one class costs nothing however it is split, so only the mixed blocks are counted.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.joint import Known
from ironsieve.info.sums import n_log_n
from ironsieve.lazy import lazy
from ironsieve.selection.subset_search.space import Measure, Subset
from ironsieve.table.floats import row_shares
from ironsieve.table.problem import Problem

_SECONDS_PER_ROW = 1.2e-8
_SECONDS_PER_CALL = 1e-5
_DUST = 1e-9
"""Rounding can leave so much weight in a class that has no rows."""


class Loss(IntEnum):
    """What a block of weight n with class weights c costs, unless it holds one class."""

    ENTROPY = 0  # n log n - sum c log c
    MINORITY = 1  # n - max c
    WEIGHT = 2  # n


def purity(loss: Loss, problem: Problem) -> Measure:
    """Make the measure that suits the problem's codes."""
    return (SparsePurity if isinstance(problem.sample.codes, SparseCodes) else Purity)(loss, problem)


class Purity(Measure):
    """Remembers the blocks after each column of the last subset, since a search's next one begins alike."""

    monotone = True

    def __init__(self, loss: Loss, problem: Problem) -> None:
        sample = self._sample = problem.sample
        self._loss, self._perfect = int(loss), sample.label_entropy if loss == Loss.ENTROPY else 1.0
        self._weights = row_shares(problem) * sample.codes.rows
        self._path = [(-1, Known.nothing(sample))]
        self.seconds = 1e-6 + 4e-9 * sample.codes.rows

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        return self._perfect - self._losses(subset, candidates) / len(self._weights)

    @lazy
    def _matrix(self) -> np.ndarray:
        codes = self._sample.codes
        return np.stack([codes.column(column).codes for column in range(len(codes.levels))])

    def _losses(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        levels, label, known = self._sample.codes.levels, self._sample.label, self._path[0][1]
        for depth, column in enumerate(subset, 1):
            if not len(known.rows):
                break
            if depth == len(self._path) or self._path[depth][0] != column:
                self.seconds_spent += _SECONDS_PER_CALL + _SECONDS_PER_ROW * len(known.rows)
                self._path[depth:] = [
                    (column, known.after(Partition.of(self._matrix[column], levels[column])))
                ]
            known = self._path[depth][1]
        self.seconds_spent += 3 * _SECONDS_PER_CALL + _SECONDS_PER_ROW * len(known.rows) * len(candidates)
        counts = np.zeros((levels[candidates].max(), label.levels))
        return _dense_losses(
            self._matrix, candidates, known.rows, known.starts, label.codes, self._weights, counts, self._loss
        )


class SparsePurity(Purity):
    """The same in a time that follows the entries. Subsets are long, so a hash of the entries tells rows apart."""

    def __init__(self, loss: Loss, problem: Problem) -> None:
        from scipy.sparse import csc_array

        super().__init__(loss, problem)
        codes: Any = problem.sample.codes
        offsets = codes.entry_levels.astype(np.int64) - codes.zero_levels.repeat(np.diff(codes.starts))
        shape = codes.rows, len(codes.levels)
        self._entries = csc_array((offsets, codes.entry_rows, codes.starts), shape, np.int64, copy=True)
        self._entries.eliminate_zeros()
        self._keys = np.random.default_rng(0).integers(2**63, size=len(codes.levels))
        self.seconds = 1e-6 + 1e-7 * self._entries.nnz / len(codes.levels)

    def _losses(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        entries, label, members = self._entries, self._sample.label, np.array(subset, np.intp)
        self.seconds_spent += 30 * _SECONDS_PER_CALL + 10 * _SECONDS_PER_ROW * len(label.codes)
        hashes, codes = np.unique(entries[:, members] @ self._keys[members], return_inverse=True)
        _, rows, starts = self._path[0][1].after(Partition.of(codes, len(hashes)))
        blocks = np.zeros(
            len(codes), np.intp
        )  # Block 0 takes the rows that are settled, without their weight.
        blocks[rows] = np.arange(1, len(starts)).repeat(np.diff(starts))
        weights = self._weights * (blocks > 0)
        whole = Partition(blocks, len(starts)).against(label, weights)
        columns = entries.indptr, entries.indices, entries.data
        return _sparse_losses(*columns, candidates, blocks, label.codes, weights, whole, self._loss)


@kernel
def _dense_losses(
    matrix: np.ndarray, columns: np.ndarray, rows: np.ndarray, starts: np.ndarray,
    label: np.ndarray, weights: np.ndarray, counts: np.ndarray, loss: int,
) -> np.ndarray:  # fmt: skip
    """Find what the blocks cost once they are split by each of these columns, which are rows of the matrix."""
    losses = np.zeros(len(columns))
    for position, column in enumerate(columns):
        for block in range(len(starts) - 1):
            members = rows[starts[block] : starts[block + 1]]
            losses[position] += _cost_by(matrix[column], members, label, weights, counts, loss)
    return losses


@kernel
def _sparse_losses(
    starts: np.ndarray, rows: np.ndarray, levels: np.ndarray, columns: np.ndarray,
    blocks: np.ndarray, label: np.ndarray, weights: np.ndarray, whole: np.ndarray, loss: int,
) -> np.ndarray:  # fmt: skip
    """Do the same from entries in order of level. Each level leaves its blocks, and the rest of them stays."""
    before = np.array([_cost(block, loss) for block in whole])
    losses, counts, rest = np.full(len(columns), before.sum()), np.zeros_like(whole), whole.copy()
    for position, column in enumerate(columns):
        first, stop = starts[column], starts[column + 1]
        for entry in range(first, stop):
            rest[blocks[rows[entry]], label[rows[entry]]] -= weights[rows[entry]]
            if entry + 1 == stop or levels[entry + 1] != levels[entry]:
                losses[position] += _cost_by(blocks, rows[first : entry + 1], label, weights, counts, loss)
                first = entry + 1
        for row in rows[starts[column] : stop]:
            if rest[blocks[row], label[row]] != whole[blocks[row], label[row]]:
                losses[position] += _cost(rest[blocks[row]], loss) - before[blocks[row]]
                for own in range(whole.shape[1]):
                    rest[blocks[row], own] = whole[blocks[row], own]
    return losses


@helper
def _cost_by(
    keys: np.ndarray, rows: np.ndarray, label: np.ndarray, weights: np.ndarray, counts: np.ndarray, loss: int
) -> float:
    """Find what these rows cost as one block for each key. `counts`, by key and class, starts and ends empty."""
    for row in rows:
        counts[keys[row], label[row]] += weights[row]
    cost = 0.0
    for row in rows:
        if counts[keys[row], label[row]]:
            cost += _cost(counts[keys[row]], loss)
            for own in range(counts.shape[1]):
                counts[keys[row], own] = 0
    return cost


@helper
def _cost(sizes: np.ndarray, loss: int) -> float:
    """Find what a block with these class weights costs."""
    total = largest = terms = 0.0
    for size in sizes:
        if size > _DUST:
            total, largest = total + size, max(largest, size)
            terms += n_log_n(size) if loss == 0 else 0.0
    if loss == 0:
        return n_log_n(total) - terms
    return total - largest if loss == 1 else total * (total > largest)
