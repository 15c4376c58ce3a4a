"""Numbers that stand for no value, such as -999, in formats and frames that hold them as numbers."""

import re
from collections.abc import Sequence

import numpy as np

from ironsieve.io.arrow import ArrowColumn, blanked, decoded, is_number, to_numbers
from ironsieve.io.chunk import NUMBER
from ironsieve.io.matrix import Matrix


def is_missing(numbers: np.ndarray, missing: Sequence[str]) -> np.ndarray:
    """Tell which numbers the user has named among the texts that mean "no value"."""
    named = _numbers(missing)
    # Single precision rounds a number such as -9.9, even if it is widened later.
    with np.errstate(over="ignore"):
        rounded = named.astype(np.float32)
    is_rounded = np.isfinite(rounded) & ((named != np.floor(named)) | (numbers.dtype == np.float32))
    return np.isin(numbers, [*named, *rounded[is_rounded]])


def without_missing(columns: Sequence[ArrowColumn], missing: Sequence[str]) -> Sequence[ArrowColumn]:
    """Blank those numbers in a chunk's columns. The cells that a sparse matrix leaves out stay zero."""
    if not len(_numbers(missing)):
        return columns
    if isinstance(columns, Matrix):
        return _matrix_without(columns, missing)
    return [
        blanked(column, is_missing(to_numbers(values)[0], missing))
        if is_number(values := decoded(column))
        else column
        for column in columns
    ]


def _numbers(missing: Sequence[str]) -> np.ndarray:
    return np.array([float(text) for text in missing if re.fullmatch(NUMBER, text)])


def _matrix_without(matrix: Matrix, missing: Sequence[str]) -> Matrix:
    numbers = matrix.numbers
    cells = numbers.data if matrix.sparse else numbers
    is_plain = ~np.isin(np.arange(len(matrix)), list(matrix.levels))
    gaps = is_missing(cells, missing) & (
        is_plain.repeat(np.diff(numbers.indptr)) if matrix.sparse else is_plain
    )
    if gaps.any():
        cells = np.where(gaps, np.nan, cells)
        numbers = (
            type(numbers)((cells, numbers.indices, numbers.indptr), numbers.shape) if matrix.sparse else cells
        )
    levels = without_missing(list(matrix.levels.values()), missing)
    return Matrix(numbers, dict(zip(matrix.levels, levels, strict=True)))
