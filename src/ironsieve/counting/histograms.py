"""Count one column at a time: for weighted rows and for columns with many levels."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import joined_ranges

_CHUNK = 4096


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
        """Count these rows by (given level, class, level of every column in turn)."""
        shape = given.levels, label.levels, self.levels.sum()
        table = np.zeros(shape, np.uint32 if self.weights is None else np.float64)
        _count(
            self.matrix, self.members, self.levels, given.codes, label.codes, self.weights, start, stop, table
        )
        return table

    def unpack(self, counts: np.ndarray, starts: np.ndarray, table: np.ndarray) -> None:
        """Put counts in a table by (group, level of every column in turn), where each slot has its start."""
        table[:, joined_ranges(starts[self.slots], self.levels)] = counts.reshape(len(table), -1)


@kernel
def _count(
    matrix: np.ndarray, members: np.ndarray, levels: np.ndarray, given: np.ndarray, label: np.ndarray,
    weights: np.ndarray | None, start: int, stop: int, table: np.ndarray,
) -> None:  # fmt: skip
    lines, cells = np.empty(_CHUNK, np.uintp), table.flat
    for top in range(start, stop, _CHUNK):
        chunk, origin = min(_CHUNK, stop - top), np.uintp(0)
        for row in range(chunk):
            lines[row] = (
                given[np.uintp(top + row)] * table.shape[1] + label[np.uintp(top + row)]
            ) * table.shape[2]
        for position in range(len(members)):
            codes = matrix[members[position], top:]
            for row in range(chunk):
                if weights is None:
                    cells[origin + lines[row] + codes[row]] += 1
                else:
                    cells[origin + lines[row] + codes[row]] += weights[np.uintp(top + row)]
            origin += np.uintp(levels[position])
