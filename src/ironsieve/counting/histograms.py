"""Count one column at a time: for weighted rows and for columns with many levels."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.partition import Partition

_CHUNK = 8192


@dataclass
class Histograms:
    """Columns that are counted singly: the rows `members` of `matrix`. Their results belong in `slots`."""

    matrix: np.ndarray
    members: np.ndarray
    levels: np.ndarray
    slots: np.ndarray
    weights: np.ndarray | None

    def part(self, part: slice | np.ndarray) -> "Histograms":
        return Histograms(self.matrix, self.members[part], self.levels[part], self.slots[part], self.weights)

    def count(self, given: Partition, label: Partition, start: int, stop: int) -> np.ndarray:
        """Count these rows. The columns' tables lie end to end, each by (given level, class, own level)."""
        groups = given.levels * label.levels
        table = np.zeros(groups * int(self.levels.sum()), np.uint32 if self.weights is None else np.float64)
        _count(
            self.matrix, self.members, self.levels, given.codes, label.codes, label.levels, groups,
            self.weights, start, stop, table,
        )  # fmt: skip
        return table

    def unpack(self, counts: np.ndarray, starts: np.ndarray, table: np.ndarray) -> None:
        """Add counts to a table by (group, level of every column in turn), where each slot has its start."""
        _unpack(counts, self.levels, self.slots, starts, table)


@kernel
def _count(
    matrix: np.ndarray,
    members: np.ndarray,
    levels: np.ndarray,
    given: np.ndarray,
    label: np.ndarray,
    classes: int,
    groups: int,
    weights: np.ndarray | None,
    start: int,
    stop: int,
    table: np.ndarray,
) -> None:
    group_of = np.empty(_CHUNK, np.uint32)
    for top in range(start, stop, _CHUNK):
        chunk = min(_CHUNK, stop - top)
        chunk_given, chunk_label = given[top:], label[top:]
        for row in range(chunk):
            group_of[row] = chunk_given[row] * classes + chunk_label[row]
        origin = 0
        for position in range(len(members)):
            codes, cells = matrix[members[position], top:], table[origin:]
            stride = np.uintp(levels[position])
            for row in range(chunk):
                cell = group_of[row] * stride + codes[row]
                if weights is None:
                    cells[cell] += 1
                else:
                    cells[cell] += weights[np.uintp(top + row)]
            origin += groups * levels[position]


@kernel
def _unpack(
    counts: np.ndarray, levels: np.ndarray, slots: np.ndarray, starts: np.ndarray, table: np.ndarray
) -> None:
    origin = 0
    for column in range(len(levels)):
        for group in range(len(table)):
            for level in range(levels[column]):
                table[group, starts[slots[column]] + level] += counts[origin + level]
            origin += levels[column]
