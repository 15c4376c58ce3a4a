"""What a counting back end must do, and how it declares what else it can."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.partition import Partition
from ironsieve.info.sample import Sample
from ironsieve.parallel.threads import Workers


class Cells(NamedTuple):
    """The cells of a table of levels against classes that hold any rows, level by level."""

    levels: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    """Of the rows alone, without the class weights."""

    @staticmethod
    def of(table: np.ndarray) -> "Cells":
        return Cells(*_cells_of(np.ascontiguousarray(table)))


@kernel
def _cells_of(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    levels, classes, weights = (
        np.empty(table.size, np.int64),
        np.empty(table.size, np.int64),
        np.empty(table.size),
    )
    used = 0
    for level in range(len(table)):
        for own in range(table.shape[1]):
            levels[used], classes[used], weights[used] = level, own, table[level, own]
            used += table[level, own] > 0
    return levels[:used], classes[:used], weights[:used]


class Backend(ABC):
    """Counts some columns of a sample, which are given in rising order and numbered from 0 as slots.

    A new back end subclasses this, and joins `BACKENDS` in backends.py. By default it does not weigh rows.
    """

    reads: ClassVar[type]
    """The type of codes that it counts."""
    weighs_rows: ClassVar[bool] = False
    """Whether it heeds `Sample.row_weights`. Every back end heeds the class weights."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample = sample
        self.columns = columns
        self.workers = workers

    @abstractmethod
    def entropies(self, given: Partition, with_class: bool) -> np.ndarray:
        """Find the plug-in H(f, given) and H(f, given, class) of each column f, as two rows.

        Without `with_class` only the first row holds.
        """

    def beside_columns(self, columns: Iterator[int], with_class: bool) -> dict[int, np.ndarray]:
        """Find `entropies` given the first of these columns of the sample, and those after it that come cheap."""
        column = next(columns)
        return {column: self.entropies(self.sample.codes.column(column), with_class)}

    @abstractmethod
    def level_sizes(self) -> np.ndarray:
        """Find the rows' weight, without the class weights, at each level of every column in turn."""

    @abstractmethod
    def table(self, given: Partition) -> np.ndarray:
        """Find the rows' weight by (given level, class, level of every column in turn)."""

    def cells(self, given: Partition) -> Cells:
        """Count one partition against the class."""
        label = self.sample.label
        if given.levels * label.levels <= 4 * len(label.codes):
            return Cells.of(given.against(label, self.sample.row_weights))
        used, cell_of_row = np.unique(given.cells(label), return_inverse=True)
        weights = np.bincount(cell_of_row, self.sample.row_weights).astype(float)
        return Cells(used // label.levels, used % label.levels, weights)

    def cells_of_column(self, column: int) -> Cells:
        """Count one column of the sample against the class."""
        return self.cells(self.sample.codes.column(column))

    def column(self, slot: int) -> Partition:
        return self.sample.codes.column(self.columns[slot])
