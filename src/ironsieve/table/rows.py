"""Make new rows out of the cells of old ones, and append them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import Factor, as_array
from ironsieve.counting.partition import Partition
from ironsieve.io.arrow import from_numbers
from ironsieve.io.frames import family_of, like_container
from ironsieve.table.features import Features

BLANK = -1
"""In the place of a row: a missing value."""


def mix_features(features: Features, cells: np.ndarray) -> Features:
    """Make rows in which row i has, in column j, the value of row cells[i, j]."""
    if features.matrix is not None:
        return replace(features, rows=len(cells), matrix=_mixed(features.matrix, cells))
    return replace(features, rows=len(cells), columns=list(map(take_values, features.columns, cells.T)))


def _mixed(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    taken = np.take_along_axis(values, rows, 0) if rows.ndim == 2 else values[rows]
    return np.where(rows == BLANK, np.nan, taken) if (rows == BLANK).any() else taken


def take_values(column: Any, rows: np.ndarray) -> Any:
    """Take some rows of one column, in its own container."""
    family, blank = family_of(column), rows == BLANK
    if isinstance(column, Factor):
        missing = len(column.values)
        codes = np.where(blank, missing, column.partition.codes[rows].astype(np.int64))
        return column._replace(partition=Partition.of(codes, missing + 1)).take(np.arange(len(rows)))
    if family == "pandas":
        import pandas

        taken = (
            (column if hasattr(column, "iloc") else pandas.Series(column)).iloc[rows].reset_index(drop=True)
        )
        return taken.mask(blank) if blank.any() else taken
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.take(from_numbers(rows, blank))
    return column[rows] if family == "arrow" else _mixed(as_array(column), rows)


def with_values(column: Any, changes: Mapping[int, Any]) -> Any:
    """Put other values in some rows of a column. Its type widens if it must."""
    if not changes:
        return column
    family = family_of(column)
    old = (
        column.to_pylist()
        if isinstance(column, pa.Array | pa.ChunkedArray)
        else as_array(column).ravel().tolist()
    )
    convert = str if isinstance(old[0], str) else _as_bytes if isinstance(old[0], bytes) else type(old[0])
    values = [convert(changes[row]) if row in changes else value for row, value in enumerate(old)]
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return pa.array(values, column.type)
    if family == "numpy":
        return np.array(values, object if column.dtype == object else None).reshape(column.shape)
    if family == "pandas" and column.ndim == 2:
        return type(column)(values, columns=column.columns)
    return type(column)(values, name=column.name) if family == "pandas" else type(column)(column.name, values)


def _as_bytes(value: object) -> bytes:
    return str(value).encode()


def can_be_blank(X: Any) -> np.ndarray:
    """Tell which columns have a type that holds missing values."""
    if family_of(X) == "arrow":
        return np.ones(X.shape[1], bool)
    dtypes = getattr(X, "dtypes", None)
    dtypes = [X.dtype] * X.shape[1] if dtypes is None else dtypes
    return np.array([not isinstance(dtype, np.dtype) or dtype.kind in "fO" for dtype in dtypes])


def mix_container(X: Any, cells: np.ndarray, fresh: Mapping[int, int]) -> Any:
    """Do as `mix_features`, in X's own container and types. `fresh` columns get unused values, each so many times."""
    family = family_of(X)
    if family == "pandas":
        return _mix_pandas(X, cells, fresh)
    if family == "numpy":
        mixed = _mixed(X, cells)
        for index, repeats in fresh.items():
            if values := _unused(X[:, index].tolist(), len(cells), repeats):
                mixed = mixed.astype(_roomy(mixed.dtype, values), copy=False)
                mixed[:, index] = values
        return mixed
    return like_container(X, _mix_arrow(pa.table(X), cells, fresh))


def _mix_arrow(table: Any, cells: np.ndarray, fresh: Mapping[int, int]) -> Any:
    schema = table.schema
    views = [index for index, kind in enumerate(schema.types) if "string_view" in str(kind)]
    for index in views:  # Arrow cannot take rows of these.
        table = table.set_column(index, schema.names[index], table[index].cast(pa.large_string()))
    # In a wide table most cells of a new row come from one old row, and one call takes all of those.
    usual = np.partition(cells, cells.shape[1] // 2, axis=1)[:, cells.shape[1] // 2]
    new = table.take(from_numbers(usual, usual == BLANK)).columns
    for index in {*np.flatnonzero((cells != usual[:, None]).any(axis=0)).tolist(), *fresh, *views}:
        values = _unused(table[index].to_pylist(), len(cells), fresh[index]) if index in fresh else None
        column = pa.array(values) if values else take_values(table[index], cells[:, index])
        kind = schema.field(index).type
        if values and pa.types.is_integer(kind):
            kind = pa.from_numpy_dtype(_roomy(np.dtype(str(kind)), values))
            schema = schema.set(index, schema.field(index).with_type(kind))
        new[index] = column.cast(kind)
    return pa.Table.from_arrays(new, schema=schema)


def _mix_pandas(X: Any, cells: np.ndarray, fresh: Mapping[int, int]) -> Any:
    import pandas

    dtypes = set(X.dtypes)
    if (
        not fresh
        and len(dtypes) == 1
        and isinstance(dtype := dtypes.pop(), np.dtype)
        and dtype.kind in "biuf"
    ):
        return pandas.DataFrame(
            _mixed(X.to_numpy(), cells), columns=X.columns
        )  # Visiting each column is slow.
    new = []
    for index, (_, column) in enumerate(X.items()):
        values = _unused(column.tolist(), len(cells), fresh[index]) if index in fresh else None
        dtype = "category" if column.dtype.name == "category" else _roomy(column.dtype, values)
        new.append(pandas.Series(values, dtype=dtype) if values else take_values(column, cells[:, index]))
    return pandas.concat(new, axis=1).set_axis(X.columns, axis=1)


def _roomy(dtype: Any, rising: list[Any] | None) -> Any:
    """Widen a type of whole numbers if these values do not fit it."""
    if (
        rising
        and getattr(dtype, "kind", "") in ("i", "u")
        and rising[-1] > np.iinfo(getattr(dtype, "numpy_dtype", dtype)).max
    ):
        return np.dtype(np.int64 if rising[-1] < 2**63 else np.float64)
    return dtype


def _unused(old: list[Any], count: int, repeats: int) -> list[Any]:
    """Make values that follow the old ones, or nothing for values of a kind that has no obvious next one."""
    old = [
        value for value in old if isinstance(value, int | float | str | date | timedelta) and value == value
    ]
    numbers = [1 + row // repeats for row in range(count)]
    if not old or len(set(map(type, old)) - {int, float}) > 1:
        return []
    highest = max(old, key=str if isinstance(old[0], str) else None)
    if isinstance(highest, str):
        return [f"{highest}-{number}" for number in numbers]
    return [
        highest + (timedelta(number) if isinstance(highest, date | timedelta) else number)
        for number in numbers
    ]


def edited(table: Any, removed: np.ndarray, added: Any) -> Any:
    """Make an Arrow table without some rows, and with others after it."""
    return pa.concat_tables(
        [table.take(np.delete(np.arange(len(table)), removed)), added], promote_options="permissive"
    )
