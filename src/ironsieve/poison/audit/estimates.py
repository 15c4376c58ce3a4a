"""Means with 95% intervals, and the measures of likeness that an audit reports."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from ironsieve import stability
from ironsieve.report.estimate import Estimate

Picks = Collection[int]


def mean_of(values: Sequence[float] | np.ndarray, lowest: float = 0, highest: float = 1) -> Estimate:
    """The mean, with a t interval that is cut to the possible range."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return _interval(float(np.mean(values)), error, len(values), lowest, highest)


def difference(values: Sequence[float] | np.ndarray) -> Estimate:
    """The mean of paired differences."""
    return mean_of(values, -np.inf, np.inf)


def _interval(mean: float, error: float, count: int, lowest: float, highest: float = 1) -> Estimate:
    margin = float(stdtrit(count - 1, 0.975) * error)
    return Estimate(mean, max(lowest, mean - margin), min(float(highest), mean + margin))


def kuncheva(a: Picks, b: Picks, columns: int) -> float:
    """Nogueira's extension, because a selection can come out shorter than k."""
    return 1.0 if set(a) == set(b) else stability.nogueira([a, b], columns)


def pairwise(
    measure: Callable[[Picks, Picks], float], selections: Sequence[Picks], lowest: float
) -> Estimate:
    """The mean over all pairs. Pairs share selections, so the interval comes from a jackknife."""
    count = len(selections)
    likeness = np.zeros((count, count))
    for a, b in combinations(range(count), 2):
        likeness[a, b] = likeness[b, a] = measure(selections[a], selections[b])
    without_each = (likeness.sum() - 2 * likeness.sum(axis=0)) / ((count - 1) * (count - 2))
    return _interval(
        float(likeness.sum() / (count * (count - 1))),
        np.sqrt((count - 1) * without_each.var()),
        count,
        lowest,
    )


def nogueira(selections: Sequence[Picks], columns: int) -> Estimate:
    if len(set(map(frozenset, selections))) == 1:
        return Estimate(1.0, 1.0, 1.0)
    low, high = stability.nogueira_interval(selections, columns)
    return Estimate(float(low + high) / 2, max(-1.0, float(low)), min(1.0, float(high)))
