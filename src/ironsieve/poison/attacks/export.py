"""Write poison out in the containers, columns and types of the user's input."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.io.frames import as_container, family_of
from ironsieve.io.matrix import Matrix
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.poison.attacks.rows import PoisonRows, looked_up
from ironsieve.schema.cells import Cells
from ironsieve.schema.set_aside import SECOND_LABEL
from ironsieve.table.data import Data
from ironsieve.table.rows import mixed, take_values, with_values
from ironsieve.table.table import Table


def exported(
    poison: PoisonRows, origin: Data, X: Any, y: Any, fresh: Mapping[Hashable, int]
) -> tuple[Any, Any, Any]:
    """Make the poison's X and y and, for a file, its rows with all of the file's columns.

    X and y are the user's input that `origin` was made of. The columns named in `fresh` get values that they did
    not have, each for so many rows.
    """
    rows, unseen = poison, poison.new_labels(origin.raw_label)
    if origin.positions is not None:
        rows = PoisonRows(*(looked_up(origin.positions, part) for part in vars(poison).values()))
    relabelled = {row: unseen[-1 - label] for row, label in enumerate(rows.labels.tolist()) if label < 0}
    rows = replace(rows, labels=np.where(rows.labels < 0, rows.bases, rows.labels))
    file_rows = None
    if isinstance(X, Table):
        table = origin.table or X
        X, y = table.X, table.y if y is None else y
        file_rows = _file_rows(table, rows, relabelled, fresh)
    if family_of(y) == "arrow" and len(getattr(y, "shape", ())) == 2:
        y = y[pa.table(y).column_names[0]]
    X = mixed(as_container(X), rows.cells, _by_position(origin.features.names, fresh))
    return X, with_values(take_values(y, rows.labels), relabelled), file_rows


def _by_position(names: Sequence[Hashable], fresh: Mapping[Hashable, int]) -> dict[int, int]:
    return {position: fresh[name] for position, name in enumerate(names) if name in fresh}


def _file_rows(
    table: Table, rows: PoisonRows, relabelled: Mapping[int, Any], fresh: Mapping[Hashable, int]
) -> Any:
    """Make the rows as an Arrow table or, for a sparse file, as a `Table` whose `source` can make that."""
    names = list(table.survey.names or ())
    labels = {table.label, *(name for name, why in table.set_aside if why.kind == SECOND_LABEL.kind)}
    cells = np.repeat(rows.bases[:, None], len(names), axis=1)
    cells[:, table.file_columns] = rows.cells
    cells[:, [name in labels for name in names]] = rows.labels[:, None]
    place = names.index(table.label) if relabelled and table.label in names else None
    chunks = table.cells()
    is_plain = len(chunks) == 1 and not (fresh or table.survey.has_y or table.unmerged)
    if is_plain and isinstance(matrix := chunks[0].columns, Matrix) and matrix.sparse:
        matrix = Matrix(mixed(matrix.numbers, cells, {}), matrix.levels)
        own = Cells(matrix if place is None else _with_labels(matrix, place, relabelled), len(rows))
        survey = replace(table.survey, chunks=LocalChunks.of([own]), rows=len(rows))
        return replace(table, survey=survey)
    source = mixed(table.source, cells, _by_position(names, fresh))
    return (
        source
        if place is None
        else source.set_column(place, table.label, with_values(source[place], relabelled))
    )


def _with_labels(matrix: Matrix, place: int, relabelled: Mapping[int, Any]) -> Matrix:
    """Put new labels in some rows of a sparse matrix's column."""
    numbers, levels, values = matrix.numbers.astype(float).tolil(), matrix.levels, list(relabelled.values())
    if place in levels:
        known, unseen = levels[place], list(dict.fromkeys(values))
        more = with_values(take_values(known, np.zeros(len(unseen), int)), dict(enumerate(unseen)))
        levels = levels | {place: pa.concat_arrays([known, more])}
        values = [len(known) + unseen.index(value) for value in values]
    numbers[list(relabelled), place] = np.array(values)[:, None]
    return Matrix(numbers.tocsc(), levels)
