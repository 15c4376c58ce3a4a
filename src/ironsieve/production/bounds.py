"""Bound how much worse one detector does than another on the honest rows.

An attacker can add rows, but cannot hide the honest ones. So the worst case is that the hostile rows are those on
which the first detector looks best beside the second.
"""

import math
from collections.abc import Hashable
from numbers import Integral, Real

import numpy as np

from ironsieve.errors import InputError
from ironsieve.production.findings import Shortfall

TOLERANCE = 0.01
CLASS_TOLERANCE = 0.1
STANDARD_ERRORS = 2.5


def hostile_rows(hostile: object, rows: int) -> int:
    """Turn a count or a share of hostile rows into a count, which must leave an honest row."""
    if isinstance(hostile, Real) and not isinstance(hostile, bool) and 0 <= float(hostile) < rows:
        if isinstance(hostile, Integral):
            return int(hostile)
        if (count := math.ceil(round(float(hostile) * rows, 6))) < rows:
            return count
    raise InputError(
        f"hostile must be a whole number below the {rows:,} rows, or a share from 0 to below 1; got {hostile!r}."
    )


def shortfall(
    of: Hashable,
    losses: np.ndarray,
    others: np.ndarray,
    hostile: int,
    tolerance: float,
    allows_for_chance: bool,
) -> Shortfall:
    """Compare two detectors' losses on some rows, of which at most `hostile` are not honest.

    With `allows_for_chance`, a bound above the tolerance still passes if too few rows stand behind it.

    >>> found = shortfall("errors", np.array([1, 0, 0, 0]), np.array([0, 1, 0, 0]), 1, 0.01, False)
    >>> found.measured, round(found.at_most, 2)
    (0.0, 0.33)
    """
    if not len(losses):
        return Shortfall(of, 0, 0.0, 0.0, 0.0, 0.0, tolerance, True, 0.0)
    differences = np.sort(losses.astype(float) - others)
    left_out = min(hostile, len(differences) - 1)
    at_most = float(differences[left_out:].mean())
    # Leaving out a row that only the first detector gets wrong would weaken the evidence against it.
    telling = differences[min(left_out, int(differences.searchsorted(0, "right"))) :]
    excess = telling.sum() - tolerance * len(telling)
    is_chance = allows_for_chance and excess <= STANDARD_ERRORS * math.sqrt(np.count_nonzero(telling))
    return Shortfall(
        of=of,
        rows=len(differences),
        with_picks=float(losses.mean()),
        with_all=float(others.mean()),
        measured=float(differences.mean()),
        at_most=at_most,
        tolerance=tolerance,
        passed=bool(at_most <= tolerance + 1e-12 or is_chance),
        excess=max(0.0, float(excess) / len(differences)),
    )


def is_above(losses: np.ndarray, allowed: float, honest_rows: float) -> bool:
    """Whether losses, if all of them fall on so many rows, have a mean above `allowed` by more than chance."""
    total, losses = float(losses.sum()), losses.astype(float)
    chance = STANDARD_ERRORS * math.sqrt(losses @ losses * max(0.25, 1 - allowed))
    return total - allowed * min(len(losses), max(honest_rows, total)) > chance
