"""Decide whether a label's numbers are an amount, or the numbers of classes."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from ironsieve.schema.rulings import Ruling, above, every, some
from ironsieve.schema.vocabulary import is_named

_CLASSES = r".*(class|categor|type|digit|cluster).*"
"""Numbers with such a name stand for classes, even if they are spread as counts are."""


def is_amount(name: Hashable, values: np.ndarray, rows: np.ndarray) -> Ruling:
    """Test whether numbers are measured or counted, from their sorted distinct values and the rows of each."""
    sizes = sorted(rows.tolist(), reverse=True)
    # The commonest value is left out of each share, since amounts such as claims are mostly zero.
    others = sum(sizes[1:])
    is_count = every(_like_counts(name, values, rows, sizes), others / 5)
    is_measured = every(_like_measures(values, rows, sizes), others / 5)
    return some((is_count, is_measured))


def _like_measures(values: np.ndarray, rows: np.ndarray, sizes: list[int]) -> Iterator[Ruling]:
    """Measures take many values, which are fractions or too many to be classes."""
    total, distinct, others = sum(sizes), len(sizes), sum(sizes[1:])
    yield every((above(distinct, 20), above(sum(sizes[10:]), 0.25 * others, 1.25)))
    numbers = values.astype(float)
    has_fractions = above(int(rows[numbers != np.floor(numbers)].sum()), 0.1 * others, 1.1)
    breaks = np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1] + 1, [True]]))
    is_numbered = Ruling(np.diff(breaks).max() > 0.97 * distinct and 3 * distinct <= total, 1)
    yield some((has_fractions, every((above(distinct, 2 * math.sqrt(total), 2), ~is_numbered))))


def _like_counts(name: Hashable, values: np.ndarray, rows: np.ndarray, sizes: list[int]) -> Iterator[Ruling]:
    """The rows of counts rise to one peak and then thin out gently. Those of classes jump about, or end at once."""
    yield above(sum(sizes[3:]), 0.25 * sum(sizes[1:]), 1.25)
    yield Ruling(not is_named(name, _CLASSES))
    yield above(sum(sizes[5:]), 0.03 * sum(sizes) + 5, 1.03)
    # Eight classes can rise and fall by chance, and lose nothing as classes if they are counts after all.
    yield above(sum(sizes[8:]), 0.01 * sum(sizes), 1.01)
    is_positive = values > 0  # Zero may be far commoner than one.
    numbers, rows = values[is_positive].astype(float), rows[is_positive]
    following = np.append(np.where(numbers[1:] == numbers[:-1] + 1, rows[1:], 0), 0)
    falls, peak = np.maximum(rows - following, 0), int(rows.max(initial=0))
    # The square roots allow for chance: they ask for more evidence in the first test, and forgive in the last.
    is_gentle = above(0.6 * peak - math.sqrt(peak), int(falls.max(initial=0)), 3)
    # A long scale, such as a percentage, may end at once if it thins out on its other side.
    is_long = above(sum(sizes[30:]), 0.02 * sum(sizes), 1.02)
    yield some((is_gentle, every((is_long, above(sum(sizes[1:11]), 3 * sum(sizes[20:30]), 4)))))
    yield above(0.01 * sum(sizes) + 0.7 * float(np.sqrt(rows).sum()), int(falls.sum()) - peak, 5)
