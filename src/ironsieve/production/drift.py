"""Compare how each pick is spread now with how it was spread when it was selected."""

from collections.abc import Iterator

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.info.significance import Evidence
from ironsieve.production.findings import Drift
from ironsieve.selection.basis import Profile
from ironsieve.selection.chance import LEVEL
from ironsieve.selection.result import Selection
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem

_LEAST_SHIFT = 0.1
"""In a large table any shift is beyond chance, so it must also move this share of the rows."""


def drift_of(
    saved: Selection, features: Features, columns: list[int], problem: Problem | None
) -> tuple[Drift, ...]:
    """Test each pick that was saved with its bins, and give the largest shift first.

    `columns` are the picks' positions among the features, and `problem` holds the same rows if they have labels.
    """

    def found() -> Iterator[Drift]:
        for pick, profile, column in zip(saved.features, saved.basis.measures.profiles, columns, strict=True):
            if profile is not None:
                now = recounted(profile, features, column, problem.sample.row_weights if problem else None)
                shift, p_value = compared(np.array(profile.rows), np.array(now.rows))
                drifted = shift >= _LEAST_SHIFT and p_value < LEVEL / len(columns)
                relevance = max(0.0, float(problem.entropies.relevance[column])) if problem else None
                yield Drift(pick.name, shift, p_value, drifted, pick.relevance, relevance)

    return tuple(sorted(found(), key=lambda each: -each.shift))


def recounted(profile: Profile, features: Features, column: int, weights: np.ndarray | None) -> Profile:
    """Count a column's rows in the bins of a saved profile."""
    sizes = profile.cuts.apply(as_factor(features.column(column))).sizes(weights).astype(float)
    return profile._replace(rows=tuple(np.pad(sizes, (0, len(profile.rows) - len(sizes))).tolist()))


def compared(before: np.ndarray, now: np.ndarray) -> tuple[float, float]:
    """Find the total variation between two sets of counts, and the p-value of Pearson's chi-square test.

    >>> compared(np.array([50.0, 50.0]), np.array([5.0, 5.0]))
    (0.0, 1.0)
    """
    table = np.array([before, now])[:, before + now > 0]
    totals = table.sum(axis=1, keepdims=True)
    shift = float(np.abs(np.subtract(*(table / totals))).sum() / 2)
    expected = totals * table.sum(axis=0) / totals.sum()
    # In a cell that expects less than one row, a single row would look like proof.
    chi_square = (np.square(table - expected) / np.maximum(expected, 1)).sum()
    return shift, float(Evidence(chi_square / 2, (table.shape[1] - 1) / 2, totals.sum()).p_values())
