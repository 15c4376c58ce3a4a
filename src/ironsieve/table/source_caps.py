"""Cap the weight of each source of rows (a host, a sensor, a day), so that a flood cannot take over."""

import math

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError

_HANDFUL = 32
_MOST_RATIO_OF_TWO = 4


def stray_sources(rising_sizes: np.ndarray) -> int:
    """Count the smallest sources that together hold only a handful of rows. The largest is never among them."""
    return int(rising_sizes[:-1].cumsum().searchsorted(_HANDFUL, side="right"))


def median_cap(rising_sizes: np.ndarray) -> int:
    """Round the median size up to a power of two, so that a few more sources seldom move it."""
    return 2 ** max(0, math.ceil(math.log2(rising_sizes[(len(rising_sizes) - 1) // 2])))


def default_cap(sizes: np.ndarray) -> int:
    """Find the cap from the weight of each source: the median of those that are not strays."""
    sizes = np.sort(sizes[sizes > 0])
    sizes = sizes[stray_sources(sizes) :]
    if len(sizes) == 2 and sizes[1] > _MOST_RATIO_OF_TWO * sizes[0]:
        raise InputError(
            f"There are only two sources to speak of, with {sizes[0]:,.0f} and {sizes[1]:,.0f} rows, and either could "
            "be the odd one. Give cap as a number."
        )
    return median_cap(sizes)


def capped(sources: Partition, weights: np.ndarray | None, cap: int | None) -> tuple[np.ndarray, int]:
    """Find the rows' weights once no source has more than the cap, and that cap."""
    sizes = sources.sizes(weights)
    cap = cap or default_cap(sizes)
    shares = cap / np.maximum(sizes, cap)[sources.codes]
    return shares if weights is None else shares * weights, cap
