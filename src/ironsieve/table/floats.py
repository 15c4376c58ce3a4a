"""Columns as floats, for the methods that measure distances or fit lines instead of counting."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.io.matrix import Matrix
from ironsieve.table.data import Data
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem

MOST_DESIGN_BYTES = 2**33


def as_floats(features: Features, index: int, categorical: Collection[int]) -> np.ndarray | None:
    """Copy a column as floats, with NaN where it is missing. A column of names gives None."""
    column = features.column(index)
    if index in categorical or (isinstance(column, Factor) and not column.ordered):
        return None
    return column.spelled_out() if isinstance(column, Factor) else column.astype(float)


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


def centred(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Scale each row to a range of 1 and take off its mean, which leaves 0 where a value is missing. In place."""
    to_unit_range(values)
    missing = np.isnan(values)
    values[missing] = 0
    values -= (values @ shares / np.einsum("cr,r->c", ~missing, shares).clip(1e-300))[:, None]
    values[missing] = 0
    return values


def thin_columns(problem: Problem, columns: np.ndarray) -> tuple[np.ndarray, Any]:
    """Mark the columns that can stay sparse, and give them as the rows of a matrix, scaled to a range of 1.

    They are mostly zero, so their variance can be found without taking off their mean.
    """
    if (sparse := problem.data.features.sparse) is None:
        return np.zeros(len(columns), bool), np.empty((0, problem.data.rows))
    from scipy.sparse import csr_array

    halves = csr_array(sparse[:, columns].T, dtype=float) / 2
    ranges = (halves.max(axis=1).toarray().clip(0) - halves.min(axis=1).toarray().clip(max=0)).ravel()
    is_thin = np.isfinite(ranges) & (2 * np.diff(halves.indptr) <= problem.data.rows)
    return is_thin, halves[is_thin] / ranges[is_thin, None].clip(1e-300)


def indicators(groups: Partition) -> Any:
    """Give a sparse matrix of groups by rows, with a 1 for each row of a group."""
    from scipy.sparse import csc_array

    rows = len(groups.codes)
    return csc_array((np.ones(rows), groups.codes, np.arange(rows + 1)), (groups.levels, rows))


def variances(matrix: Any, shares: np.ndarray) -> np.ndarray:
    """Find the variance of each row of a dense or sparse matrix."""
    return matrix**2 @ shares - (matrix @ shares) ** 2


def as_dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class Design(NamedTuple):
    """Terms of variance 1: one for each quantity (its mean where missing), and one for each category."""

    terms: Any
    """Terms x rows. They are centred, unless the matrix is sparse."""
    owners: np.ndarray
    """The column of each term. A column's terms are adjacent."""
    is_category: np.ndarray
    shares: np.ndarray
    """The rows' weights, adding up to 1."""

    @staticmethod
    def parts(problem: Problem, columns: np.ndarray) -> Iterator["Design"]:
        """Yield the terms of these columns in parts, each sparse where that is smaller."""
        shares = row_shares(problem)

        def part(terms: Any, owners: np.ndarray, is_category: bool) -> Design:
            spreads = variances(terms, shares)
            # The floor is what rounding can leave to the indicator of a column's only category.
            spreads = np.where(spreads > 1e-12 * is_category, spreads, np.inf)
            return Design(
                terms / np.sqrt(spreads)[:, None], owners, np.full(len(owners), is_category), shares
            )

        is_thin, thin = thin_columns(problem, columns)
        values, names = quantities(problem, others := columns[~is_thin])
        yield part(centred(values[~names] if names.any() else values, shares), others[~names], False)
        yield part(thin, columns[is_thin], False)
        for column in others[names]:
            categories = problem.sample.codes.column(column)
            yield part(indicators(categories), column.repeat(categories.levels), True)

    @staticmethod
    def of(problem: Problem, columns: np.ndarray, may_be_sparse: bool = False) -> "Design":
        """Give all the terms of these columns in one matrix."""
        parts, owners, kinds, (shares, *_) = zip(*Design.parts(problem, columns), strict=True)
        if may_be_sparse and problem.data.features.sparse is not None:
            from scipy.sparse import vstack

            terms = vstack(parts, "csr")
        elif 8 * problem.data.rows * sum(map(len, owners)) > MOST_DESIGN_BYTES:
            raise InputError(
                f"With a term for each category, this method needs over {MOST_DESIGN_BYTES >> 30} GiB."
            )
        else:
            terms = np.concatenate(list(map(as_dense, parts)))
            terms -= (terms @ shares)[:, None]
        return Design(terms, np.concatenate(owners), np.concatenate(kinds), shares)

    def sums(self, factors: Any) -> np.ndarray:
        """Find the covariance of each term with each row of a dense or sparse matrix, as terms x those."""
        sums = as_dense(self.terms @ (factors * self.shares).T)
        return sums - np.outer(self.terms @ self.shares, factors @ self.shares)
