"""Yes-or-no findings about the rows, each with the fewest rows that could overturn it."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Verdict(NamedTuple):
    holds: bool
    margin: float = math.inf
    """Adding, removing or changing fewer rows than this cannot overturn it."""

    def __invert__(self) -> "Verdict":
        return Verdict(not self.holds, self.margin)


def above(count: float, bar: float, pace: float = 1) -> Verdict:
    """Test whether a count exceeds a bar, where one row moves their difference by at most `pace`."""
    rows = abs(count - bar) / pace
    return (
        Verdict(True, max(1, math.ceil(rows - 1e-9))) if count > bar else Verdict(False, int(rows - 1e-9) + 1)
    )


def every(verdicts: Iterable[Verdict], enough: float = math.inf) -> Verdict:
    """Test whether all hold. Once one fails by a margin of `enough`, the later ones are not asked for."""
    least, firmest_failure = math.inf, 0.0
    for holds, margin in verdicts:
        if holds:
            least = min(least, margin)
        elif (firmest_failure := max(firmest_failure, margin)) >= enough:
            break
    return Verdict(False, firmest_failure) if firmest_failure else Verdict(True, least)


def some(verdicts: Iterable[Verdict], enough: float = math.inf) -> Verdict:
    """Test whether at least one holds."""
    return ~every((~verdict for verdict in verdicts), enough)
