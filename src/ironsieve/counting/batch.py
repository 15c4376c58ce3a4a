"""The counting seam: some columns, and a way to count them against two partitions over a span of rows."""

from typing import Protocol

import numpy as np

from ironsieve.counting.partition import Partition


class Batch(Protocol):
    """Columns in units of `width`. Tables of different rows add."""

    width: int
    levels: np.ndarray
    """For each unit, the levels that its table has room for."""
    slots: np.ndarray
    """For each unit and lane, where that column's result belongs; -1 for a lane to ignore."""

    def count(self, given: Partition, label: Partition, start: int, stop: int) -> np.ndarray:
        """The units' tables end to end, each shaped (given level, class, own level, lane)."""
        ...
