"""The rows that some columns leave undecided: those in blocks that still hold several classes."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.mixed import split_mixed
from ironsieve.info.sums import n_log_n
from ironsieve.preparation.problem import Problem


class Loss(IntEnum):
    """What a block of weight n with class weights c costs. A block of one class costs nothing."""

    ENTROPY = 0  # n log n - sum c log c
    MINORITY = 1  # n - max c
    WEIGHT = 2  # n


class MixedBlocks:
    """Remembers the blocks after each column of the last subset, since a search's next one begins alike."""

    def __init__(self, problem: Problem) -> None:
        sample = self._sample = problem.sample
        self._label = sample.label.codes.astype(np.int64)
        self._weights = np.ones(sample.codes.rows) if sample.weights is None else sample.weights.astype(float)
        columns = np.flatnonzero(problem.usable)
        self._codes = np.stack([sample.codes.column(column).codes for column in columns.tolist()])
        self._slots, self._levels = problem.usable.cumsum() - 1, sample.codes.levels[columns].astype(np.int64)
        self._columns: list[int] = []
        # Splitting is stable, so each block's rows stay sorted by class.
        self._blocks = [(self._label.argsort(kind="stable"), np.array([0, sample.codes.rows]))]

    def _after(self, subset: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        depth = 0
        for old, new in zip(self._columns, subset, strict=False):
            if old != new:
                break
            depth += 1
        del self._columns[depth:], self._blocks[depth + 1 :]
        for position in range(depth, len(subset)):
            if not len(self._blocks[-1][0]):
                break
            slot = self._slots[subset[position]]
            self._blocks.append(
                split_mixed(*self._blocks[-1], self._codes[slot], self._levels[slot], self._label)
            )
            self._columns.append(subset[position])
        return self._blocks[-1]

    def rows(self, subset: Sequence[int]) -> np.ndarray:
        return self._after(subset)[0]

    def losses(self, subset: Sequence[int], candidates: np.ndarray, loss: Loss) -> np.ndarray:
        """The loss for each unit of weight, once each candidate has joined the subset."""
        rows, starts = self._after(subset)
        slots = self._slots[candidates]
        return (
            _losses(rows, starts, self._codes, slots, self._levels, self._label, self._weights, int(loss))
            / self._sample.total
        )


@kernel
def _losses(
    rows: np.ndarray,
    starts: np.ndarray,
    matrix: np.ndarray,
    slots: np.ndarray,
    levels: np.ndarray,
    label: np.ndarray,
    weights: np.ndarray,
    loss: int,
) -> np.ndarray:
    result, most = np.zeros(len(slots)), 1
    for slot in slots:
        most = max(most, levels[slot])
    # For each level of a block: its weight, that of the class being read, and a sum over finished classes.
    total, run, finished = np.zeros(most), np.zeros(most), np.zeros(most)
    reading, seen = np.full(most, -1), np.empty(most, np.int64)
    for position in range(len(slots)):
        codes = matrix[slots[position]]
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
