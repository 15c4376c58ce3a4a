"""Draw a bounded sample of distinct rows that depends on their values alone.

It is a priority sample (Duffield, Lund and Thorup, 2007), whose weights estimate any sum over the table without bias.
A row's luck comes from a hash of its values, so that the best rows of a table are the best among those of its parts.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ironsieve.preparation.data import Data
from ironsieve.tables.duplicates import row_hashes
from ironsieve.tables.features import Features

_BUCKETS = 2**16


class Totals(NamedTuple):
    """The weight of each class, and of the rows whose keys fall in each bucket."""

    classes: dict[Any, float]
    buckets: np.ndarray


class Keyed(NamedTuple):
    """Rows with a hash of their features, and a key that also tells their labels and groups apart."""

    data: Data
    weights: np.ndarray
    hashes: np.ndarray
    keys: np.ndarray

    @staticmethod
    def of(data: Data, seed: int) -> "Keyed":
        hashes = row_hashes(data.features)
        label = row_hashes(Features(data.rows, 1, None, columns=[data.raw_label]))
        keys = _mixed(_mixed(hashes + np.uint64(seed % 2**64)) + label)
        keys = _mixed(keys + data.sources.codes) if data.sources else keys
        return Keyed(data, np.ones(data.rows) if data.weights is None else data.weights, hashes, keys)

    def take(self, rows: np.ndarray, weights: np.ndarray) -> "Keyed":
        return Keyed(self.data.take(rows), weights, self.hashes[rows], self.keys[rows])

    def totals(self) -> Totals:
        label = self.data.raw_label
        sizes = () if self.data.regression else label.partition.sizes(self.weights).tolist()
        classes = dict(zip(label.values[: len(sizes)].tolist(), sizes, strict=True))
        return Totals(classes, np.bincount(_bucket(self.keys), self.weights, _BUCKETS))


@dataclass(frozen=True)
class Sampler:
    """Favours the rows of rare classes, and rows that are heavy or often repeated."""

    totals: Totals
    size: int

    def shortlist(self, rows: Keyed) -> Keyed:
        """Merge equal rows, and keep the `size` luckiest and one more, in the order of their keys."""
        order = np.argsort(rows.keys)
        keys = rows.keys[order]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        firsts, weights = order[starts], np.add.reduceat(rows.weights[order], starts)
        if len(firsts) > self.size + 1:
            ranks = (_luck(rows.keys) / self._favour(rows))[firsts]
            best = np.sort(np.argpartition(ranks, self.size)[: self.size + 1])
            firsts, weights = firsts[best], weights[best]
        return rows.take(firsts, weights)

    def finish(self, rows: Keyed) -> Keyed:
        """Let each row of a shortlist stand for those that were left out."""
        if len(rows.keys) <= self.size:
            return rows
        favour = self._favour(rows)
        ranks = _luck(rows.keys) / favour
        return rows._replace(weights=rows.weights / np.minimum(1, favour * ranks.max()))

    def _favour(self, rows: Keyed) -> np.ndarray:
        """A row's own weight is not known in one part of a table, but that of its bucket is at least as great."""
        # The last digits of a sum depend on the order of its terms.
        favour = self.totals.buckets.astype(np.float32)[_bucket(rows.keys)].astype(float)
        if rows.data.regression:
            return favour
        label = rows.data.raw_label
        sizes = np.array([self.totals.classes[value] for value in label.values.tolist()], np.float32)
        return favour / sizes[label.partition.codes]


def draw_sample(data: Data, size: int, seed: int) -> Keyed:
    """Return about `size` distinct rows, or all if there are fewer, in an order that their values decide."""
    rows = Keyed.of(data, seed)
    sampler = Sampler(rows.totals(), size)
    return sampler.finish(sampler.shortlist(rows))


def _bucket(keys: np.ndarray) -> np.ndarray:
    return (keys % np.uint64(_BUCKETS)).astype(np.intp)


def _luck(keys: np.ndarray) -> np.ndarray:
    """Uniform between 0 and 1, and unrelated to a key's bucket and to its place in sorted order."""
    return (_mixed(keys) + 1.0) / 2.0**64


def _mixed(bits: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
