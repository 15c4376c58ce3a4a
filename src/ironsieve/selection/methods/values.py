"""Some columns as floats, without making the rest of a sparse table dense."""

import numpy as np

from ironsieve.preparation.floats import quantities, quantity
from ironsieve.preparation.problem import Problem


def values_of(problem: Problem, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give these columns as the rows of a matrix, with codes standing for names, and say which hold names."""
    sparse = problem.data.features.sparse
    if sparse is None:
        return quantities(problem, columns)
    part = sparse[:, columns].astype(float)
    values = part.T.toarray(order="C")
    if np.isinf(part.data).any():
        values[:] = [quantity(problem, column) for column in columns.tolist()]
    return values, np.zeros(len(columns), bool)
