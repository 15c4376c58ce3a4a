"""From the cells that a sparse format lists to a matrix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import ArrowColumn, from_numbers, from_texts
from ironsieve.io.matrix import Matrix

if TYPE_CHECKING:
    from scipy.sparse import csc_array


def sparse_matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, lines: Sequence[int], width: int, what: str
) -> "csc_array":
    """Build a matrix in the narrowest type that holds the values, since selection may have to make it dense.

    `lines` has the line of each row, and `what` is the format's word for a column.
    """
    from scipy.sparse import csc_array

    if len(values) and np.abs(values).max() < 2**31 and np.array_equal(values, np.rint(values)):
        values = values.astype(np.min_scalar_type(-int(np.abs(values).max()) - 1))
    matrix = csc_array((values, (rows.astype(np.int32), columns.astype(np.int32))), (len(lines), width))
    if matrix.nnz < len(values):  # SciPy has added two values up.
        cells, counts = np.unique(rows.astype(np.int64) * width + columns, return_counts=True)
        raise InputError(f"Line {lines[cells[counts > 1][0] // width]:,} gives an {what} twice.")
    matrix.eliminate_zeros()
    return matrix


def unrounded(
    matrix: Matrix, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, written: pa.Array
) -> Sequence[ArrowColumn]:
    """Put back the whole numbers that a float cannot hold. `written` has the text of each of the cells."""
    large = np.flatnonzero(np.abs(values) >= 2**53)
    cells = list(zip(rows[large], columns[large], written.take(from_numbers(large)).to_pylist(), strict=True))
    rounded = {
        at for _, at, text in cells if text.lstrip("+-").isdecimal() and int(text[:400]) != float(text)
    }
    if not rounded:
        return matrix
    matrix.check_dense()
    texts = {column: matrix[column].cast(pa.string()).to_pylist() for column in rounded}
    for row, column, text in cells:
        if column in texts:
            texts[column][row] = text
    return [from_texts(texts[column]) if column in texts else matrix[column] for column in range(len(matrix))]
