"""Keep a bounded sample of the rows, with more of rare families, from which a selection's memory is measured."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.heldout.sample import draw_sample
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.parallel.threads import Workers
from ironsieve.table.checking import data_apart
from ironsieve.table.data import Data
from ironsieve.table.families import values_for_rows
from ironsieve.table.features import Features, only_columns

_ROWS, _CELLS = 2**14, 2**20
_QUICK_CELLS, _SMALL_BYTES = 2**16, 2**20
_RARE_ROWS = 128
_LUCK = np.arange(2**12) * 0.6180339887498949 % 1


def kept_rows(data: Data, columns: np.ndarray, workers: Workers, is_slow: bool) -> Callable[[], Data]:
    """Make sure that a sample of these columns can be had later, even if the user changes X.

    Hashing every row would double the time of a method that only counts. So a file's rows, which cannot change, are
    hashed only when they are needed. Rows in memory are taken at even steps, unless the method `is_slow` anyway.
    """
    # A cluster may be gone by then.
    is_at_hand = data.table and isinstance(data.table.survey.chunks, LocalChunks)
    if data.table and is_at_hand and (data.in_chunks or data.features is data.table.features):
        return partial(_by_hash, data, columns, workers)
    is_hashed = is_slow or data.in_chunks or data.table
    sample = _by_hash(data, columns, workers) if is_hashed else _at_even_steps(_bare(data), columns)
    return lambda: sample


def _bare(data: Data) -> Data:
    """Give the rows without their table and their weights, and with their labels as written."""
    assert data.origin and data.schema and data.schema.label
    # Rows that an attack has added have no label as written.
    is_merged = data.schema.label.benign and (data.positions is not None or data.rows == data.origin.rows)
    families = values_for_rows(data, None, "")[0] if is_merged else data.raw_label
    return Data(data.features, families, None, data.regression, sources=data.sources, split=data.split)


def _families(data: Data) -> Partition:
    return Partition.whole(data.rows) if data.regression else data.raw_label.partition


def _by_hash(data: Data, columns: np.ndarray, workers: Workers) -> Data:
    """Draw the same rows for any order and any container."""
    assert data.origin and data.schema
    if data.in_chunks and (label := data.schema.label) and label.benign:
        schema = replace(data.schema, label=label._replace(benign=(), closed=False))
        data = data_apart(replace(data.origin, schema=schema), "classification", workers)
    size = min(_ROWS, _CELLS // len(columns))
    drawn = draw_sample(data if data.in_chunks else _bare(data), columns.tolist(), 2 * size, 0)
    # That draw merges copies and levels the families, but a check meets both as they come.
    families = _families(drawn.data)
    totals = families.sizes(drawn.weights).clip(1)
    rates = (min(_RARE_ROWS, size // len(totals)) / totals).clip(size / data.rows).clip(max=1)[families.codes]
    copies = np.diff((drawn.weights * rates).cumsum().round(), prepend=0).astype(np.intp)
    return replace(drawn.data, weights=1 / rates).take(np.arange(len(copies)).repeat(copies))


def _at_even_steps(data: Data, columns: np.ndarray) -> Data:
    """Copy some rows by their positions, in a time that no method notices."""
    features, matrix = data.features, data.features.matrix
    if matrix is not None and len(columns) == features.width and matrix.nbytes <= _SMALL_BYTES:
        return replace(
            data,
            features=replace(features, matrix=matrix.copy("K")),
            raw_label=data.raw_label.take(np.arange(data.rows)),
        )
    size = max(_RARE_ROWS, _QUICK_CELLS // max(len(columns), 16))
    rows, weights = _stepped(_families(data), min(size, data.rows))
    if matrix is None:
        features = only_columns(features, columns.tolist()).take(rows)
    else:
        features = Features(len(rows), len(columns), None, _cells(matrix, rows, columns))
    return replace(
        replace(data, features=Features(data.rows, 0, None)).take(rows), features=features, weights=weights
    )


def _stepped(families: Partition, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Choose about so many rows, and more of rare families, with weights that make them stand for all."""
    codes, sizes = families.codes, families.sizes()
    rows = ((np.arange(size) + _LUCK[:size]) * (len(codes) / size)).astype(np.intp)
    fewest = min(_RARE_ROWS, size // len(sizes) // 2)
    if size < len(codes) and (is_rare := sizes * size < fewest * len(codes)).any():
        rare = np.flatnonzero(is_rare.take(codes))
        rare = rare[np.resize(_LUCK, len(rare)) * sizes.take(codes.take(rare)) < fewest]
        rows = np.append(rows[~is_rare[codes[rows]]], rare)
    return rows, (sizes / np.bincount(codes[rows], minlength=len(sizes)).clip(1))[codes[rows]]


def _cells(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if not matrix.flags.f_contiguous:
        return matrix[np.ix_(rows, columns)]
    across, is_narrow = matrix.T, len(columns) == matrix.shape[1]
    return (across.take(rows, axis=1) if is_narrow else across.take(columns[:, None] * len(matrix) + rows)).T
