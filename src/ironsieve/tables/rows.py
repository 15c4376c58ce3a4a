"""Make new rows out of the cells of old ones, and append them."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_array, from_dictionary
from ironsieve.tables.columns import Column, as_factor, library_of
from ironsieve.tables.features import Features


def join_columns(first: Column, second: Column) -> Column:
    if not isinstance(first, Factor) and not isinstance(second, Factor):
        return np.concatenate([first, second])
    first, second = as_factor(first), as_factor(second)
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
        return replace(features, rows=len(cells), matrix=np.take_along_axis(features.matrix, cells, 0))
    return replace(features, rows=len(cells), columns=list(map(take_values, features.columns, cells.T)))


def take_values(column: Any, rows: np.ndarray) -> Any:
    """From one column of any container."""
    library = library_of(column)
    if library == "pandas":
        return column.iloc[rows].reset_index(drop=True)
    if library == "polars":
        return column[rows]
    return column.take(rows) if library == "pyarrow" or isinstance(column, Factor) else as_array(column)[rows]


def mix_container(X: Any, cells: np.ndarray, identifiers: Collection[int]) -> Any:
    """As `mix_features`, in X's own container and types. Identifiers get unused values, and so stay such."""
    library = library_of(X)
    if library == "scipy":
        donors, cells = np.unique(cells, return_inverse=True)
        return type(X)(mix_container(X.tocsr()[donors].toarray(), cells.reshape(-1, X.shape[1]), ()))
    if library == "numpy":
        mixed = np.take_along_axis(X, cells, 0)
        for index in identifiers:
            mixed[:, index] = _unused(X[:, index].tolist(), mixed[:, index].tolist())
        return mixed
    if library == "polars":
        import polars

        return polars.from_arrow(mix_container(X.to_arrow(), cells, identifiers))
    if library == "pandas":
        import pandas

        old = [series for _, series in X.items()]
        new = list(map(take_values, old, cells.T))
        for index in (index for index in identifiers if old[index].dtype.name != "category"):
            new[index] = pandas.Series(
                _unused(old[index].dropna().tolist(), new[index].tolist()), dtype=old[index].dtype
            )
        return pandas.concat(new, axis=1).set_axis(X.columns, axis=1)
    import pyarrow

    new = list(map(take_values, X.columns, np.ascontiguousarray(cells.T)))
    for index in identifiers:
        new[index] = pyarrow.array(
            _unused(X.column(index).to_pylist(), new[index].to_pylist()), new[index].type
        )
    return pyarrow.Table.from_arrays(new, schema=X.schema)


def _unused(old: list[Any], copied: list[Any]) -> list[Any]:
    old = [value for value in old if value is not None and value == value]
    if all(isinstance(value, int | float) for value in old):
        highest = max(old)
        return [highest + number for number in range(1, len(copied) + 1)]
    return [f"{value}-{number}" if isinstance(value, str) else value for number, value in enumerate(copied)]
