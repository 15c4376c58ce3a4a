"""Find the columns that say the same as an earlier one: by their bins, or by their values.

Each row gets a random key, and a column is known by the sums of the keys at its levels. The keys are fresh, so nobody
can craft a false match, and by chance one pair in 2^64 matches.
"""

from collections.abc import Mapping
from hashlib import blake2b

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.factors import as_factor
from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.chunked import ChunkedCodes
from ironsieve.parallel.threads import Workers
from ironsieve.schema.cells import Column
from ironsieve.schema.hashes import scrambled
from ironsieve.table.features import Features

_FINGERPRINT_ROWS = 256
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(_FINGERPRINT_ROWS // 4, dtype=np.uint64)


def find_copies(
    codes: Codes | SparseCodes | ChunkedCodes, columns: np.ndarray, workers: Workers
) -> dict[int, int]:
    """Map each column that splits the rows as an earlier one in `columns` does to that one."""
    columns = _suspects(codes, columns) if isinstance(codes, Codes) else columns
    if len(columns) < 2:
        return {}
    if isinstance(codes, SparseCodes):
        signatures = _signatures(_sparse_key_sums(codes), codes.levels)[columns]
    elif isinstance(codes, ChunkedCodes):
        sums = codes.parts.map(lambda part: _key_sums(part.codes, columns, Workers(1)))
        signatures = _signatures(sums.reduce(np.add, "Looking for copies"), codes.levels[columns])
    else:
        signatures = _signatures(_key_sums(codes, columns, workers), codes.levels[columns])
    _, first, group = np.unique(signatures, return_index=True, return_inverse=True)
    originals = columns[first[group]]
    is_copy = originals != columns
    return dict(zip(columns[is_copy].tolist(), originals[is_copy].tolist(), strict=True))


def _suspects(codes: Codes, columns: np.ndarray) -> np.ndarray:
    """Leave out the columns that a sample of the rows tells from all others, which is most of them."""
    sample = codes.narrow.T[:, :: max(1, codes.rows // _FINGERPRINT_ROWS)]
    changes = np.packbits(sample[:, 1:] != sample[:, :-1], axis=1)
    # Columns of over 256 levels are not in that matrix.
    fingerprints = (changes @ _MIXERS[: changes.shape[1]] * (codes.levels <= BYTE_LEVELS))[columns]
    rising = np.sort(fingerprints)
    repeated = rising[1:][rising[1:] == rising[:-1]]
    return columns[np.isin(fingerprints, repeated)] if len(repeated) else columns[:0]


def _keys(rows: int) -> np.ndarray:
    return np.random.default_rng().integers(2**64, size=rows, dtype=np.uint64)


def _key_sums(codes: Codes, columns: np.ndarray, workers: Workers) -> np.ndarray:
    keys, threads = _keys(codes.rows), workers.worth(2 * codes.rows * len(columns))
    return np.concatenate(
        workers.map(lambda column: codes.column(column).sums(keys), columns.tolist(), threads)
    )


def _sparse_key_sums(codes: SparseCodes) -> np.ndarray:
    keys, firsts = _keys(codes.rows), codes.levels.cumsum() - codes.levels
    sums = np.zeros(codes.levels.sum(), np.uint64)
    np.add.at(sums, firsts.repeat(np.diff(codes.starts)) + codes.entry_levels, keys[codes.entry_rows])
    sums[firsts + codes.zero_levels] += keys.sum() - np.add.reduceat(sums, firsts)
    return sums


@kernel
def _signatures(sums: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Hash the sums at the levels of each column in turn, so that it does not matter how those are numbered."""
    signatures, start = np.zeros(len(levels), np.uint64), 0
    for column in range(len(levels)):
        for level in range(start, start + levels[column]):
            signatures[column] += scrambled(sums[level])
        start += levels[column]
    return signatures


def told_apart_by_values(
    features: Features, binned_away: np.ndarray, copies: Mapping[int, int], is_ordered: np.ndarray
) -> list[int]:
    """Find the constants and copies of the bins whose values vary, and are no other column's on another scale."""
    if (matrix := features.sparse) is not None:
        # Columns of two values that split the rows alike are true copies, and are most of those in a sparse table.
        changes = np.append(0, (matrix.data[1:] != matrix.data[:-1]).cumsum())
        firsts, lasts = (
            each.clip(0, len(changes) - 1) for each in (matrix.indptr[:-1], matrix.indptr[1:] - 1)
        )
        is_flag = changes[lasts] <= changes[firsts]
        originals = np.arange(features.width)
        originals[list(copies)] = list(copies.values())
        binned_away = binned_away[~(is_flag & is_flag[originals])[binned_away]]
    suspects, first_with = binned_away.tolist(), dict[bytes, int]()
    for column in [*dict.fromkeys(copies[each] for each in suspects if each in copies), *suspects]:
        values = _as_numbers(features.column(column), is_ordered[column])
        if values is not None and np.fmin.reduce(values) < np.fmax.reduce(values):
            first_with.setdefault(_shape_digest(values), column)
    return list(first_with.values())


def _as_numbers(column: Column, is_ordered: bool) -> np.ndarray | None:
    """Give a column's quantities, or 0 and 1 for its two names. More names give None."""
    if is_ordered:
        return column if isinstance(column, np.ndarray) else column.spelled_out()
    partition, names, _ = as_factor(column)
    return np.array([0, 1, np.nan])[partition.codes] if len(names) == 2 else None


def _shape_digest(values: np.ndarray) -> bytes:
    """Hash a column of numbers so that its scale, offset and sign do not matter."""
    finite = values[np.isfinite(values)].astype(float) / 2  # Halves, so that no difference overflows.
    gaps = finite - finite[:1]
    unit = gaps[np.abs(gaps).argmax()] if gaps.any() else 1.0
    scaled = (values / 2 - (finite[0] if len(finite) else 0)) / unit
    return blake2b((scaled.round(9) + 0.0).data).digest()
