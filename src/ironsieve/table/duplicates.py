"""Rows that are the same in every feature and in the label."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.counting.factors import Factor
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.schema.cells import Cells, Column
from ironsieve.schema.hashes import count_distinct, number_bits, scrambled, stand_ins, value_hashes
from ironsieve.schema.labels import read_label
from ironsieve.schema.schema import Schema
from ironsieve.table.features import Features, features_of, only_columns
from ironsieve.table.table import Table, set_aside_in_x

_ADVICE = "--dedupe merges them."


def row_hashes(features: Features) -> np.ndarray:
    """Hash each row's values into 64 bits, alike for any container and any chunking."""
    hashes = np.zeros(features.rows, np.uint64)
    if features.sparse is not None:
        summed = features.sparse.tocsr()
        summed.sum_duplicates()
        cells = summed.tocoo()
        _add_cells(cells.data.astype(float), cells.row.astype(np.int64), cells.col.astype(np.int64), hashes)
    elif features.matrix is not None:
        step = 1 + 2**16 // features.width
        for top in range(0, features.rows, step):
            _add_columns(
                read_only(np.ascontiguousarray(features.matrix[top : top + step].T, np.float64)),
                0,
                hashes[top:],
            )
    else:
        for index, column in enumerate(features.columns):
            _add_columns(read_only(stand_ins(column)[None]), index, hashes)
    return hashes


@helper
def _key(column: int) -> np.uint64:
    return scrambled(np.uint64(column + 1)) | np.uint64(1)


@helper
def _cell_hash(value: float, key: np.uint64) -> np.uint64:
    bits = number_bits(value)
    bits = (bits ^ (bits >> np.uint64(32))) * key
    return (bits ^ (bits >> np.uint64(29))) * key


@kernel
def _add_columns(columns: np.ndarray, first: int, hashes: np.ndarray) -> None:
    for column in range(len(columns)):
        values, key = columns[column], _key(first + column)
        for row in range(len(values)):
            hashes[row] += _cell_hash(values[row], key)


@kernel
def _add_cells(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, hashes: np.ndarray) -> None:
    for cell in range(len(values)):
        hashes[rows[cell]] += _cell_hash(values[cell], _key(columns[cell]))


def with_duplicates_counted(table: Table) -> Table:
    """Add a note on how many rows repeat an earlier row, if any do."""
    if table.in_chunks:
        hashes = table.survey.chunks.map(partial(_chunk_hashes, table.schema, table.file_columns))
    else:
        hashes = LocalChunks.of([_with_label(table.features, table.labels() if table.schema.label else None)])
    if count := table.rows - count_distinct(hashes, "Counting duplicates"):
        # In place, to keep the features that the count has made.
        vars(table)["reading_notes"] += (
            f"{count:,} of {table.rows:,} rows repeat an earlier row. {_ADVICE}",
        )
    return table


def without_duplicates(table: Table) -> Table:
    """Keep the first of each set of equal rows."""
    rows = distinct_rows(table)
    return replace(
        table.take(rows),
        unmerged=table.survey,
        schema=replace(table.schema, dedupe=True),
        reading_notes=notes_after_merging(table.reading_notes, table.rows, len(rows)),
    )


def notes_after_merging(notes: tuple[str, ...], rows: int, distinct: int) -> tuple[str, ...]:
    """Say how many rows were merged, in the place of any advice to merge them."""
    merged = f"Merged {rows - distinct:,} of {rows:,} rows into the earlier rows that they repeat."
    return (*(note for note in notes if not note.endswith(_ADVICE)), *[merged] * (distinct < rows))


def compared(features: Features, schema: Schema | None) -> Features:
    """Leave out what is set aside, such as an id for each row. Unlike a file's X, a frame's X still holds that."""
    aside = set_aside_in_x(schema) if schema else {}
    return (
        only_columns(features, [each for each in range(features.width) if each not in aside])
        if aside
        else features
    )


def distinct_rows(table: Table) -> np.ndarray:
    """Find the first of each set of equal rows. Values are compared, so that equal hashes lose no row."""
    features, label = compared(table.features, table.schema), table.labels() if table.schema.label else None
    _, first, group = np.unique(_with_label(features, label), return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[group] != np.arange(len(group)))
    originals = first[group[copies]]
    same = np.ones(len(copies), bool)
    columns: list[Column] = [] if label is None else [label]
    if features.sparse is None:
        columns += features
    else:
        rows = features.sparse.tocsr()
        rows.data = np.where(rows.data != rows.data, np.pi * 1e300, rows.data)
        same &= np.asarray((rows[copies] != rows[originals]).sum(axis=1)).ravel() == 0
    for column in columns:
        values = column.partition.codes if isinstance(column, Factor) else column
        own, other = values[copies], values[originals]
        same &= (own == other) | ((own != own) & (other != other))
    return np.delete(np.arange(features.rows), copies[same])


def _with_label(features: Features, label: Factor | None) -> np.ndarray:
    return row_hashes(features) if label is None else row_hashes(features) + value_hashes(label)


def _chunk_hashes(schema: Schema, positions: Sequence[int], cells: Cells) -> np.ndarray:
    return _with_label(
        features_of([cells], schema, positions), schema.label and read_label(schema.label, cells)
    )
