"""Wide and sparse files, held in one piece."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import ArrowColumn, from_codes, from_numbers, matches, to_codes, to_numbers
from ironsieve.io.limits import MOST_DENSE_BYTES
from ironsieve.io.ranges import Ranges


@dataclass(frozen=True, eq=False)
class Matrix(Sequence):
    """Acts as a list of Arrow columns, each made only when it is asked for."""

    numbers: Any
    """A NumPy matrix, or a SciPy one of compressed columns."""
    levels: dict[int, pa.Array] = field(default_factory=dict)
    """For columns whose numbers are positions in an Arrow array of values, that array."""

    @property
    def sparse(self) -> bool:
        return not isinstance(self.numbers, np.ndarray)

    def check_dense(self, columns: int | None = None) -> None:
        """Refuse to make so many columns, by default all, of a sparse matrix dense if that is past the limit."""
        shape = (self.numbers.shape[0], len(self) if columns is None else columns)
        if self.sparse and shape[0] * shape[1] * self.numbers.dtype.itemsize > MOST_DENSE_BYTES:
            raise InputError(
                f"A sparse X of shape {shape} is past the limit of 2 GiB when dense. It stays sparse only in "
                "select, check, update and attack, with quantile bins or none, and a method such as jmi."
            )

    def dense(self) -> np.ndarray:
        self.check_dense()
        return self.numbers.toarray() if self.sparse else self.numbers

    def at(self, positions: Sequence[int], copy: bool = False) -> Any:
        """Give the numbers of the columns at these positions. Without `copy`, they may share the matrix's memory."""
        parts = positions.parts if isinstance(positions, Ranges) else [positions]
        if len(parts) != 1 or not isinstance(run := parts[0], range):
            return self.numbers[:, np.array(positions, int)]
        numbers = self.numbers if len(run) == len(self) else self.numbers[:, run.start : run.stop]
        return numbers.copy() if copy else numbers

    def appended(self, column: ArrowColumn) -> "Matrix":
        """Add an Arrow column. Small whole numbers stay as they are, so that several matrices join."""
        from scipy import sparse

        codes, values = to_codes(column.dictionary_encode(null_encoding="encode"))
        # Beside unsigned numbers, signed ones would make the whole matrix wider, or round it.
        if (
            self.numbers.dtype.kind in "if"
            and matches(texts := values.cast(pa.string()), r"-?\d{1,2}|\+\d").all()
        ):
            added, levels = to_numbers(texts.cast(pa.float32()))[0].astype(np.int8)[codes], self.levels
        else:
            added, levels = codes.astype(np.min_scalar_type(len(values))), {**self.levels, len(self): values}
        if self.sparse:
            return Matrix(sparse.hstack([self.numbers, sparse.csc_array(added[:, None])], "csc"), levels)
        return Matrix(np.column_stack([self.numbers, added]), levels)

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def __getitem__(self, index: Any) -> pa.Array:
        values = self.numbers[:, [index]].toarray()[:, 0] if self.sparse else self.numbers[:, index]
        missing = np.isnan(values)
        if index in self.levels:
            return from_codes(np.where(missing, -1, values.astype(float)).astype(int), self.levels[index])
        return from_numbers(values, missing)


def joined_matrices(matrices: Sequence[tuple[Any, Sequence[int]]], width: int) -> Matrix | None:
    """Stack matrices, each with the places of its columns. None unless they code their names alike."""
    levels = [
        {places[index]: values for index, values in matrix.levels.items()} for matrix, places in matrices
    ]
    if any(each != levels[0] for each in levels):
        return None
    if len(matrices) == 1 and Ranges([range(width)]) == matrices[0][1]:
        return matrices[0][0]
    if all(not matrix.sparse and len(places) == width for matrix, places in matrices):
        return Matrix(
            np.vstack([matrix.numbers[:, np.argsort(places)] for matrix, places in matrices]), levels[0]
        )
    from scipy import sparse

    listed = ((sparse.coo_array(matrix.numbers), np.array(places)) for matrix, places in matrices)
    placed = [
        sparse.coo_array((cells.data, (cells.row, places[cells.col])), (cells.shape[0], width))
        for cells, places in listed
    ]
    return Matrix(sparse.vstack(placed, "csc"), levels[0])
