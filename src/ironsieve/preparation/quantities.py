"""Columns as floats, for the methods that measure distances or fit lines instead of counting."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.errors import InputError
from ironsieve.preparation.problem import Problem

MOST_DESIGN_BYTES = 2**33


def quantity(problem: Problem, column: int) -> np.ndarray | None:
    """Finite floats, or NaN where missing; infinities become the extreme finite values. None for names."""
    values = problem.data.features.column(column)
    if column in problem.preparation.categorical or (isinstance(values, Factor) and not values.ordered):
        return None
    if isinstance(values, Factor):
        values = np.append(values.values.astype(float), np.nan)[values.partition.codes]
    values = values.astype(float)
    if np.isinf(values).any():
        finite = values[np.isfinite(values)]
        varies = len(finite) and finite.min() < finite.max()
        values = values.clip(finite.min(), finite.max()) if varies else np.sign(values) * np.isinf(values)
    return values


def unit_range(values: np.ndarray) -> np.ndarray:
    """Each row scaled to run from 0 to 1."""
    low, high = (extreme.reduce(values, axis=-1, keepdims=True) / 2 for extreme in (np.fmin, np.fmax))
    return (values / 2 - low) / np.where(
        high > low, high - low, 1
    )  # Halves, so that no difference overflows.


def quantities(problem: Problem, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These columns as the rows of a matrix, with codes standing for names; and which are names."""
    matrix = problem.data.features.matrix
    if matrix is not None and not problem.preparation.categorical:
        values = matrix.T[columns].astype(float, order="C")
        if not np.isinf(values).any():
            return values, np.zeros(len(columns), bool)
    values, names = np.empty((len(columns), problem.data.rows)), np.zeros(len(columns), bool)
    for position, column in enumerate(columns.tolist()):
        numbers = quantity(problem, column)
        names[position] = numbers is None
        values[position] = problem.sample.codes.column(column).codes if numbers is None else numbers
    return values, names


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
        terms = np.concatenate([unit_range(values[~names]), *indicators])
        weights = problem.sample.weights
        shares = (
            np.full(problem.data.rows, 1 / problem.data.rows) if weights is None else weights / weights.sum()
        )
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
