"""The joint entropy of the first column, the first two, and so on, from one sort."""

from collections.abc import Sequence

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import runs
from ironsieve.info.sums import entropy_of

_BLOCK_ROWS = 2**15


def prefix_entropies(partitions: Sequence[Partition], weights: np.ndarray | None) -> list[float]:
    """Each row's codes become the digits of one integer, so that sorting groups the rows by every prefix."""
    widths = np.array([int(partition.levels - 1).bit_length() for partition in partitions])
    taken = max(2, int(np.count_nonzero(widths.cumsum() <= 64)))
    widths, rest = widths[:taken].tolist(), partitions[taken:]
    keys: np.ndarray = np.zeros(len(partitions[0].codes), np.uint32 if sum(widths) <= 32 else np.uint64)
    for start in range(0, len(keys), _BLOCK_ROWS):
        block = keys[start : start + _BLOCK_ROWS]
        for partition, width in zip(partitions, widths, strict=False):
            block <<= width
            block |= partition.codes[start : start + _BLOCK_ROWS]
    later = []
    if rest or weights is not None:
        keys, codes = np.unique(keys, return_inverse=True)
        so_far = Partition.of(codes, len(keys))
        later, counts = prefix_entropies([so_far, *rest], weights)[1:] if rest else [], so_far.sizes(weights)
    else:
        keys, counts = np.unique(keys, return_counts=True)
    entropies = []
    for width in reversed(widths):
        entropies.append(entropy_of(counts))
        keys >>= width
        keys, counts = runs(keys, counts)
    return entropies[::-1] + later
