"""Columns that would win, or waste a pick, without telling anything: constants, copies and identifiers."""

from hashlib import blake2b

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.compiled import helper, kernel
from ironsieve.parallel.threads import Workers

FEWEST_NUMBERED = 32
_FINGERPRINT_ROWS = 256


@kernel
def is_dense(count: int, spread: float) -> bool:
    """Whether so many whole numbers, with this distance between their quartiles, would collide if measured.

    It asks for a middle half so dense that 8 collisions are expected.
    """
    return (count / 2) ** 2 > 16 * spread


@kernel
def is_numbering(values: np.ndarray) -> bool:
    """Whether sorted numbers without a repeat were handed out rather than measured."""
    count = len(values)
    if not is_dense(count, np.float64(values[3 * count // 4]) - np.float64(values[count // 4])):
        return False
    for value in values:
        if value != np.floor(value):
            return False
    return count >= FEWEST_NUMBERED


@helper
def scrambled(bits: np.uint64) -> np.uint64:
    """Leaves 0 as it is."""
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))


@kernel
def block_signatures(sums: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """From the sum of the rows' keys at each level of each column, a hash that ignores how levels are numbered."""
    signatures, start = np.zeros(len(levels), np.uint64), 0
    for column in range(len(levels)):
        for block in sums[start : start + levels[column]]:
            signatures[column] += scrambled(block)
        start += levels[column]
    return signatures


def copies_among(columns: np.ndarray, signatures: np.ndarray) -> dict[int, int]:
    """Map each column to the first with its signature, if that is another."""
    _, first, group = np.unique(signatures, return_index=True, return_inverse=True)
    originals = columns[first[group]]
    return dict(
        zip(columns[originals != columns].tolist(), originals[originals != columns].tolist(), strict=True)
    )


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
