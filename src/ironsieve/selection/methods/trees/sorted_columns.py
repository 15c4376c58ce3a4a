"""Columns in the form that a tree grows from: each one's rows, sorted once, from the highest value down."""

from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper

_ALL_BUT_SIGN = 2**31 - 1
_SPARSE_SHARE = 0.05


class SortedColumns(NamedTuple):
    """A column leaves out the rows that have its lowest value, so a sparse one takes little room and time.

    Attributes:
        entries: A value in the upper half of each, and its row in the lower half.
        spans: Where each column's entries start and stop.
        lowest: The value of the rows that each column leaves out.
    """

    entries: np.ndarray
    spans: np.ndarray
    lowest: np.ndarray

    @staticmethod
    def of(X: np.ndarray) -> "SortedColumns":
        """Sort a matrix of finite 32-bit floats."""
        rows, width = X.shape
        lowest = X.min(axis=0)
        is_listed = (lowest < X).T
        counts = np.count_nonzero(is_listed, axis=1)
        if counts.sum() < _SPARSE_SHARE * X.size:
            return SortedColumns._of_listed(X.T[is_listed], np.flatnonzero(is_listed) % rows, counts, lowest)
        entries = _entries(np.ascontiguousarray(X.T), np.arange(rows))
        entries.sort(axis=1)
        starts = np.arange(width) * rows
        spans = np.column_stack([starts, starts + counts])
        return SortedColumns(entries.ravel(), spans, lowest)

    @staticmethod
    def of_sparse(X: Any) -> "SortedColumns":
        """Sort a SciPy matrix, in column order, of finite 32-bit floats of which none is negative."""
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
        return SortedColumns._of_listed(
            X.data, X.indices, np.diff(X.indptr), np.zeros(X.shape[1], np.float32)
        )

    @staticmethod
    def _of_listed(
        values: np.ndarray, rows: np.ndarray, counts: np.ndarray, lowest: np.ndarray
    ) -> "SortedColumns":
        """Sort the cells that lie above their column's lowest value. They come column by column."""
        entries, stops = _entries(values, rows), counts.cumsum(dtype=np.int64)
        order = np.lexsort((entries, np.arange(len(counts)).repeat(counts)))
        return SortedColumns(entries[order], np.column_stack([stops - counts, stops]), lowest)


def _entries(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """As unsigned numbers, negative floats already fall as they grow. The others do once their bits are flipped."""
    bits = (values + np.float32(0)).view(np.uint32)  # No -0, which would sort apart from 0.
    np.bitwise_xor(bits, _ALL_BUT_SIGN, bits, where=values >= 0)
    entries = np.left_shift(bits, 32, dtype=np.uint64)
    entries |= rows.astype(np.uint64)
    return entries


@helper
def row_of(entry: int) -> Any:
    return np.uint32(entry)


@helper
def have_one_value(entry: int, other: int) -> bool:
    return (entry ^ other) >> np.uint64(32) == 0


@helper
def value_of(entry: int) -> Any:
    bits = np.uint32(entry >> np.uint64(32))
    return np.uint32(bits if bits > _ALL_BUT_SIGN else bits ^ _ALL_BUT_SIGN).view(np.float32)
