"""Columns in the form that a tree grows from: each one's rows, sorted once, from the highest value down."""

from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper

_ALL_BUT_SIGN = 2**31 - 1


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
        entries = _entries(np.ascontiguousarray(X.T), np.arange(rows))
        entries.sort(axis=1)
        starts, lowest = np.arange(width) * rows, X.min(axis=0)
        spans = np.column_stack([starts, starts + np.count_nonzero(lowest < X, axis=0)])
        return SortedColumns(entries.ravel(), spans, lowest)

    @staticmethod
    def of_sparse(X: Any) -> "SortedColumns":
        """Sort a SciPy matrix, in column order, of finite 32-bit floats of which none is negative."""
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
        entries, width = _entries(X.data, X.indices), X.shape[1]
        order = np.lexsort((entries, np.arange(width).repeat(np.diff(X.indptr))))
        spans = np.column_stack([X.indptr[:-1], X.indptr[1:]]).astype(np.int64)
        return SortedColumns(entries[order], spans, np.zeros(width, np.float32))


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
