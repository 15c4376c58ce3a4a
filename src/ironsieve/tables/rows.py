"""Make new rows out of the cells of old ones, and append them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_array, from_dictionary
from ironsieve.counting.partition import Partition
from ironsieve.tables.columns import Column, as_factor, library_of
from ironsieve.tables.features import Features, is_plain_number

BLANK = -1
"""In the place of a row: a missing value."""


def join_columns(first: Column, second: Column) -> Column:
    if not isinstance(first, Factor) and not isinstance(second, Factor):
        return np.concatenate([first, second])
    first, second = as_factor(first), as_factor(second)
    if not first.has_missing and not second.has_missing and first.values.dtype == second.values.dtype:
        position = {value: level for level, value in enumerate(first.values.tolist())}
        levels = np.array([position.get(value, -1) for value in second.values.tolist()])
        if levels.min() >= 0:  # No new value, as is usual for poison, so the old numbering stands.
            codes = np.concatenate(
                [first.partition.codes, levels.astype(first.partition.codes.dtype)[second.partition.codes]]
            )
            return first._replace(partition=Partition.of(codes, first.partition.levels))
    dictionary = [*first.values.tolist(), None, *second.values.tolist(), None]
    codes = np.concatenate(
        [first.partition.codes, second.partition.codes.astype(np.int64) + len(first.values) + 1]
    )
    return from_dictionary(codes, dictionary, first.ordered and second.ordered)


def join_features(first: Features, second: Features) -> Features:
    rows = first.rows + second.rows
    if first.matrix is not None and second.matrix is not None:
        return replace(first, rows=rows, matrix=np.concatenate([first.matrix, second.matrix]))
    columns = [join_columns(first.column(index), second.column(index)) for index in range(first.width)]
    return replace(first, rows=rows, matrix=None, columns=columns)


def mix_features(features: Features, cells: np.ndarray) -> Features:
    """New row i has in column j the value of row cells[i, j]."""
    if features.matrix is not None:
        return replace(
            features, rows=len(cells), matrix=_blanked(np.take_along_axis(features.matrix, cells, 0), cells)
        )
    return replace(features, rows=len(cells), columns=list(map(take_values, features.columns, cells.T)))


def _blanked(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows == BLANK, np.nan, values) if (rows == BLANK).any() else values


def take_values(column: Any, rows: np.ndarray) -> Any:
    """From one column of any container."""
    library, blank = library_of(column), rows == BLANK
    if isinstance(column, Factor):
        missing = len(column.values)
        codes = np.where(blank, missing, column.partition.codes[rows].astype(np.int64))
        return column._replace(partition=Partition.of(codes, missing + 1)).take(np.arange(len(rows)))
    if library == "pandas":
        taken = column.iloc[rows].reset_index(drop=True)
        return taken.mask(blank) if blank.any() else taken
    if library == "pyarrow":
        from ironsieve.io.arrow import from_numbers

        return column.take(from_numbers(rows, blank))
    return column[rows] if library == "polars" else _blanked(as_array(column)[rows], rows)


def can_be_blank(X: Any) -> np.ndarray:
    """Which columns have a type that holds missing values."""
    library = library_of(X)
    if library in ("polars", "pyarrow"):
        return np.ones(X.shape[1], bool)
    dtypes = X.dtypes if library == "pandas" else [X.dtype] * X.shape[1]
    return np.array([not isinstance(dtype, np.dtype) or dtype.kind in "fO" for dtype in dtypes])


def mix_container(X: Any, cells: np.ndarray, fresh: Mapping[int, int]) -> Any:
    """As `mix_features`, in X's own container and types. `fresh` columns get unused values, each so many times."""
    library = library_of(X)
    if library == "scipy":
        donors = np.unique(cells[cells != BLANK])
        among_donors = np.where(cells == BLANK, BLANK, donors.searchsorted(cells))
        return type(X)(mix_container(X.tocsr()[np.append(donors, 0)].toarray(), among_donors, {}))
    if library == "polars":
        import polars

        return polars.from_arrow(mix_container(X.to_arrow(), cells, fresh))
    if (
        library == "pandas"
        and not fresh
        and len(dtypes := set(X.dtypes)) == 1
        and is_plain_number(dtypes.pop())
    ):
        import pandas  # One array, since visiting each column of a wide frame is slow.

        return pandas.DataFrame(mix_container(X.to_numpy(), cells, {}), columns=X.columns)
    old = (
        X.T
        if library == "numpy"
        else X.columns
        if library == "pyarrow"
        else [series for _, series in X.items()]
    )
    unused = {
        index: _unused(
            old[index].to_pylist() if library == "pyarrow" else old[index].tolist(), len(cells), repeats
        )
        for index, repeats in fresh.items()
    }
    unused = {index: values for index, values in unused.items() if values}
    if library == "numpy":
        mixed = _blanked(np.take_along_axis(X, cells, 0), cells)
        for index, values in unused.items():
            mixed[:, index] = values
        return mixed
    new = list(map(take_values, old, np.ascontiguousarray(cells.T)))
    if library == "pandas":
        import pandas

        for index, values in unused.items():
            dtype = old[index].dtype
            new[index] = pandas.Series(values, dtype="category" if dtype.name == "category" else dtype)
        return pandas.concat(new, axis=1).set_axis(X.columns, axis=1)
    import pyarrow

    for index, values in unused.items():
        new[index] = pyarrow.array(values).cast(new[index].type)
    return pyarrow.Table.from_arrays(new, schema=X.schema)


def _unused(old: list[Any], count: int, repeats: int) -> list[Any]:
    """Nothing, for values of a kind that has no obvious next one."""
    old = [value for value in old if isinstance(value, int | float | str | date) and value == value]
    numbers = [1 + row // repeats for row in range(count)]
    if not old or len(set(map(type, old)) - {int, float}) > 1:
        return []
    highest = max(old, key=str if isinstance(old[0], str) else None)
    if isinstance(highest, str):
        return [f"{highest}-{number}" for number in numbers]
    return [highest + (timedelta(number) if isinstance(highest, date) else number) for number in numbers]


def edited(table: Any, removed: np.ndarray, added: Any) -> Any:
    """An Arrow table without some rows, and with others after it."""
    import pyarrow

    return pyarrow.concat_tables([table.take(np.delete(np.arange(len(table)), removed)), added])
