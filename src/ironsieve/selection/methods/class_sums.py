"""Each standardised column's sum in each class, in one pass over a matrix of ordinary floats."""

import numpy as np

from ironsieve.counting.compiled import kernel, read_only
from ironsieve.table import floats
from ironsieve.table.problem import Problem

_PART_CELLS = 2**19


def class_sums(problem: Problem, factors: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Find each term's column and its weighted sum in each class or, with `factors`, its sum of products."""
    quick = _in_one_pass(problem) if factors is None else None
    return quick or floats.class_sums(problem, factors)


def _in_one_pass(problem: Problem) -> tuple[np.ndarray, np.ndarray] | None:
    """Sum a matrix of floats without a standardised copy. Names, missing values and extreme numbers give None."""
    matrix, label = problem.data.features.matrix, problem.sample.label
    if matrix is None or matrix.dtype.char not in "fd" or problem.preparation.categorical:
        return None
    matrix, shares, columns = read_only(matrix), floats.row_shares(problem), np.flatnonzero(problem.usable)
    origin = matrix[0].astype(float)  # Sums of squares about 0 would lose a small spread about a large mean.
    step = max(_PART_CELLS // matrix.shape[1], 8 * label.levels)
    moments = problem.workers.map(
        lambda rows: _moments(matrix[rows], origin, label.codes[rows], label.levels, shares[rows]),
        [slice(top, top + step) for top in range(0, len(matrix), step)],
        problem.workers.worth(matrix.size / 2),
    )
    with np.errstate(all="ignore"):
        totals = np.sum(moments, axis=0)[:, columns]
        sums, squares = totals[:-1], totals[-1]
        means = sums.sum(axis=0)
        variances = squares - means**2
    if not (np.isfinite(squares) & (variances > 1e-5 * squares + 1e-280)).all():
        return None
    priors = problem.sample.class_sizes / problem.sample.total
    return columns, ((sums - np.outer(priors, means)) / np.sqrt(variances)).T


@kernel
def _moments(
    matrix: np.ndarray, origin: np.ndarray, label: np.ndarray, classes: int, shares: np.ndarray
) -> np.ndarray:
    """Add up each column's weighted distances from the origin in each class, and last their squares in all."""
    moments = np.zeros((classes + 1, len(origin)))
    squares = moments[classes]
    for row in range(len(matrix)):
        sums, share = moments[label[row]], shares[row]
        for column in range(len(origin)):
            gap = matrix[row, column] - origin[column]
            sums[column] += share * gap
            squares[column] += share * gap * gap
    return moments
