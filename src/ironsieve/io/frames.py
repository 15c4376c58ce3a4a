"""Arrays and data frames as chunks. Every frame but pandas' comes in through Arrow's interface."""

import math
from collections.abc import Hashable
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import as_array, factorise
from ironsieve.errors import InputError
from ironsieve.io.arrow import ArrowColumn, from_codes, from_numbers, from_texts, to_codes
from ironsieve.io.chunk import Chunk
from ironsieve.io.extensions import without_extension
from ironsieve.io.matrix import Matrix
from ironsieve.parallel.memory import check_fits

_SHORT_ROWS = 1000  # Below this, one copy of a frame costs less than visiting each column.


def family_of(container: Any) -> str:
    """Tell how a table or column is held: "numpy", "scipy", "pandas", "dask", "arrow" or "lazy"."""
    return _family_of_type(container.__class__)


@cache
def _family_of_type(kind: type) -> str:
    libraries = {each.__module__.partition(".")[0] for each in kind.__mro__}
    for family in ("pandas", "dask", "scipy"):
        if family in libraries:
            return family
    if hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"):
        return "arrow" if hasattr(kind, "__len__") and not hasattr(kind, "collect") else "lazy"
    return "lazy" if hasattr(kind, "collect") else "numpy"


def collected(X: Any) -> Any:
    """Bring a lazy frame or a reader of batches into memory. A reader gives its rows only once."""
    if family_of(X) != "lazy":
        return X
    import narwhals

    return narwhals.from_native(X).collect().to_native() if hasattr(X, "collect") else pa.table(X)


def as_container(X: Any) -> Any:
    """Make X something in memory with two dimensions, keeping its library."""
    X = collected(computed(X, "This"))
    family = family_of(X)
    X = as_array(X) if family == "numpy" else X
    check_shape(getattr(X, "shape", None) or ((len(X),) if family == "arrow" else ()))
    return X


def check_shape(shape: tuple[float, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {shape}. Reshape your data."
        )
    if isinstance(shape[0], int) and shape[0] == 0:  # Dask may not know the rows yet.
        raise InputError("X has no rows.")
    if shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def column_names(X: object) -> list[Hashable] | None:
    """List the names of a frame's columns. An array has none."""
    names = getattr(X, "column_names" if isinstance(X, pa.Table | pa.RecordBatch) else "columns", None)
    if hasattr(names, "to_numpy"):  # Iterating over an index of pandas is ten times slower.
        return names.to_numpy(object).tolist()  # type: ignore[union-attr]
    return None if names is None else list(names)


def take_columns(X: Any, positions: list[int]) -> Any:
    """Take these columns, in the same kind of container and with their types."""
    if hasattr(X, "iloc"):
        return X.iloc[:, positions]
    if isinstance(X, pa.Table | pa.RecordBatch):
        return X.select(positions)
    return (X.tocsr() if family_of(X) == "scipy" and X.format != "csc" else X)[:, positions]


def like_container(X: Any, table: pa.Table) -> Any:
    """Convert an Arrow table to the library that X is of."""
    if isinstance(X, pa.Table | pa.RecordBatch):
        return table
    import narwhals

    return narwhals.from_arrow(table, backend=narwhals.get_native_namespace(X)).to_native()


def computed(X: Any, job: str) -> Any:
    """Compute a Dask collection, if it fits. `job` says what needs it."""
    if family_of(X) != "dask":
        return X
    sized = X.copy().compute_chunk_sizes() if hasattr(X, "chunks") and X.size != X.size else X
    check_fits(2 * len(sized) * math.prod(sized.shape[1:]), job)
    return X.compute()


def chunk_of(X: Any) -> Chunk:
    """Take a container's cells, as one matrix if they are numbers that floats hold exactly."""
    family = family_of(X)
    names = column_names(X)
    if family == "arrow":
        try:
            return Chunk(list(map(without_extension, pa.table(X).columns)), names)
        except pa.ArrowInvalid as error:
            raise InputError(f"X has a column of a type that Arrow lacks, such as Int128: {error}") from error
    if family == "scipy":
        if fits_float((X := X.tocsc()).data):
            return Chunk(Matrix(X), None)
        X = Matrix(X).dense()
    if family == "pandas":
        dtypes = set(X.dtypes)
        is_plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
        if is_plain and len(dtypes) == 1:
            X = X.to_numpy()
        elif is_plain and len(X) < _SHORT_ROWS and not (np.abs(floats := X.to_numpy(float)) >= 2**53).any():
            X = floats
        else:
            return Chunk([as_arrow(column) for _, column in X.items()], names)
    X = _native(X)
    return Chunk(Matrix(X) if fits_float(X) else list(map(as_arrow, X.T)), names)


def as_arrow(values: Any) -> ArrowColumn:
    """Convert one column of any container. Python objects of mixed types become text."""
    family = family_of(values)
    if family == "arrow":
        return without_extension(values if isinstance(values, pa.Array) else pa.chunked_array(values))
    if family == "numpy" or isinstance(values.dtype, np.dtype):
        values = _native(as_array(values))
        if values.dtype.kind in "biuf":
            return from_numbers(values)
        if values.dtype.kind == "U" and values.itemsize and len(values):
            return _from_fixed_texts(np.ascontiguousarray(values))
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        if not isinstance(
            next(iter(getattr(values, "iloc", values)[:1]), None), tuple
        ):  # Arrow would take such names for lists.
            array = pa.array(values, from_pandas=True)
            # Arrow goes by the first value, and after a date it cuts the time off the others.
            if not (pa.types.is_date(array.type) and any(isinstance(each, datetime) for each in values)):
                return without_extension(array)
    if family == "pandas" and values.dtype.name == "category":
        return as_arrow(np.asarray(values, object)).dictionary_encode()
    objects = np.asarray(values)
    if objects.dtype == object and any(isinstance(value, list | dict | set) for value in objects):
        return pa.nulls(len(objects), pa.list_(pa.null()))
    partition, distinct, _ = factorise(objects)
    texts = [str(each).encode(errors="backslashreplace").decode() for each in distinct]  # Lone surrogates.
    return from_codes(partition.codes, from_texts([*texts, None]))


def _from_fixed_texts(values: np.ndarray) -> pa.Array:
    """Convert NumPy's texts of fixed width by their distinct values, which is several times faster than Arrow's way."""
    raw = pa.Array.from_buffers(
        pa.binary(values.itemsize), len(values), [None, pa.py_buffer(values.view(np.uint8))]
    )
    codes, distinct = to_codes(raw)
    texts = np.frombuffer(distinct.buffers()[1], values.dtype, len(distinct)).tolist()
    return from_texts(texts).take(from_numbers(codes))


def fits_float(array: np.ndarray) -> bool:
    """Whether these are numbers that float64 holds exactly."""
    if array.dtype.kind in "iu" and array.itemsize == 8 and array.size:
        return int(array.min()) >= -(2**53) and int(array.max()) <= 2**53
    return array.dtype.kind in "biuf" and array.itemsize <= 8


def _native(array: np.ndarray) -> np.ndarray:
    """Convert numbers to a width and byte order that the kernels take."""
    kind, size = array.dtype.kind, array.itemsize
    if kind == "f" and size not in (4, 8):
        return array.astype(np.float32 if size < 4 else np.float64)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
