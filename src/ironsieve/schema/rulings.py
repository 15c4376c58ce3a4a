"""Yes-or-no findings about the rows, each with the fewest rows that could overturn it."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Ruling(NamedTuple):
    holds: bool
    margin: float = math.inf
    """Adding, removing or changing fewer rows than this cannot overturn it."""

    def __invert__(self) -> "Ruling":
        return Ruling(not self.holds, self.margin)


def above(count: float, bar: float, pace: float = 1) -> Ruling:
    """Test whether a count exceeds a bar, where one row moves their difference by at most `pace`."""
    rows = abs(count - bar) / pace
    return (
        Ruling(True, max(1, math.ceil(rows - 1e-9))) if count > bar else Ruling(False, int(rows - 1e-9) + 1)
    )


def every(rulings: Iterable[Ruling], enough: float = math.inf) -> Ruling:
    """Test whether all hold. Once one fails by a margin of `enough`, the later ones are not asked for."""
    least, firmest_failure = math.inf, 0.0
    for holds, margin in rulings:
        if holds:
            least = min(least, margin)
        elif (firmest_failure := max(firmest_failure, margin)) >= enough:
            break
    return Ruling(False, firmest_failure) if firmest_failure else Ruling(True, least)


def some(rulings: Iterable[Ruling], enough: float = math.inf) -> Ruling:
    """Test whether at least one holds."""
    return ~every((~ruling for ruling in rulings), enough)
