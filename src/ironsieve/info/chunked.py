"""The back end for a table in parts. Each part keeps its codes, and sends back count tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import merged_runs
from ironsieve.errors import InputError
from ironsieve.info.backend import Backend
from ironsieve.info.dense import DenseBackend
from ironsieve.info.merging import MOST_CELLS, Cells, as_rows, joint_cells
from ironsieve.info.sample import Sample
from ironsieve.info.sums import table_entropies
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks
from ironsieve.parallel.threads import Workers

MOST_TABLE_CELLS = 2**23
MOST_JOINT_CELLS = 2**20


class Elsewhere(NamedTuple):
    """In the place of a `Partition`: the column that makes it, if any."""

    column: int | None
    levels: int


@dataclass(frozen=True)
class ChunkedCodes:
    parts: Chunks[Sample]
    rows: int
    levels: np.ndarray
    class_rows: np.ndarray

    def column(self, index: int) -> Elsewhere:
        return Elsewhere(int(index), int(self.levels[index]))


class ChunkedSample(Sample):
    """Its label and its columns are `Elsewhere`."""

    codes: Any

    @lazy
    def class_sizes(self) -> np.ndarray:
        return self.codes.class_rows * (1 if self.class_weights is None else self.class_weights)

    @lazy
    def whole(self) -> Any:
        return Elsewhere(None, 1)

    def jointly(self, columns: list[int]) -> tuple[Sample, list[Partition]]:
        """Each distinct row of these columns once, weighted. Stops at the columns whose rows are few enough."""
        levels, classes = self.codes.levels[columns].tolist(), self.label.levels
        # First all that one integer can number, in the hope that few of the cells have rows.
        for most in (MOST_CELLS, MOST_JOINT_CELLS):
            taken = sum(classes * math.prod(levels[: size + 1]) <= most for size in range(len(levels)))
            counting = partial(_joint_cells, columns[:taken])
            cells = self.codes.parts.map(counting).reduce(_added, "Counting the picks jointly")
            if len(cells[0]) <= MOST_JOINT_CELLS:
                break
        return as_rows(self, cells, [*levels[:taken], classes])


def _joint_cells(columns: list[int], part: Sample) -> Cells:
    return joint_cells([*map(part.codes.column, columns), part.label])


def _added(first: Cells, second: Cells) -> Cells:
    """Keep at most one cell past the limit, which is enough to show that it was passed."""
    cells, rows = merged_runs(np.append(first[0], second[0]), np.append(first[1], second[1]))
    return cells[: MOST_JOINT_CELLS + 1], rows[: MOST_JOINT_CELLS + 1]


class ChunkedBackend(Backend):
    """It can be given one column at a time, since no other partition exists in every part."""

    reads = ChunkedCodes
    sample: ChunkedSample

    def entropies(self, given: Any, with_class: bool) -> np.ndarray:
        sample, weights = self.sample, self.sample.class_weights
        tables = (
            [(sample.codes.levels[self.columns], self.by_class[None])]
            if given.column is None and sample.debias
            else self._counted(given, with_class or weights is not None)
        )
        by_class = 1 if weights is None else weights[:, None]
        return np.hstack([table_entropies(table * by_class, own, sample.total) for own, table in tables])

    def level_sizes(self) -> np.ndarray:
        return self.by_class.sum(axis=0)

    def table(self, given: Any) -> np.ndarray:
        return self._summed(self.columns, given.column, True)

    @lazy
    def by_class(self) -> np.ndarray:
        """The rows by (class, level of every column in turn). It is kept, since each count is a pass."""
        return np.hstack([table[0] for _, table in self._counted(self.sample.whole, True)])

    def _counted(self, given: Elsewhere, with_class: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Count the columns in groups whose tables are small, and yield each group's levels and table."""
        levels = self.sample.codes.levels
        cells = levels[self.columns] * given.levels * (self.sample.label.levels if with_class else 1)
        if cells.max() > MOST_TABLE_CELLS:
            raise InputError(
                f"A pair of columns and the classes make a table of {cells.max():,} cells, past the limit of "
                f"{MOST_TABLE_CELLS:,} for a table in parts. Use fewer bins or classes."
            )
        ends = np.flatnonzero(np.diff(cells.cumsum() // (MOST_TABLE_CELLS // 4))) + 1
        for columns in np.split(self.columns, ends):
            yield levels[columns], self._summed(columns, given.column, with_class)

    def _summed(self, columns: np.ndarray, given: int | None, with_class: bool) -> np.ndarray:
        def counted(part: Sample) -> np.ndarray:
            partition = part.whole if given is None else part.codes.column(given)
            return DenseBackend(part, columns, Workers(1)).against(partition, with_class)

        return self.sample.codes.parts.map(counted).reduce(np.add, "Counting")
