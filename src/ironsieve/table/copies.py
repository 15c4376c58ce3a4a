"""Find the columns that split the rows exactly as an earlier one does."""

from hashlib import blake2b

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.sparse import SparseCodes
from ironsieve.parallel.threads import Workers
from ironsieve.schema.hashes import scrambled

_FINGERPRINT_ROWS = 256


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


def find_sparse_copies(codes: SparseCodes, columns: np.ndarray) -> dict[int, int]:
    """As `find_copies`. The rows' keys are fresh, so nobody can craft a false match, and chance is 2^-64 a pair."""
    keys = np.random.default_rng().integers(2**64, size=codes.rows, dtype=np.uint64)
    signatures = _signatures(
        codes.starts, keys[codes.entry_rows], codes.entry_levels, codes.zero_levels, keys.sum()
    )
    return copies_among(columns, signatures[columns])


@kernel
def _signatures(
    starts: np.ndarray, keys: np.ndarray, entry_levels: np.ndarray, zero_levels: np.ndarray, all_keys: int
) -> np.ndarray:
    """A sum over the blocks of a hash of their keys' sum: the same however the blocks are numbered."""
    signatures = np.zeros(len(zero_levels), np.uint64)
    for column in range(len(zero_levels)):
        block, rest, last = np.uint64(0), np.uint64(all_keys), starts[column + 1]
        for entry in range(starts[column], last):
            block += keys[entry] if entry_levels[entry] != zero_levels[column] else np.uint64(0)
            if entry + 1 == last or entry_levels[entry + 1] != entry_levels[entry]:
                signatures[column] += scrambled(block)
                block, rest = np.uint64(0), rest - block
        signatures[column] += scrambled(rest)
    return signatures
