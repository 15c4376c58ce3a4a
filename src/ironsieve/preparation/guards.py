"""Columns that would win, or waste a pick, without telling anything: constants, copies and identifiers."""

from hashlib import blake2b

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.workers import Workers

_FINGERPRINT_ROWS = 256


@kernel
def is_numbering(values: np.ndarray) -> bool:
    """Whether sorted numbers without a repeat were handed out rather than measured.

    Measured whole numbers collide. This asks for a middle half so dense that 8 collisions are expected.
    """
    half = len(values) / 2
    if half**2 <= 16 * (np.float64(values[3 * len(values) // 4]) - np.float64(values[len(values) // 4])):
        return False
    for value in values:
        if value != np.floor(value):
            return False
    return len(values) >= 32


def find_copies(codes: Codes, columns: np.ndarray, workers: Workers) -> dict[int, int]:
    """Map each column that splits the rows as an earlier one in `columns` does to that one."""
    narrow = codes.levels[columns] <= BYTE_LEVELS
    fingerprints = _fingerprints(codes.narrow, columns[narrow])
    _, group, sizes = np.unique(fingerprints, return_inverse=True, return_counts=True)
    suspect = ~narrow
    suspect[narrow] = sizes[group] > 1

    def digest(column: int) -> bytes:
        partition = codes.column(column)
        return blake2b(_renumbered(partition.codes, partition.levels).data).digest()

    suspects = columns[suspect].tolist()
    digests = workers.map(digest, suspects, workers.worth(2 * codes.rows * len(suspects)))
    first: dict[bytes, int] = {}
    originals = [first.setdefault(key, column) for key, column in zip(digests, suspects, strict=True)]
    return {copy: original for copy, original in zip(suspects, originals, strict=True) if copy != original}


@kernel
def _fingerprints(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A hash of where, in a sample of rows, each column changes value: the same however it is coded."""
    result = np.empty(len(columns), np.uint64)
    step = max(1, len(matrix) // _FINGERPRINT_ROWS)
    for position in range(len(columns)):
        codes, state = matrix[::step, columns[position]], np.uint64(0)
        for row in range(1, len(codes)):
            state = state * np.uint64(3) + np.uint64(codes[row] != codes[row - 1])
        result[position] = state
    return result


@kernel
def _renumbered(codes: np.ndarray, levels: int) -> np.ndarray:
    """Levels numbered in order of first appearance."""
    result = np.empty(len(codes), codes.dtype)
    number, seen = np.full(levels, -1), 0
    for row in range(len(codes)):
        if number[codes[row]] < 0:
            number[codes[row]] = seen
            seen += 1
        result[row] = number[codes[row]]
    return result
