"""Columns by their exact values, for proofs that must follow the rows into any bins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Sample


class ByValue(NamedTuple):
    counts: list[np.ndarray]
    """For each column, the weight of each distinct value in order."""
    ordered: list[bool]
    regroup: Callable[[list[Partition]], Sample]
    """Takes for each column the new level of each value, and last that of missing."""


def regrouped(
    columns: list[np.ndarray], label: Partition, weights: np.ndarray | None, look_ups: list[Partition]
) -> Sample:
    partitions = [
        Partition(new.codes.take(old), new.levels) for old, new in zip(columns, look_ups, strict=True)
    ]
    return Sample(Codes.of_partitions(partitions), label, weights)
