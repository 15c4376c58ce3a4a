"""Whether information beats chance, by a chi-square law that has the mean under shuffling.

Counting degrees of freedom fails on sparse tables, but the mean does not. The law's tail is Wilson and Hilferty's:
its cube root is nearly normal.
"""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

_LEAST_MEAN = 0.5  # One degree of freedom.
_PLAUSIBLE = 0.01
_NORMAL = NormalDist()


class Evidence(NamedTuple):
    """Information times the rows, in nats, for one column or an array of them."""

    found: Any
    expected: Any
    """The mean of `found` when the column is shuffled."""
    rows: float

    def beats_chance(self, level: float) -> Any:
        """Whether chance gives so much with a probability below `level`."""
        return self.found > self._bar(level)

    def is_plausible(self) -> Any:
        """Whether a column could be real: it passes a mild test, and tells more than any one row could.

        More `found`, less `expected` and fewer `rows` never turn it false, which the proofs rely on.
        """
        return self.found > np.maximum(self._bar(_PLAUSIBLE), math.log(max(self.rows, 1)) + 1)

    def p_values(self) -> np.ndarray:
        """Find the probability that chance gives so much."""
        mean = np.maximum(self.expected, _LEAST_MEAN)
        deviates = (np.cbrt(np.maximum(self.found, 0) / mean) - 1 + 1 / (9 * mean)) * np.sqrt(9 * mean)
        tails = np.vectorize(math.erfc, [float])(deviates / math.sqrt(2)) / 2
        return np.where(self.found > 1e-9, tails, 1.0)

    def _bar(self, level: float) -> Any:
        mean = np.maximum(self.expected, _LEAST_MEAN)
        spread = (9 * mean) ** -0.5
        root = 1 - spread * (spread + _NORMAL.inv_cdf(level))
        return mean * root * root * root
