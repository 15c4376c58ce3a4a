"""The rows that some columns leave undecided: those in blocks that still hold several classes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.mixed import split_mixed
from ironsieve.counting.sparse import SparseCodes
from ironsieve.schema.hashes import scrambled
from ironsieve.selection.subset_search.losses import Loss, dense_losses, sparse_losses
from ironsieve.table.problem import Problem

_PART_ROWS = 2048
_SECONDS_PER_ROW = 1.2e-8
_SECONDS_PER_CALL = 1e-5


class Blocks(NamedTuple):
    """Block i is rows[starts[i] : starts[i + 1]]. Splitting is stable, so its rows stay sorted by class."""

    rows: np.ndarray
    starts: np.ndarray

    def halves(self) -> tuple["Blocks", "Blocks"]:
        rows, starts = self
        middle = len(starts) // 2
        border = starts[middle]
        return Blocks(rows[:border], starts[: middle + 1]), Blocks(rows[border:], starts[middle:] - border)


class MixedBlocks(ABC):
    """Finds the mixed blocks of any subset of a problem's usable columns."""

    def __init__(self, problem: Problem) -> None:
        sample = self._sample = problem.sample
        self._label = sample.label.codes.astype(np.int64)
        self._weights = np.ones(sample.codes.rows) if sample.weights is None else sample.weights.astype(float)
        self._unsplit = Blocks(self._label.argsort(kind="stable"), np.array([0, sample.codes.rows]))
        self.seconds_spent = 0.0
        """Estimated rather than read from a clock, so that a search with a budget ends alike on any machine."""

    @staticmethod
    def of(problem: Problem) -> "MixedBlocks":
        return (_Sparse if isinstance(problem.sample.codes, SparseCodes) else _Dense)(problem)

    def rows(self, subset: Sequence[int]) -> np.ndarray:
        """List the rows that the subset leaves in mixed blocks."""
        return self._after(subset).rows

    def losses(self, subset: Sequence[int], candidates: np.ndarray, loss: Loss) -> np.ndarray:
        """Find the loss for each unit of weight, once each candidate has joined the subset."""
        return self._losses(self._after(subset), candidates, loss) / self._sample.total

    def surely_exceeds(self, subset: Sequence[int], loss: Loss, bar: float) -> bool:
        """Whether a quick look at some of the rows shows that the subset's loss is above the bar."""
        return False

    @abstractmethod
    def seconds(self, subset: Sequence[int]) -> float:
        """Guess the time to score the subset with one more column, just after the subset itself."""

    @abstractmethod
    def _after(self, subset: Sequence[int]) -> Blocks: ...

    @abstractmethod
    def _losses(self, blocks: Blocks, candidates: np.ndarray, loss: Loss) -> np.ndarray: ...


class _Dense(MixedBlocks):
    """Remembers the blocks after each column of the last subset, since a search's next one begins alike."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        codes, columns = problem.sample.codes, np.flatnonzero(problem.usable)
        self._codes = np.stack([codes.column(column).codes for column in columns.tolist()])
        self._slots = problem.usable.cumsum() - 1
        self._levels = codes.levels[columns].astype(np.int64)
        self._columns: list[int] = []
        self._blocks = [self._unsplit]
        self._after_one = lru_cache(8)(lambda column: self._split(self._unsplit, column))

    def surely_exceeds(self, subset: Sequence[int], loss: Loss, bar: float) -> bool:
        # Losses add up over the blocks, so following the first few down to the last column often settles it.
        if len(subset) < 2 or len(self._label) < 4 * _PART_ROWS:
            return False
        found, waiting = 0.0, [(self._after_one(subset[0]), 1)]
        while waiting and found <= bar:
            part, depth = waiting.pop()
            if len(part.rows) > _PART_ROWS and len(part.starts) > 2:
                waiting += [(half, depth) for half in part.halves()]
            elif depth + 1 == len(subset):
                found += self._losses(part, np.array(subset[-1:]), loss)[0] / self._sample.total
            elif len(part.rows):
                waiting.append((self._split(part, subset[depth]), depth + 1))
        return found > bar

    def seconds(self, subset: Sequence[int]) -> float:
        return 1e-6 + 4e-9 * len(self.rows(subset))

    def _split(self, blocks: Blocks, column: int) -> Blocks:
        self.seconds_spent += _SECONDS_PER_CALL + _SECONDS_PER_ROW * len(blocks.rows)
        slot = self._slots[column]
        return Blocks(*split_mixed(*blocks, self._codes[slot], self._levels[slot], self._label))

    def _after(self, subset: Sequence[int]) -> Blocks:
        depth = 0
        for old, new in zip(self._columns, subset, strict=False):
            if old != new:
                break
            depth += 1
        del self._columns[depth:], self._blocks[depth + 1 :]
        for column in subset[depth:]:
            if not len(self._blocks[-1].rows):
                break
            is_first = not self._columns
            self._blocks.append(
                self._after_one(column) if is_first else self._split(self._blocks[-1], column)
            )
            self._columns.append(column)
        return self._blocks[-1]

    def _losses(self, blocks: Blocks, candidates: np.ndarray, loss: Loss) -> np.ndarray:
        self.seconds_spent += _SECONDS_PER_CALL + _SECONDS_PER_ROW * len(blocks.rows) * len(candidates)
        slots = self._slots[candidates]
        return dense_losses(*blocks, self._codes, slots, self._levels, self._label, self._weights, int(loss))


class _Sparse(MixedBlocks):
    """Subsets of sparse columns are long, so their rows are told apart in one pass, by a hash of their entries."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        codes = problem.sample.codes
        assert isinstance(codes, SparseCodes)
        self._codes = codes.starts, codes.entry_rows, codes.entry_levels, codes.zero_levels
        self._column_entries = len(codes.entry_rows) / len(codes.levels)

    def seconds(self, subset: Sequence[int]) -> float:
        return 1e-6 + 2e-8 * self._column_entries

    def _after(self, subset: Sequence[int]) -> Blocks:
        self.seconds_spent += _SECONDS_PER_ROW * (10 * len(self._label) + self._column_entries * len(subset))
        hashes = _row_hashes(self._codes, np.array(subset, np.int64), len(self._label))
        distinct, codes = np.unique(hashes, return_inverse=True)
        return Blocks(*split_mixed(*self._unsplit, codes, len(distinct), self._label))

    def _losses(self, blocks: Blocks, candidates: np.ndarray, loss: Loss) -> np.ndarray:
        columns, classes = candidates.astype(np.int64), self._sample.label.levels
        return sparse_losses(*blocks, self._codes, columns, self._label, classes, self._weights, int(loss))


@kernel
def _row_hashes(
    codes: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray], columns: np.ndarray, rows: int
) -> np.ndarray:
    starts, entry_rows, entry_levels, zero_levels = codes
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        for entry in range(starts[column], starts[column + 1]):
            if entry_levels[entry] != zero_levels[column]:
                hashes[entry_rows[entry]] += scrambled(np.uint64((column + 1 << 32) + entry_levels[entry]))
    return hashes
