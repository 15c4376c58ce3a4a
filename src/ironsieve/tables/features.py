"""One face for every kind of X."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_array
from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_DENSE_BYTES
from ironsieve.lazy import lazy
from ironsieve.parallel.memory import check_fits
from ironsieve.schema.names import Columns, find_columns
from ironsieve.tables.columns import Column, as_column, fits_float, library_of
from ironsieve.tables.table import Stream, Table

_SPARSE_SHARE = 0.01  # Denser than this, the dense kernels are faster.
_SHORT_ROWS = 1000  # Below this, one copy of a frame costs less than visiting each column.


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
    """Or X as a SciPy matrix in column order. Only what asks for `as_stored` gets such features."""

    def dense(self) -> "Features":
        if self.sparse is None:
            return self
        return replace(as_features(_densified(self.sparse)), given_names=self.given_names)

    def name(self, index: int) -> Hashable:
        return f"x{index}" if self.given_names is None else self.given_names[index]

    @lazy
    def names(self) -> list[Hashable]:
        return [self.name(index) for index in range(self.width)]

    def find(self, references: Columns) -> list[int]:
        return (
            [] if isinstance(references, tuple) and not references else find_columns(references, self.names)
        )

    def column(self, index: int) -> Column:
        if self.sparse is not None:
            return self.sparse[:, [index]].toarray()[:, 0]
        return self.columns[index] if self.matrix is None else self.matrix[:, index]

    def take(self, rows: np.ndarray) -> "Features":
        """`rows` are positions."""
        if self.sparse is not None:
            return replace(self, rows=len(rows), sparse=self.sparse[rows])
        if self.matrix is not None:
            return replace(self, rows=len(rows), matrix=self.matrix[rows])
        taken = [column.take(rows) if isinstance(column, Factor) else column[rows] for column in self.columns]
        return replace(self, rows=len(rows), columns=taken)


def as_container(X: Any) -> Any:
    """X as something with two dimensions, in memory."""
    X = X.X if isinstance(X, Table) else in_memory(X, "This")
    library = library_of(X)
    X = (
        as_array(X)
        if library == "numpy"
        else X.collect()
        if library == "polars" and hasattr(X, "collect")
        else X
    )
    check_shape(getattr(X, "shape", (len(X),) if library == "pyarrow" else ()))
    return X


def in_memory(X: Any, job: str) -> Any:
    """Gathers a table that is in parts, if it fits. `job` says what needs it."""
    if isinstance(X, Stream):
        return X.loaded(job)
    if library_of(X) != "dask":
        return X
    sized = X.copy().compute_chunk_sizes() if hasattr(X, "chunks") and X.size != X.size else X
    check_fits(2 * len(sized) * math.prod(sized.shape[1:]), job)
    return X.compute()


def check_shape(shape: tuple[Any, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {shape}. Reshape your data."
        )
    if isinstance(shape[0], int) and shape[0] == 0:  # Dask may not know the rows yet.
        raise InputError("X has no rows.")
    if shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def column_names(X: Any) -> list[Hashable] | None:
    if isinstance(X, Table):
        return list(X.names)
    library = library_of(X)
    if library in ("numpy", "scipy") or (library == "dask" and hasattr(X, "chunks")):
        return None
    return X.column_names if library == "pyarrow" else list(X.columns)


def as_features(X: Any) -> Features:
    return as_stored(X).dense()


def _densified(sparse: Any) -> np.ndarray:
    if sparse.shape[0] * sparse.shape[1] * sparse.dtype.itemsize > MOST_DENSE_BYTES:
        raise InputError(
            f"A sparse X of shape {sparse.shape} is past the limit of 2 GiB when dense. It stays sparse only in "
            "select, with fisher, correlation or a method that runs on pair tables, and quantile bins or none."
        )
    return sparse.toarray()


def as_stored(X: Any) -> Features:
    """Keeps a matrix sparse if few of its cells are set."""
    if isinstance(X, Features):
        return X
    if isinstance(X, Table):
        return _from_table(X)
    X = as_container(X)
    library, shape, names = library_of(X), X.shape, column_names(X)
    if library == "scipy":
        cells = shape[0] * shape[1]
        if (X.nnz < _SPARSE_SHARE * cells or cells * X.dtype.itemsize > MOST_DENSE_BYTES) and fits_float(
            (X := X.tocsc()).data
        ):
            return Features(shape[0], shape[1], names, sparse=X)
        X, library = _densified(X), "numpy"
    if library == "pandas" and len(dtypes := set(X.dtypes)) == 1 and isinstance(dtypes.pop(), np.dtype):
        X, library = X.to_numpy(), "numpy"
    if (
        library == "pandas"
        and shape[0] < _SHORT_ROWS
        and all(is_plain_number(dtype) for dtype in set(X.dtypes))
    ):
        floats = X.to_numpy(np.float64)
        X, library = (X, library) if (np.abs(floats) >= 2**53).any() else (floats, "numpy")
    if library == "numpy" and X.dtype != np.float16 and fits_float(X):
        return Features(shape[0], shape[1], names, matrix=X)
    features = Features(shape[0], shape[1], names)
    columns = []
    for index, values in enumerate(_columns_of(X, library)):
        try:
            columns.append(as_column(values))
        except InputError as error:
            raise InputError(f"Column {features.name(index)!r}: {error}") from error
    return replace(features, columns=columns)


def is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8


def _from_table(table: Table) -> Features:
    features = replace(as_stored(table.compact), given_names=table.names)
    if library_of(table.X) == "pyarrow" or not table.categorical:
        return features
    # A matrix cannot say that some of its numbers stand for names.
    features, categorical = features.dense(), set(table.categorical)
    columns = [
        as_column(table.cells[position].dictionary_encode())
        if name in categorical
        else features.column(index)
        for index, (name, position) in enumerate(zip(table.names, table.file_columns, strict=True))
    ]
    return replace(features, matrix=None, columns=columns)


def _columns_of(X: Any, library: str) -> Iterable[Any]:
    if library == "pandas":
        return (series for _, series in X.items())
    return X.T if library == "numpy" else X.columns if library == "pyarrow" else X.get_columns()


def take_columns(X: Any, indices: list[int]) -> Any:
    """These columns, in the same kind of container and with their types."""
    library = library_of(X)
    if hasattr(X, "iloc"):
        return X.iloc[:, indices]
    if library == "pyarrow":
        return X.select(indices)
    if library == "scipy":
        return (X if X.format == "csc" else X.tocsr())[:, indices]
    return X[:, indices]
