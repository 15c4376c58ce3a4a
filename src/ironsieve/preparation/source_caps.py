"""Cap the weight of each source of rows (a host, a sensor, a day), so that a flood cannot take over."""

import math

import numpy as np

from ironsieve.counting.partition import Partition


def default_cap(sizes: np.ndarray) -> int:
    """The median source's weight, rounded up to a power of two so that a few more sources seldom move it."""
    sizes = np.sort(sizes[sizes > 0])
    return 2 ** max(0, math.ceil(math.log2(sizes[(len(sizes) - 1) // 2])))


def capped(sources: Partition, weights: np.ndarray | None, cap: int | None) -> tuple[np.ndarray, int]:
    """The rows' weights once no source has more than the cap, and that cap."""
    sizes = sources.sizes(weights)
    cap = cap or default_cap(sizes)
    shares = cap / np.maximum(sizes, cap)[sources.codes]
    return shares if weights is None else shares * weights, cap
