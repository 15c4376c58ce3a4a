"""The values of the candidate columns, as the methods read them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_factor, joined_factors
from ironsieve.io.arrow import concatenated
from ironsieve.io.limits import MOST_DENSE_BYTES
from ironsieve.io.matrix import Matrix
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.parallel.limits import cores
from ironsieve.schema.cells import Cells, Column, read_column, to_column, typed
from ironsieve.schema.names import Columns, find_columns, name_at, names_at, names_or_placeholders
from ironsieve.schema.schema import ColumnSchema, Kind, Schema

_SPARSE_SHARE = 0.01  # Denser than this, the dense kernels are faster.
_THREADED_ROWS = 50_000


@dataclass(frozen=True)
class Features:
    rows: int
    width: int
    given_names: Sequence[Hashable] | None
    matrix: np.ndarray | None = None
    """All of X, where it is numbers of one type."""
    columns: Sequence[Column] = ()
    """Otherwise, each column."""
    sparse: Any = None
    """Or X as a SciPy matrix in column order, if few of its cells are set."""

    def dense(self) -> "Features":
        return self if self.sparse is None else replace(self, sparse=None, matrix=Matrix(self.sparse).dense())

    def name(self, index: int) -> Hashable:
        return name_at(self.given_names, index)

    @lazy
    def names(self) -> list[Hashable]:
        return list(names_or_placeholders(self.given_names, self.width))

    def find(self, references: Columns) -> list[int]:
        """Find the positions of columns that are given by name or position."""
        return find_columns(references, names_or_placeholders(self.given_names, self.width))

    def column(self, index: int) -> Column:
        if self.sparse is not None:
            return self.sparse[:, [index]].toarray()[:, 0]
        return self.columns[index] if self.matrix is None else self.matrix[:, index]

    def __iter__(self) -> Iterator[Column]:
        return map(self.column, range(self.width))

    def take(self, rows: np.ndarray) -> "Features":
        """Keep the rows at these positions."""
        if self.sparse is not None:
            return replace(self, rows=len(rows), sparse=self.sparse[rows])
        if self.matrix is not None:
            return replace(self, rows=len(rows), matrix=self.matrix[rows])
        taken = [column.take(rows) if isinstance(column, Factor) else column[rows] for column in self.columns]
        return replace(self, rows=len(rows), columns=taken)


def only_columns(features: Features, columns: Sequence[int]) -> Features:
    """These columns, without their names."""
    wanted = list(columns)
    narrowed = replace(features, width=len(wanted), given_names=None)
    if features.sparse is not None:
        return replace(narrowed, sparse=features.sparse[:, wanted])
    if features.matrix is None:
        return replace(narrowed, columns=[features.columns[column] for column in wanted])
    if wanted == list(range(features.width)):
        return narrowed
    matrix = features.matrix  # `take` is the faster on a row-major matrix, but first makes any other one so.
    return replace(
        narrowed, matrix=matrix.take(wanted, 1) if matrix.flags.c_contiguous else matrix[:, wanted]
    )


def join_features(first: Features, second: Features) -> Features:
    """Put the rows of the second after those of the first."""
    rows = first.rows + second.rows
    if first.matrix is not None and second.matrix is not None:
        return replace(first, rows=rows, matrix=np.concatenate([first.matrix, second.matrix]))
    return replace(first, rows=rows, matrix=None, columns=list(map(_joined, first, second)))


def _joined(first: Column, second: Column) -> Column:
    if isinstance(first, Factor) or isinstance(second, Factor):
        return joined_factors([as_factor(first), as_factor(second)])
    return np.concatenate([first, second])


def features_of(chunks: Sequence[Cells], schema: Schema, positions: Sequence[int]) -> Features:
    """Read these columns of some chunks as the schema says."""
    rows, width, matrix = sum(cells.rows for cells in chunks), len(positions), chunks[0].columns
    is_all = schema.names is None or positions == range(schema.width)
    names = schema.names if is_all else names_at(schema.names or (), positions)
    if isinstance(matrix, Matrix):
        coded = (position for position, column in schema.columns.items() if column.kind != Kind.NUMBER)
        if len(chunks) == 1 and not any(position in positions for position in (*coded, *matrix.levels)):
            return _of_numbers(matrix.at(positions), names)
        matrix.check_dense()
    if len(chunks) == 1:
        columns = [read_column(chunks[0].column(position), schema.column(position)) for position in positions]
        return Features(rows, width, names, columns=columns)
    each = LocalChunks.of(positions, cores() if rows >= _THREADED_ROWS else 1)
    arrays = each.map(lambda position: typed_column(chunks, position, schema.column(position)))
    return Features(rows, width, names, columns=list(arrays.map(to_column)))


def _of_numbers(numbers: Any, names: Sequence[Hashable] | None) -> Features:
    """Hold a NumPy or SciPy matrix. The latter stays sparse if few of its cells are set, or if it has to."""
    rows, width = numbers.shape
    if isinstance(numbers, np.ndarray):
        return Features(rows, width, names, numbers)
    features = Features(rows, width, names, sparse=numbers)
    fits = rows * width * numbers.dtype.itemsize <= MOST_DENSE_BYTES
    return features.dense() if fits and numbers.nnz >= _SPARSE_SHARE * rows * width else features


def typed_column(chunks: Sequence[Cells], position: int, column: ColumnSchema) -> Any:
    """Read one column of some chunks as one Arrow array."""
    return concatenated([typed(cells.column(position), column) for cells in chunks])
