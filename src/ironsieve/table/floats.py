"""Columns as floats, for the methods that measure distances or fit lines instead of counting."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.io.matrix import Matrix
from ironsieve.table.data import Data
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem

MOST_DESIGN_BYTES = 2**33
_NARROW = 2**-12


def as_floats(features: Features, index: int, categorical: Collection[int]) -> np.ndarray | None:
    """Copy a column as floats, with NaN where it is missing. A column of names gives None."""
    column = features.column(index)
    if index in categorical or _holds_names(column):
        return None
    return column.spelled_out() if isinstance(column, Factor) else column.astype(float)


def _holds_names(column: np.ndarray | Factor) -> bool:
    return isinstance(column, Factor) and not column.ordered


def quantity(problem: Problem, column: int) -> np.ndarray | None:
    """Copy a column as finite floats, with NaN where it is missing. A column of names gives None."""
    values = as_floats(problem.data.features, column, problem.preparation.categorical)
    return None if values is None else _finite(values)


def numeric_label(data: Data) -> np.ndarray:
    """Copy the label of a regression as finite floats."""
    return _finite(data.raw_label.spelled_out())


def _finite(values: np.ndarray) -> np.ndarray:
    """Turn infinities into the extreme finite values."""
    if np.isinf(values).any():
        finite = values[np.isfinite(values)]
        varies = len(finite) and finite.min() < finite.max()
        values = values.clip(finite.min(), finite.max()) if varies else np.sign(values) * np.isinf(values)
    return values


def origin_and_unit(values: np.ndarray) -> tuple[float, float]:
    """Find where most of the numbers start and how far they range, if that is tiny or tiny beside their size.

    A tree would take them for equal: it reads 32-bit floats, and scikit-learn's also ignores small differences.
    Other numbers get 0 and 1, which leave them as they are.
    """
    finite = np.sort(values[np.isfinite(values)])
    for outer in (len(finite) // 20, 0) if len(finite) else ():
        low, high = float(finite[outer]), float(finite[-1 - outer])
        if low < high:
            return (low, high - low) if high - low < _NARROW * max(1, abs(low)) else (0.0, 1.0)
    return 0.0, 1.0


def well_scaled(values: np.ndarray) -> np.ndarray:
    """Give numbers in the terms of their `origin_and_unit`."""
    origin, unit = origin_and_unit(values)
    if (origin, unit) == (0, 1):
        return values
    with np.errstate(over="ignore"):
        return (values - origin) / unit


def to_unit_range(values: np.ndarray, which: np.ndarray | None = None) -> None:
    """Scale each row, or those in this mask, to run from 0 to 1. In place."""
    scaled = np.ones((len(values), 1), bool) if which is None else which[:, None]
    # Halves, so that no difference overflows.
    lows, highs = (extreme.reduce(values, axis=1, keepdims=True) / 2 for extreme in (np.fmin, np.fmax))
    values /= np.where(scaled, 2, 1)
    values -= np.where(scaled, lows, 0)
    values /= np.where(scaled & (highs > lows), highs - lows, 1)


def quantities(problem: Problem, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These columns as the rows of a matrix, with codes standing for names; and which are names."""
    features = problem.data.features
    matrix = features.matrix if features.sparse is None else Matrix(features.sparse[:, columns]).dense()
    if matrix is not None and not problem.preparation.categorical:
        values = (matrix.T if len(columns) == matrix.shape[1] else matrix.T[columns]).astype(float, order="C")
        if not np.isinf(values).any():
            return values, np.zeros(len(columns), bool)
    values, names = np.empty((len(columns), problem.data.rows)), np.zeros(len(columns), bool)
    for position, column in enumerate(columns.tolist()):
        numbers = quantity(problem, column)
        names[position] = numbers is None
        values[position] = problem.sample.codes.column(column).codes if numbers is None else numbers
    return values, names


def row_shares(problem: Problem) -> np.ndarray:
    weights = problem.sample.weights
    return np.full(problem.data.rows, 1 / problem.data.rows) if weights is None else weights / weights.sum()


def class_sums(problem: Problem, factors: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """For each term of the usable columns, its column and its weighted sum in each class. Sparse rows stay sparse.

    With `factors`, one for each row, the sum of the products over all rows instead.
    """
    columns, sparse, shares = (
        np.flatnonzero(problem.usable),
        problem.data.features.sparse,
        row_shares(problem),
    )
    groups, weights = (
        (problem.sample.label, shares) if factors is None else (problem.sample.whole, shares * factors)
    )
    if sparse is not None and np.isfinite(sparse.data).all():
        return columns, _sparse_sums(sparse[:, columns].astype(float), shares, groups, weights)
    named = {*problem.preparation.categorical}
    named |= {index for index, column in enumerate(problem.data.features.columns) if _holds_names(column)}
    is_named = np.isin(columns, list(named))
    numbers, names = columns[~is_named], columns[is_named]
    codes = problem.sample.codes
    sums = [_category_sums(codes.column(column), shares, groups, weights) for column in names.tolist()]
    return (
        np.concatenate([numbers, names.repeat(codes.levels[names])]),
        np.concatenate([Design.of(problem, numbers).sums(groups, weights), *sums]),
    )


def _category_sums(
    column: Partition, shares: np.ndarray, groups: Partition, weights: np.ndarray
) -> np.ndarray:
    """Sum each category's standardised indicator from a table of counts, without making the indicators."""
    sums = column.against(groups, weights)
    means = column.sizes(shares)[:, None]
    variances = means * (1 - means)
    return (sums - means * groups.sizes(weights)) / np.sqrt(np.where(variances > 1e-12, variances, np.inf))


def _sparse_sums(matrix: Any, shares: np.ndarray, groups: Partition, weights: np.ndarray) -> np.ndarray:
    """The cells that are set and the zeros are summed apart, each about the mean."""
    matrix.sum_duplicates()
    width, rows = matrix.shape[1], matrix.indices
    owners, sizes = np.arange(width).repeat(np.diff(matrix.indptr)), np.full(width, np.finfo(float).tiny)
    np.maximum.at(sizes, owners, np.abs(matrix.data))
    values, has_zeros = matrix.data / sizes[owners], np.diff(matrix.indptr) < len(shares)
    means = np.bincount(owners, values * shares[rows], width)
    values, zeros = values - means[owners], -means * has_zeros

    def summed(values: np.ndarray, zeros: np.ndarray, groups: Partition, weights: np.ndarray) -> np.ndarray:
        cells = owners * groups.levels + groups.codes[rows]
        sums = np.bincount(cells, (values - zeros[owners]) * weights[rows], width * groups.levels)
        return sums.reshape(width, -1) + np.outer(zeros, groups.sizes(weights))

    spread = np.sqrt(summed(values**2, zeros**2, Partition.whole(len(shares)), shares).clip(0))
    return summed(values, zeros, groups, weights) / np.where(spread > 1e-14, spread, np.inf)


@dataclass(frozen=True)
class Design:
    """Standardised terms: one for each quantity (its mean where missing), and one for each category."""

    terms: np.ndarray
    """Terms x rows."""
    owners: np.ndarray
    """The column of each term. A column's terms are adjacent."""
    is_category: np.ndarray
    shares: np.ndarray
    """The rows' weights, adding up to 1."""

    def sums(self, groups: Partition, weights: np.ndarray) -> np.ndarray:
        """Terms x groups: each term's weighted sum over each group's rows."""
        sums = [groups.sizes(term * weights) for term in self.terms]
        return np.array(sums).reshape(len(self.terms), groups.levels)

    @staticmethod
    def of(problem: Problem, columns: np.ndarray) -> "Design":
        values, names = quantities(problem, columns)
        levels = problem.sample.codes.levels[columns[names]]
        if 8 * problem.data.rows * (len(columns) + levels.sum()) > MOST_DESIGN_BYTES:
            raise InputError(
                f"With a term for each category, this method needs over {MOST_DESIGN_BYTES >> 30} GiB."
            )
        indicators = [
            codes == np.arange(count)[:, None] for codes, count in zip(values[names], levels, strict=True)
        ]
        to_unit_range(values, ~names)
        terms = np.concatenate([values[~names], *indicators]) if indicators else values
        shares = row_shares(problem)
        for term in np.flatnonzero(np.isnan(terms.sum(axis=1))):
            present = ~np.isnan(terms[term])
            terms[term, ~present] = (
                np.average(terms[term, present], weights=shares[present]) if present.any() else 0
            )
        terms -= (terms @ shares)[:, None]
        spread = np.sqrt(np.einsum("tr,tr,r->t", terms, terms, shares))
        terms /= np.where(spread > 1e-14, spread, np.inf)[:, None]
        owners = np.concatenate([columns[~names], columns[names].repeat(levels)])
        return Design(terms, owners, np.arange(len(terms)) >= np.count_nonzero(~names), shares)
