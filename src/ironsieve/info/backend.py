"""What a counting back end must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.info.sample import Sample
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers


class ClassCounts(NamedTuple):
    """The cells of a table of levels against classes, level by level. Empty ones may be left out."""

    levels: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    """Of the rows alone, without the class weights."""

    @staticmethod
    def of(table: np.ndarray) -> "ClassCounts":
        return ClassCounts(*_places(*table.shape), np.array(table, float, order="C").ravel())


@lru_cache(16)
def _places(levels: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.arange(levels * classes), classes)


class Backend(ABC):
    """Counts some columns of a sample, which are given in rising order and numbered from 0 as slots."""

    reads: ClassVar[type]
    """The type of codes that it counts."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample = sample
        self.columns = columns
        self.workers = workers

    @lazy
    def starts(self) -> np.ndarray:
        """Where each column's levels begin in a table, and then their number."""
        return np.concatenate([[0], self.sample.codes.levels[self.columns]]).cumsum()

    @lazy
    def by_class(self) -> np.ndarray | None:
        """The rows' weight by (class, level of every column in turn), where that is worth keeping."""
        return None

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

    def cells(self, given: Partition) -> ClassCounts:
        """Count one partition against the class."""
        label = self.sample.label
        if given.levels * label.levels <= 4 * len(label.codes):
            return ClassCounts.of(given.against(label, self.sample.row_weights))
        used, cell_of_row = np.unique(given.cells(label), return_inverse=True)
        weights = np.bincount(cell_of_row, self.sample.row_weights).astype(float)
        return ClassCounts(used // label.levels, used % label.levels, weights)

    def cells_of_column(self, column: int) -> ClassCounts:
        """Count one column of the sample against the class."""
        if self.by_class is None or len(self.columns) < len(self.sample.codes.levels):
            return self.cells(self.sample.codes.column(column))
        return ClassCounts.of(self.by_class[:, self.starts[column] : self.starts[column + 1]].T)

    def column(self, slot: int) -> Partition:
        return self.sample.codes.column(self.columns[slot])
