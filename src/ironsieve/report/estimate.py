"""A measured figure with its uncertainty."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """A mean, with its 95% interval."""

    mean: float
    low: float
    high: float
