"""Take each distinct row of a few columns once, with the number of its repeats."""

import math
from collections.abc import Sequence

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.partition import Partition, code_type
from ironsieve.counting.runs import runs
from ironsieve.info.sample import Sample

MOST_CELLS = 2**62

Cells = tuple[np.ndarray, np.ndarray]
"""The rising numbers of the cells that have rows, and the rows of each."""


def joint_cells(parts: Sequence[Partition]) -> Cells:
    """Count the rows by their levels in all these parts, of which there may be `MOST_CELLS` combinations."""
    is_small = math.prod(part.levels for part in parts) < 2**32
    cells: np.ndarray = np.zeros(len(parts[0].codes), np.uint32 if is_small else np.uint64)
    for codes, levels in parts:
        cells *= levels
        cells += codes
    cells.sort()
    return runs(cells)


def as_rows(sample: Sample, found: Cells, shape: Sequence[int]) -> tuple[Sample, list[Partition]]:
    """Make a weighted row of each cell of a sample's columns and, last, its label. Give the columns beside it."""
    (cells, rows), parts = found, list[Partition]()
    for levels in reversed(shape):
        # The remainder fits in the last bits, which spares large arrays.
        last_bits = cells.astype(code_type(levels + 1))
        cells //= levels
        parts.insert(0, Partition.of(last_bits - cells.astype(last_bits.dtype) * levels, levels))
    label = parts.pop()
    return Sample(Codes.of_partitions([label]), label, rows * 1.0, sample.class_weights, sample.debias), parts
