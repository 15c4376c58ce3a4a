"""How alike selections are. A selection is any collection of columns, or what `select` returned."""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

import numpy as np

from ironsieve.errors import InputError, check_number
from ironsieve.selection.result import Selection

__all__ = ["jaccard", "kuncheva", "nogueira", "nogueira_interval"]


def jaccard(a: Any, b: Any) -> float:
    """Divide the columns that two selections share by the columns that either has.

    This is not corrected for chance: two random selections of 30% of the columns score about 0.18.
    """
    a, b = _as_set(a), _as_set(b)
    return len(a & b) / len(a | b) if a or b else 1.0


def kuncheva(a: Any, b: Any, n_features: int) -> float:
    """Compare two selections of one size. The result is 1 if they are equal, and 0 on average if they are random."""
    a, b = _as_set(a), _as_set(b)
    if len(a) != len(b):
        raise InputError(f"Kuncheva's index needs equal sizes, not {len(a)} and {len(b)}. Use nogueira.")
    return nogueira([a, b], n_features)


def nogueira(selections: Iterable[Any], n_features: int) -> float:
    """Measure how alike several selections of any sizes are, as Nogueira, Sechidis and Brown (2018) do.

    For equal sizes, this is the mean of Kuncheva's index over all pairs.
    """
    return _stability([_as_set(selection) for selection in selections], n_features)[0]


def nogueira_interval(
    selections: Iterable[Any], n_features: int, confidence: float = 0.95
) -> tuple[float, float]:
    """Find the confidence interval of `nogueira`."""
    check_number("confidence", confidence, 0, 0.999999)
    sets = [_as_set(selection) for selection in selections]
    stability, shares = _stability(sets, n_features)
    sizes = np.array([len(columns) for columns in sets]) / n_features
    overlaps = np.array([sum(shares[column] for column in columns) for columns in sets]) / n_features
    mean = sizes.mean()
    influences = (overlaps - sizes * mean + stability / 2 * (2 * sizes * mean - sizes - mean + 1)) / (
        mean * (1 - mean)
    )
    margin = NormalDist().inv_cdf((1 + confidence) / 2) * 2 * math.sqrt(influences.var() / len(sets))
    return stability - margin, stability + margin


def _stability(sets: list[set], n_features: int) -> tuple[float, dict[Any, float]]:
    if len(sets) < 2:
        raise InputError("Stability needs at least two selections.")
    counts = Counter(column for columns in sets for column in columns)
    check_number("n_features", n_features, max(1, len(counts)), whole=True)
    picked, most = sum(counts.values()), len(sets) * n_features
    if picked in (0, most):
        raise InputError("Stability is undefined when no column, or every column, is selected.")
    disagreement = sum(count * (len(sets) - count) for count in counts.values())
    stability = 1 - disagreement * most / ((len(sets) - 1) * picked * (most - picked))
    return stability, {column: count / len(sets) for column, count in counts.items()}


def _as_set(selection: Any) -> set:
    return set(selection.indices if isinstance(selection, Selection) else selection)
