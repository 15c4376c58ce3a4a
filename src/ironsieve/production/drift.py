"""Compare how each pick is spread now with how it was spread when it was selected."""

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.info.significance import Evidence
from ironsieve.production.findings import Drift
from ironsieve.selection.basis import Profile
from ironsieve.selection.chance import LEVEL
from ironsieve.selection.result import Selection
from ironsieve.table.problem import Problem


def drift_of(saved: Selection, problem: Problem, columns: list[int]) -> tuple[Drift, ...]:
    """Test each pick that was saved with its bins. `columns` are the picks' positions in the new rows."""
    found = []
    for pick, profile, column in zip(saved.features, saved.basis.measures.profiles, columns, strict=True):
        if profile is not None:
            shift, p_value = compared(np.array(profile.rows, float), _rows_in_bins(profile, problem, column))
            relevance = max(0.0, float(problem.entropies.relevance[column]))
            found.append(
                Drift(pick.name, shift, p_value, p_value < LEVEL / len(columns), pick.relevance, relevance)
            )
    return tuple(found)


def _rows_in_bins(profile: Profile, problem: Problem, column: int) -> np.ndarray:
    values = as_factor(problem.data.features.column(column))
    sizes = profile.cuts.apply(values).sizes(problem.sample.row_weights)
    return np.pad(sizes.astype(float), (0, len(profile.rows) - len(sizes)))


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
