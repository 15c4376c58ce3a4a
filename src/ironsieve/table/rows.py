"""Make new rows out of the cells of old ones, in the container that those are in."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import Factor, as_array
from ironsieve.counting.partition import Partition
from ironsieve.io.arrow import from_numbers
from ironsieve.io.frames import family_of, like_container

BLANK = -1
"""In the place of a row: a missing value."""


def mixed(X: Any, cells: np.ndarray, fresh: Mapping[int, int]) -> Any:
    """Make rows in which row i has, in column j, the value of row cells[i, j] of X.

    The `fresh` columns of a dense X get values that they did not have instead, each for so many rows.
    """

    def column(index: int, old: Any) -> Any:
        new = take_values(old, cells[:, index])
        return with_values(new, _unused(old, len(cells), fresh[index])) if index in fresh else new

    family = family_of(X)
    if family == "scipy":
        return _mixed_sparse(X, cells)
    if family == "numpy":
        return np.column_stack(list(map(column, range(X.shape[1]), X.T))) if fresh else take_values(X, cells)
    if family == "arrow":
        table = pa.table(X)
        columns = list(map(column, range(table.num_columns), table.columns))
        return like_container(X, pa.Table.from_arrays(columns, table.column_names))
    import pandas

    if not fresh and set(map(str, X.dtypes)) in (
        {"float64"},
        {"float32"},
        {"int64"},
    ):  # Visiting each column is slow.
        return pandas.DataFrame(take_values(X.to_numpy(), cells), columns=X.columns)
    columns = [column(index, old) for index, (_, old) in enumerate(X.items())]
    return pandas.concat(columns, axis=1).set_axis(X.columns, axis=1)


def _mixed_sparse(X: Any, cells: np.ndarray) -> Any:
    """Copy the row that most cells of each new row come from, and look up only the others."""
    middle, by_rows = cells.shape[1] // 2, X.tocsr()
    usual = np.partition(cells, middle, axis=1)[:, middle].clip(0)
    own, (rows, columns) = by_rows[usual].tocoo(), np.nonzero(cells != usual[:, None])
    stays, donors = cells[own.row, own.col] == usual[own.row], cells[rows, columns]
    values = _blanked(np.asarray(by_rows[donors, columns]).ravel(), donors) if len(rows) else own.data[:0]
    places = np.append(own.row[stays], rows), np.append(own.col[stays], columns)
    new = type(own)((np.append(own.data[stays], values), places), cells.shape)
    new.eliminate_zeros()
    return type(X)(new)


def _blanked(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows == BLANK, np.nan, values) if (rows == BLANK).any() else values


def take_values(column: Any, rows: np.ndarray) -> Any:
    """Take some rows of one column, in its own container, or other rows of each column of an array."""
    family, blank = family_of(column), rows == BLANK
    if isinstance(column, Factor):
        codes = np.where(blank, len(column.values), column.partition.codes[rows].astype(np.int64))
        return column._replace(partition=Partition.of(codes, len(column.values) + 1)).take(
            np.arange(len(rows))
        )
    if family == "pandas":
        import pandas

        taken = (
            (column if hasattr(column, "iloc") else pandas.Series(column)).iloc[rows].reset_index(drop=True)
        )
        return taken.mask(blank) if blank.any() else taken
    if isinstance(column, pa.Array | pa.ChunkedArray):
        # Arrow cannot take rows of string views.
        plain = column.cast(pa.large_string()) if column.type == pa.string_view() else column
        taken = plain.take(from_numbers(rows, blank))
        return taken if plain is column else taken.cast(column.type)
    if family == "arrow":
        return column[rows]
    return _blanked(np.take_along_axis(column, rows, 0) if rows.ndim == 2 else as_array(column)[rows], rows)


def with_values(column: Any, changes: Mapping[int, Any]) -> Any:
    """Put other values in some rows of a column. Its type widens if it must."""
    if not changes:
        return column
    old = _listed(column)
    kind = type(old[0])
    new = {row: str(value).encode() if kind is bytes else value for row, value in changes.items()}
    new = {row: kind(value) for row, value in new.items()} if kind in (str, int, float) else new
    values = [new.get(row, value) for row, value in enumerate(old)]
    with suppress(OverflowError, ValueError, TypeError):
        return _like(column, values, keeps_type=True)
    return _like(column, values, keeps_type=False)


def _like(column: Any, values: list[Any], keeps_type: bool) -> Any:
    """Put values in the container that a column is in."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
            return pa.array(values).dictionary_encode()  # Arrow cannot build a dictionary of views.
        return pa.array(values, column.type if keeps_type else None)
    if isinstance(column, np.ndarray):
        keeps_type &= column.dtype.kind not in "SU"  # Those would cut longer texts short.
        return np.array(values, column.dtype if keeps_type else None).reshape(column.shape)
    if family_of(column) == "arrow":
        return type(column)(column.name, values)
    if column.ndim == 2:
        return type(column)(values, columns=column.columns)
    dtype = "category" if column.dtype.name == "category" else column.dtype
    return type(column)(values, dtype=dtype if keeps_type else None, name=column.name)


def _listed(column: Any) -> list[Any]:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.to_pylist()
    return column.to_list() if hasattr(column, "to_list") else as_array(column).ravel().tolist()


def _unused(column: Any, count: int, repeats: int) -> dict[int, Any]:
    """Make values that follow the old ones, or none for values of a kind that has no obvious next one."""
    old = [
        each
        for each in _listed(column)
        if isinstance(each, int | float | str | date | timedelta) and each == each
    ]
    if (
        not old
        or len({float if type(each) is int else type(each) for each in old}) > 1
        or type(old[0]) is bool
    ):
        return {}
    highest, numbers = max(old), (1 + row // repeats for row in range(count))
    if isinstance(highest, str):
        return dict(enumerate(f"{highest}-{number}" for number in numbers))
    step = timedelta(1) if isinstance(highest, date | timedelta) else 1
    return dict(enumerate(highest + step * number for number in numbers))  # type: ignore[operator]


def can_be_blank(X: Any) -> np.ndarray:
    """Tell which columns have a type that holds missing values."""
    if family_of(X) == "arrow":
        return np.ones(X.shape[1], bool)
    dtypes = X.dtypes if family_of(X) == "pandas" else [X.dtype] * X.shape[1]
    return np.array([not isinstance(dtype, np.dtype) or dtype.kind in "fO" for dtype in dtypes])


def edited(table: Any, removed: np.ndarray, added: Any) -> Any:
    """Make an Arrow table without some rows, and with others after it."""
    return pa.concat_tables(
        [table.take(np.delete(np.arange(len(table)), removed)), added], promote_options="permissive"
    )
