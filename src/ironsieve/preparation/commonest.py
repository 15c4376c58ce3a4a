"""The commonest values of a column in parts, with more values than can be tallied.

Values are hashed, and one range of hashes is tallied at a time.
"""

from collections import Counter
from functools import partial
from hashlib import blake2b
from numbers import Number
from typing import Any

import numpy as np

from ironsieve.parallel.chunks import Chunks
from ironsieve.preparation import survey
from ironsieve.preparation.survey import Question, Rows, Tally
from ironsieve.tables.columns import Column


def commonest_keys(parts: Chunks[Rows], column: int, count: int) -> Tally:
    hashed = parts.map(partial(_hashed, column)).stored("Hashing values")
    entries = hashed.map(lambda tally: len(tally.values)).reduce(int.__add__, "Hashing values")
    ranges = entries // survey.VALUES_PER_PASS + 1
    best = Tally(np.empty(0, np.uint64), np.empty(0, np.int64))
    for number in range(ranges):
        span = np.array([2**64 * number // ranges, 2**64 * (number + 1) // ranges - 1], np.uint64)
        best = best.merged(hashed.map(partial(_between, span)).reduce(Tally.merged, "Counting values"))
        top = np.sort(np.argsort(-best.counts)[:count])
        best = Tally(best.values[top], best.counts[top])
    return best


def naming(keys: np.ndarray) -> Question:
    """Counts the values with these keys again, so that a shared hash cannot merge two."""
    return Question(partial(_named, keys), Counter.__add__, len(keys))


def _keys(values: np.ndarray) -> np.ndarray:
    def key(value: Any) -> int:
        # Python hashes equal numbers alike in every process, and text differently. -1 and -2 share a hash.
        if isinstance(value, Number):
            return hash(2 * value)  # type: ignore[operator]
        return int.from_bytes(blake2b(repr(value).encode(), digest_size=8).digest(), signed=True)

    return np.fromiter(map(key, values.tolist()), np.int64).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def _hashed(column: int, rows: Rows) -> Tally:
    values, counts, _ = Tally.of(rows.columns([column])[0])
    order = (keys := _keys(values)).argsort()
    return Tally(keys[order], counts[order])


def _between(span: np.ndarray, tally: Tally) -> Tally:
    inside = slice(tally.values.searchsorted(span[0]), tally.values.searchsorted(span[1], "right"))
    return Tally(tally.values[inside].copy(), tally.counts[inside].copy())


def _named(keys: np.ndarray, column: Column) -> Counter[Any]:
    values, counts, _ = Tally.of(column)
    found = np.isin(_keys(values), keys)
    return Counter(dict(zip(values[found].tolist(), counts[found].tolist(), strict=True)))
