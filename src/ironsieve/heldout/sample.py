"""Draw a bounded sample of distinct rows that depends on their values alone.

It is a priority sample (Duffield, Lund and Thorup, 2007), whose weights estimate any sum over the table without bias.
A row's luck comes from a hash of its values, so that the best rows of a table are the best among its chunks' best.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.schema.hashes import scrambled, value_hashes
from ironsieve.table.data import Data
from ironsieve.table.duplicates import row_hashes

_BUCKETS = 2**16


class Totals(NamedTuple):
    """The weight of each class, and of the rows whose keys fall in each bucket."""

    classes: Counter[Any]
    buckets: np.ndarray

    def plus(self, other: "Totals") -> "Totals":
        return Totals(self.classes + other.classes, self.buckets + other.buckets)


class Keyed(NamedTuple):
    """Rows with their weights, a hash of their features, and a key that also tells labels and groups apart."""

    data: Data
    weights: np.ndarray
    hashes: np.ndarray
    keys: np.ndarray

    @staticmethod
    def of(seed: int, data: Data) -> "Keyed":
        hashes = row_hashes(data.features)
        keys = _scrambled(_scrambled(~hashes + np.uint64(seed % 2**64)) + value_hashes(data.raw_label))
        keys = _scrambled(keys + data.sources.codes) if data.sources else keys
        if data.split:  # Equal rows of two groups, or two times, are not merged.
            for part in data.split.keys.reshape(data.rows, -1).T:
                keys = _scrambled(keys + part.astype(np.uint64))
        return Keyed(data, np.ones(data.rows) if data.weights is None else data.weights, hashes, keys)

    def take(self, rows: np.ndarray, weights: np.ndarray) -> "Keyed":
        return Keyed(self.data.take(rows), weights, self.hashes[rows], self.keys[rows])

    def totals(self) -> Totals:
        label, buckets = self.data.raw_label, np.bincount(_bucket(self.keys), self.weights, _BUCKETS)
        if self.data.regression:
            return Totals(Counter(), buckets)
        sizes = label.partition.sizes(self.weights).tolist()
        return Totals(Counter(dict(zip(label.values.tolist(), sizes, strict=True))), buckets)


@dataclass
class Sampler:
    """Favours the rows of rare classes, and rows that are heavy or often repeated."""

    totals: Totals
    size: int
    bar: float = np.inf
    """The last rank on any full shortlist so far. It spares later chunks the rows that cannot make it."""

    def shortlist(self, rows: Keyed) -> Keyed:
        """Merge equal rows, and keep the `size` luckiest and one more, in the order of their keys."""
        ranks = _luck(rows.keys) / self._favour(rows)
        order = np.flatnonzero(ranks <= max(self.bar, ranks.min()))
        keys = rows.keys[order := order[rows.keys[order].argsort()]]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        firsts, weights = order[starts], np.add.reduceat(rows.weights[order], starts)
        if len(firsts) > self.size + 1:
            best = np.sort(np.argpartition(ranks[firsts], self.size)[: self.size + 1])
            firsts, weights, self.bar = firsts[best], weights[best], min(self.bar, ranks[firsts[best]].max())
        return rows.take(firsts, weights)

    def joined(self, first: Keyed, second: Keyed) -> Keyed:
        """Make one shortlist of two."""
        arrays = map(np.append, first[1:], second[1:])
        return self.shortlist(Keyed(first.data.followed_by(second.data), *arrays))

    def finish(self, rows: Keyed) -> Keyed:
        """Let each row of a shortlist stand for those that were left out."""
        if len(rows.keys) <= self.size:
            return rows
        favour = self._favour(rows)
        ranks = _luck(rows.keys) / favour
        return rows._replace(weights=rows.weights / np.minimum(1, favour * ranks.max()))

    def _favour(self, rows: Keyed) -> np.ndarray:
        """A row's own weight is not known in one chunk of a table, but that of its bucket is at least as great."""
        # The last digits of a sum depend on the order of its terms.
        favour = self.totals.buckets[_bucket(rows.keys)].astype(np.float32).astype(float)
        if rows.data.regression:
            return favour
        label = rows.data.raw_label
        sizes = np.array([self.totals.classes[value] for value in label.values.tolist()], np.float32)
        return favour / sizes[label.partition.codes]


def draw_sample(data: Data, columns: Sequence[int], size: int, seed: int) -> Keyed:
    """Return these columns of about `size` distinct rows, or of all if there are fewer, in the order of their keys."""
    chunks = data.chunks_of(columns).map(partial(Keyed.of, seed))
    chunks = chunks if chunks.is_stored_apart else chunks.stored("Hashing rows")
    sampler = Sampler(chunks.map(Keyed.totals).reduce(Totals.plus, "Weighing rows"), size)
    return sampler.finish(chunks.map(sampler.shortlist).reduce(sampler.joined, "Sampling"))


def _bucket(keys: np.ndarray) -> np.ndarray:
    return (keys % np.uint64(_BUCKETS)).astype(np.intp)


def _luck(keys: np.ndarray) -> np.ndarray:
    """Uniform between 0 and 1, and unrelated to a key's bucket and to its place in sorted order."""
    return (_scrambled(keys) + 1.0) / 2.0**64


@kernel
def _scrambled(keys: np.ndarray) -> np.ndarray:
    result = np.empty(len(keys), np.uint64)
    for row in range(len(keys)):
        result[row] = scrambled(keys[row])
    return result
