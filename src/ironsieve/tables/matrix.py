"""Wide and sparse files, held in one piece."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ironsieve.io.arrow import from_codes, from_numbers


@dataclass(frozen=True, eq=False)
class Matrix(Sequence):
    """Acts as a list of Arrow columns, each made only when it is asked for."""

    numbers: Any
    """A NumPy matrix, or a SciPy one of compressed columns."""
    levels: dict[int, Any] = field(default_factory=dict)
    """For columns whose numbers are positions in an Arrow array of values, that array."""

    @property
    def sparse(self) -> bool:
        return not isinstance(self.numbers, np.ndarray)

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def __getitem__(self, index: Any) -> Any:
        if not self.sparse:
            values = self.numbers[:, index]
        else:
            stored = slice(self.numbers.indptr[index], self.numbers.indptr[index + 1])
            values = np.zeros(self.numbers.shape[0], self.numbers.dtype)
            values[self.numbers.indices[stored]] = self.numbers.data[stored]
        missing = np.isnan(values)
        if index in self.levels:
            return from_codes(np.where(missing, -1, values.astype(float)).astype(int), self.levels[index])
        return from_numbers(values, missing)


def sparse_matrix(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    """In the narrowest type that holds the values, since selection may have to make it dense."""
    from scipy.sparse import csc_array

    if len(values) and np.abs(values).max() < 2**31 and np.array_equal(values, np.rint(values)):
        values = values.astype(np.min_scalar_type(-int(np.abs(values).max()) - 1))
    matrix = csc_array((values, (rows, columns)), shape)
    matrix.eliminate_zeros()
    return matrix


def first_repeat(rows: np.ndarray, columns: np.ndarray, width: int) -> int | None:
    """The first row that gives a column twice. SciPy would add the two values."""
    cells = np.sort(rows.astype(np.int64) * width + columns, kind="stable")
    repeats = cells[1:][cells[1:] == cells[:-1]]
    return int(repeats[0] // width) if len(repeats) else None


def take_rows(columns: Sequence[Any], rows: np.ndarray) -> Sequence[Any]:
    if isinstance(columns, Matrix):
        return Matrix(columns.numbers[rows], columns.levels)
    return [column.take(from_numbers(rows)) for column in columns]
