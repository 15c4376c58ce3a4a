"""Several files as one table, matched by column name."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import chunks, decoded, from_numbers
from ironsieve.schema.names import plain_name
from ironsieve.tables.matrix import Matrix
from ironsieve.tables.sheet import Sheet


def shared_names(
    sheets: Sequence[Sheet], wanted: Sequence[str] = (), needed: Sequence[str] = ()
) -> list[str]:
    """All the names. Sheets are respelled to match each other and `wanted`, and must have `needed`."""
    names: dict[str, None] = {}
    for sheet in sheets:
        sheet.names = _respelled(sheet.names or [], [*wanted, *names])
        names |= dict.fromkeys(sheet.names)
    names |= dict.fromkeys(needed)
    for sheet in sheets:
        own = set(sheet.names or ())
        if not sheet.omitted and len(own) < len(names):
            absent = [name for name in names if name not in own]
            other = next(
                (each.file for each in sheets if absent[0] in (each.names or ())), "the training table"
            )
            more = f" (nor {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            raise InputError(f"{sheet.file} has no column {absent[0]!r}{more}, but {other} has.")
    return list(names)


def _respelled(names: list[str], known: list[str]) -> list[str]:
    new = set(names).difference(known)
    spelling = {plain_name(name): name for name in set(known).difference(names)} if new else {}
    return (
        [spelling.pop(plain_name(name), name) if name in new else name for name in names]
        if spelling
        else names
    )


def joined(
    sheets: Sequence[Sheet], names: list[str], retype: Callable[[int, Any], Any], doubtful: set[str]
) -> Sequence[Any]:
    """`retype` settles a column that is text in some files only, or is `doubtful`."""
    if len(sheets) == 1 and sheets[0].names == names:
        return sheets[0].columns
    places = [{name: index for index, name in enumerate(sheet.names or ())} for sheet in sheets]
    if (matrix := _joined_matrices(sheets, names)) is not None:
        return matrix
    columns = []
    for index, name in enumerate(names):
        parts = [
            sheet.columns[place[name]] if name in place else _omitted(sheet)
            for sheet, place in zip(sheets, places, strict=True)
        ]
        column, mixed = _joined_column(parts, name)
        columns.append(retype(index, column) if mixed or name in doubtful else column)
    return columns


def common_type(kinds: Iterable[Any]) -> Any:
    """Raises an ArrowException if there is none."""
    return pa.unify_schemas([pa.schema([("", kind)]) for kind in kinds], promote_options="permissive").types[
        0
    ]


def _omitted(sheet: Sheet) -> Any:
    return from_numbers(np.zeros(sheet.rows, np.int8)) if sheet.omitted == "zero" else pa.nulls(sheet.rows)


def _joined_column(parts: list[Any], name: str) -> tuple[Any, bool]:
    parts = [pa.nulls(len(part)) if part.null_count == len(part) else decoded(part) for part in parts]
    try:
        kind = common_type([part.type for part in parts])
        cast, mixed = [part.cast(kind) for part in parts], False
    except pa.ArrowException as error:
        if any(pa.types.is_nested(part.type) for part in parts):
            raise InputError(f"Column {name!r} has types that do not match: {error}") from error
        kind = pa.string()
        cast = [part.cast(kind) for part in parts]
        mixed = True
    return pa.chunked_array([chunk for part in cast for chunk in chunks(part)], kind), mixed


def _joined_matrices(sheets: Sequence[Sheet], names: list[str]) -> Matrix | None:
    """None unless all are matrices that code their values alike."""
    position = {name: index for index, name in enumerate(names)}
    blocks, levels = [], []
    for sheet in sheets:
        matrix = sheet.columns
        if not isinstance(matrix, Matrix):
            return None
        places = np.array([position[name] for name in sheet.names or ()])
        levels.append({int(places[index]): values for index, values in matrix.levels.items()})
        if matrix.sparse:
            cells = matrix.numbers.tocoo()
            blocks.append(type(cells)((cells.data, (cells.row, places[cells.col])), (sheet.rows, len(names))))
        else:
            blocks.append(matrix.numbers[:, np.argsort(places)])
    if any(each != levels[0] for each in levels):
        return None
    if all(isinstance(block, np.ndarray) for block in blocks):
        return Matrix(np.vstack(blocks), levels[0])
    from scipy import sparse

    return Matrix(sparse.vstack(list(map(sparse.coo_array, blocks)), "csc"), levels[0])
