"""Codes of a sparse matrix: only its stored entries, so that time and memory follow the non-zeros."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.partition import Partition, code_type


@dataclass(frozen=True)
class SparseCodes:
    rows: int
    starts: np.ndarray
    """Column j's entries are starts[j] : starts[j + 1], in order of level."""
    entry_rows: np.ndarray
    entry_levels: np.ndarray
    zero_levels: np.ndarray
    """For each column, the level of the rows without an entry."""
    levels: np.ndarray

    def column(self, index: int) -> Partition:
        entries, levels = slice(*self.starts[index : index + 2]), int(self.levels[index])
        codes = np.full(self.rows, self.zero_levels[index], code_type(levels))
        codes[self.entry_rows[entries]] = self.entry_levels[entries]
        return Partition.of(codes, levels)
