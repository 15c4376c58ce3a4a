"""The rows that some columns leave undecided: those in blocks that still hold several classes."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.mixed import split_mixed
from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.sums import n_log_n, n_log_n_of
from ironsieve.lazy import lazy
from ironsieve.table.problem import Problem

_SECONDS_PER_ROW = 1.2e-8
_SECONDS_PER_CALL = 1e-5


class Loss(IntEnum):
    """What a block of weight n with class weights c costs. A block of one class costs nothing."""

    ENTROPY = 0  # n log n - sum c log c
    MINORITY = 1  # n - max c
    WEIGHT = 2  # n


class Blocks(NamedTuple):
    """Block i is rows[starts[i] : starts[i + 1]]. Splitting is stable, so its rows stay sorted by class."""

    rows: np.ndarray
    starts: np.ndarray


class MixedBlocks:
    """Finds the mixed blocks of any subset of a problem's columns.

    It remembers the blocks after each column of the last subset, since a search's next one begins alike.

    Attributes:
        seconds_spent: Estimated rather than read from a clock, so that a search ends alike on any machine.
    """

    def __init__(self, problem: Problem) -> None:
        sample = self._sample = problem.sample
        self._label = sample.label.codes.astype(np.int64)
        self._weights = np.ones(sample.codes.rows) if sample.weights is None else sample.weights.astype(float)
        self._columns: list[int] = []
        self._blocks = [Blocks(self._label.argsort(kind="stable"), np.array([0, sample.codes.rows]))]
        self.seconds_spent = 0.0

    @staticmethod
    def of(problem: Problem) -> "MixedBlocks":
        return (SparseBlocks if isinstance(problem.sample.codes, SparseCodes) else MixedBlocks)(problem)

    @lazy
    def _matrix(self) -> np.ndarray:
        codes = self._sample.codes
        return np.stack([codes.column(column).codes for column in range(len(codes.levels))])

    def after(self, subset: Sequence[int]) -> Blocks:
        """Find the blocks that the subset leaves mixed."""
        pairs = enumerate(zip(self._columns, subset, strict=False))
        depth = next(
            (place for place, (old, new) in pairs if old != new), min(len(self._columns), len(subset))
        )
        del self._columns[depth:], self._blocks[depth + 1 :]
        for column in subset[depth:]:
            if not len((blocks := self._blocks[-1]).rows):
                break
            self.seconds_spent += _SECONDS_PER_CALL + _SECONDS_PER_ROW * len(blocks.rows)
            levels = int(self._sample.codes.levels[column])
            self._blocks.append(Blocks(*split_mixed(*blocks, self._matrix[column], levels, self._label)))
            self._columns.append(column)
        return self._blocks[-1]

    def losses(self, subset: Sequence[int], candidates: np.ndarray, loss: Loss) -> np.ndarray:
        """Find the weight that is lost once each candidate has joined the subset."""
        blocks, most = self.after(subset), int(self._sample.codes.levels[candidates].max())
        self.seconds_spent += _SECONDS_PER_CALL + _SECONDS_PER_ROW * len(blocks.rows) * len(candidates)
        return _losses(*blocks, self._matrix, candidates, most, self._label, self._weights, int(loss))

    def seconds(self, subset: Sequence[int]) -> float:
        """Guess the time to score the subset with one more column, just after the subset itself."""
        return 1e-6 + 4e-9 * len(self.after(subset).rows)


class SparseBlocks(MixedBlocks):
    """The same for sparse codes, in a time that follows their entries."""

    @lazy
    def _entries(self) -> Any:
        """A sparse matrix of the cells that are off their column's zero level, with their level plus one."""
        from scipy.sparse import csc_array

        codes: Any = self._sample.codes
        is_set = codes.entry_levels != codes.zero_levels.repeat(np.diff(codes.starts))
        levels = is_set * (codes.entry_levels.astype(np.int64) + 1)
        matrix = csc_array(
            (levels, codes.entry_rows, codes.starts), (codes.rows, len(codes.levels)), copy=True
        )
        matrix.eliminate_zeros()
        return matrix

    def after(self, subset: Sequence[int]) -> Blocks:
        # Subsets of sparse columns are long, so their rows are told apart in one pass, by a hash of their entries.
        entries = self._entries[:, np.array(subset, np.intp)]
        self.seconds_spent += 30 * _SECONDS_PER_CALL + _SECONDS_PER_ROW * (
            10 * len(self._label) + entries.nnz
        )
        keys = np.random.default_rng(0).integers(2**63, size=len(subset))
        distinct, codes = np.unique(entries @ keys, return_inverse=True)
        return Blocks(*split_mixed(*self._blocks[0], codes, len(distinct), self._label))

    def losses(self, subset: Sequence[int], candidates: np.ndarray, loss: Loss) -> np.ndarray:
        """Only the blocks that hold one of a candidate's entries can change."""
        rows, starts = self.after(subset)
        classes, blocks = self._sample.label.levels, len(starts) - 1
        block_of = np.full(len(self._label), -1)
        block_of[rows] = np.arange(blocks).repeat(np.diff(starts))

        def summed(keys: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            distinct, codes = np.unique(keys, return_inverse=True)
            cells = codes * classes + self._label[members]
            return distinct, np.bincount(cells, self._weights[members], len(distinct) * classes).reshape(
                -1, classes
            )

        entries = self._entries[:, candidates].tocoo()
        members, columns, levels = (
            each[block_of[entries.row] >= 0] for each in (*entries.coords, entries.data)
        )
        pairs, most = columns.astype(np.int64) * blocks + block_of[members], levels.max(initial=0) + 1
        whole = summed(block_of[rows], rows)[1]
        (cells, split_off), (pairs, taken) = summed(pairs * most + levels, members), summed(pairs, members)
        before = whole[pairs % max(1, blocks)]
        changes = np.append(_costs(split_off, loss), _costs(before - taken, loss) - _costs(before, loss))
        owners = np.append(cells // most, pairs) // max(1, blocks)
        return _costs(whole, loss).sum() + np.bincount(owners, changes, len(candidates))

    def seconds(self, subset: Sequence[int]) -> float:
        return 1e-6 + 1e-7 * self._entries.nnz / self._entries.shape[1]


def _costs(blocks: np.ndarray, loss: Loss) -> np.ndarray:
    """Find what each row of a table of blocks by classes costs."""
    blocks = np.where(blocks > 1e-9, blocks, 0.0)  # Rounding can leave weight in a class that has no rows.
    totals = blocks.sum(axis=1)
    if loss == Loss.ENTROPY:
        return n_log_n_of(totals) - n_log_n_of(blocks).sum(axis=1)
    return totals - blocks.max(axis=1) if loss == Loss.MINORITY else totals * ((blocks > 0).sum(axis=1) > 1)


@kernel
def _losses(
    rows: np.ndarray,
    starts: np.ndarray,
    matrix: np.ndarray,
    columns: np.ndarray,
    levels: int,
    label: np.ndarray,
    weights: np.ndarray,
    loss: int,
) -> np.ndarray:
    """Find the loss with each of these columns, which are rows of the matrix of codes."""
    result = np.zeros(len(columns))
    # For each level of a block: its weight, that of the class being read, and a sum over finished classes.
    total, run, finished = np.zeros(levels), np.zeros(levels), np.zeros(levels)
    reading, seen = np.full(levels, -1), np.empty(levels, np.int64)
    for position in range(len(columns)):
        codes = matrix[columns[position]]
        for block in range(len(starts) - 1):
            found = 0
            for row in rows[starts[block] : starts[block + 1]]:
                level = codes[row]
                if reading[level] != label[row]:
                    if reading[level] < 0:
                        seen[found] = level
                        found += 1
                    else:
                        size, before = run[level], finished[level]
                        finished[level] = before + n_log_n(size) if loss == 0 else max(before, size)
                        total[level] += size
                    reading[level], run[level] = label[row], 0.0
                run[level] += weights[row]
            for used in seen[:found]:
                if total[used] > 0:
                    size, whole = run[used], total[used] + run[used]
                    if loss == 0:
                        result[position] += n_log_n(whole) - finished[used] - n_log_n(size)
                    else:
                        result[position] += whole - (max(finished[used], size) if loss == 1 else 0.0)
                reading[used], total[used], finished[used] = -1, 0.0, 0.0
    return result
