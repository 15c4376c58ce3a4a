"""Leave a method whose time grows steeply with the columns only the most promising of them."""

from collections.abc import Callable

import numpy as np

from ironsieve.errors import check_number
from ironsieve.table.problem import Problem


def check_candidates(most: int | None) -> None:
    """Check the option `candidates`, which is a count, or None for all columns."""
    check_number("candidates", 1 if most is None else most, 1, whole=True)


def screened(
    problem: Problem,
    most: int | None,
    k: int = 0,
    by: str = "relevance",
    promise: Callable[[Problem], np.ndarray] = lambda problem: problem.entropies.relevance,
) -> np.ndarray:
    """List, in rising order, the `most` usable columns of highest `promise`, but at least k, and the included ones.

    If that leaves any out, a note says so.
    """
    columns = np.flatnonzero(problem.usable)
    if most is None or len(columns) <= max(most, k):
        return columns
    best = columns[np.argsort(-promise(problem)[columns].round(9), kind="stable")[: max(most, k)]]
    problem.notes.append(
        f"Of {len(columns):,} columns, only the {len(best):,} with the highest {by} were candidates. "
        "The option `candidates` sets that number."
    )
    return np.union1d(best, np.array(problem.preparation.include, int))
