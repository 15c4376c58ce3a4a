"""Rows that are the same in every feature and in the label."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.io.arrow import chunks, from_numbers, in_threads, is_number, to_codes, to_numbers
from ironsieve.tables.columns import library_of

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_BLOCK_CELLS = 2**18
_BLOCK_ROWS = 2**16


def count_duplicates(X: Any, classes: np.ndarray) -> int:
    hashes = np.sort(_row_hashes(X, classes))
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))


def distinct_rows(X: Any, classes: np.ndarray) -> np.ndarray:
    """The first of each set of equal rows. Values are compared, so that equal hashes lose no row."""
    _, first, group = np.unique(_row_hashes(X, classes), return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[group] != np.arange(len(group)))
    originals = first[group[copies]]
    same = classes[copies] == classes[originals]
    if library_of(X) == "pyarrow":
        for column in X.columns:
            bits = np.concatenate(list(_column_bits(column)))
            same &= bits[copies] == bits[originals]
    elif library_of(X) == "scipy":
        bits = _sparse_bits(X)
        same &= (bits[copies] != bits[originals]).sum(axis=1) == 0
    else:
        same &= (_bits(X[copies]) == _bits(X[originals])).all(axis=1)
    return np.delete(np.arange(len(classes)), copies[same])


def _row_hashes(X: Any, classes: np.ndarray) -> np.ndarray:
    hashes = _mixed(classes.astype(np.uint64))
    if library_of(X) == "pyarrow":
        columns = list(map(_numbered, X.columns))

        def add_rows(first: int) -> None:
            for column in columns:
                start = first
                for bits in _column_bits(column[first : first + _BLOCK_ROWS]):
                    part = hashes[start : (start := start + len(bits))]
                    part += bits
                    _mixed(part)

        in_threads(add_rows, range(0, len(hashes), _BLOCK_ROWS), len(hashes))
        return hashes
    keys = _mixed(_mixed(np.arange(1, X.shape[1] + 1, dtype=np.uint64))) | np.uint64(1)
    if library_of(X) == "scipy":
        cells = _sparse_bits(X).tocoo()
        np.add.at(hashes, cells.row, _mixed(_mixed(cells.data) * keys[cells.col]))
        return hashes
    step = max(1, _BLOCK_CELLS // len(hashes))
    for start in range(0, X.shape[1], step):
        block = _mixed(_bits(X[:, start : start + step]).copy("K"))
        hashes += _mixed(block * keys[start : start + step]).sum(axis=1)
    return hashes


def _mixed(bits: np.ndarray) -> np.ndarray:
    """In place. Floats differ in their high bits, which a product alone would never carry down."""
    bits ^= bits >> _HALF
    bits *= _ODD
    return bits


def _bits(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(float if numbers.dtype.kind == "f" else np.int64, copy=False).view(np.uint64)


def _sparse_bits(X: Any) -> Any:
    from scipy.sparse import csr_array

    rows = X.tocsr()
    return csr_array((_bits(rows.data).copy(), rows.indices, rows.indptr), rows.shape)


def _numbered(column: Any) -> Any:
    if is_number(column):
        return column
    return from_numbers(np.arange(len(column)) if pa.types.is_nested(column.type) else to_codes(column)[0])


def _column_bits(column: Any) -> Iterable[np.ndarray]:
    for values, missing in map(to_numbers, chunks(_numbered(column))):
        yield np.where(missing, _ODD, _bits(values)) if missing.any() else _bits(values)
