"""Fitted bins, and how they map a column's values to levels."""

import math
from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition, code_type
from ironsieve.lazy import lazy
from ironsieve.table.binning.cuts import MOST_BINS

MOST_SAVED_COLUMNS = 5000


class Cuts(NamedTuple):
    ordered: bool
    values: tuple[Any, ...]
    """For quantities, the lowest value of each bin but the first. For names, those that are not pooled."""

    def apply(self, factor: Factor) -> Partition:
        return binned(factor, self.values) if self.ordered else pooled(factor, self.values)


UNCUT = Cuts(True, ())


def bin_around(values: Collection[Any]) -> Cuts:
    """Cut numbers into those below these values, those among them, and those above."""
    return (
        Cuts(True, tuple(sorted({min(values), math.nextafter(max(values), math.inf)}))) if values else UNCUT
    )


@dataclass(frozen=True, eq=False)
class ColumnCuts(Mapping[int, Cuts]):
    """The cuts of these `columns` by their index. Those of plain numbers are made only when they are asked for."""

    edges: np.ndarray
    """A row for each column of X, padded with NaN."""
    others: Mapping[int, Cuts]
    columns: Collection[int]

    @staticmethod
    def of(cuts: Sequence[Cuts]) -> "ColumnCuts":
        return ColumnCuts(np.empty((len(cuts), 0)), dict(enumerate(cuts)), range(len(cuts)))

    def __getitem__(self, column: int) -> Cuts:
        if column not in self.columns:
            raise KeyError(column)
        return self.others.get(column) or Cuts(
            True, tuple(edge for edge in self.edges[column].tolist() if edge == edge)
        )

    def __iter__(self) -> Iterator[int]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    @lazy
    def counts(self) -> np.ndarray:
        """For each column of X, the number of its edges, or of its categories that are not pooled."""
        counts = np.count_nonzero(~np.isnan(self.edges), axis=1)
        counts[list(self.others)] = [len(cuts.values) for cuts in self.others.values()]
        return counts

    @lazy
    def is_ordered(self) -> np.ndarray:
        """For each column of X, whether it holds quantities."""
        is_ordered = np.ones(len(self.edges), bool)
        is_ordered[[column for column, cuts in self.others.items() if not cuts.ordered]] = False
        return is_ordered


class SavedBins(NamedTuple):
    """The bins that a selection keeps, and that `like=` applies."""

    most: int | None
    """How many bins the rule aimed at."""
    cuts: Mapping[int, Cuts]
    """By index in X. The columns that could not be picked have none."""


@dataclass(frozen=True)
class Bins:
    """Frozen bins, made by `fit_bins`. Pass them as `bins=` to cut any table with these columns alike."""

    rule: str
    count: int | None
    names: tuple[Hashable, ...] | None = field(repr=False)
    cuts: tuple[Cuts, ...] = field(repr=False)

    def __deepcopy__(self, _: object) -> "Bins":
        return self


def fits_bytes_and_floats(cuts: Cuts) -> bool:
    """Whether the kernels for plain numbers can apply these cuts."""
    return cuts.ordered and len(cuts.values) < MOST_BINS and all(float(edge) == edge for edge in cuts.values)


def padded_edges(cuts: Sequence[Cuts]) -> np.ndarray:
    """Lay out the edges of each column as a row, padded with NaN."""
    most = max((len(own.values) for own in cuts), default=0)
    return np.array([own.values + (np.nan,) * (most - len(own.values)) for own in cuts], float)


def binned(factor: Factor, edges: Sequence[Any]) -> Partition:
    values = factor.values
    if values.dtype == float and all(float(edge) == edge for edge in edges):
        return _mapped(factor, np.searchsorted(np.array(edges, float), values, "right"), len(edges) + 1)
    # Python compares large integers with floats exactly; NumPy would round them.
    starts = [
        bisect_left(values, edge, key=np.generic.item if values.dtype != object else None) for edge in edges
    ]
    return _mapped(factor, np.searchsorted(starts, np.arange(len(factor.values)), "right"), len(edges) + 1)


def pooled(factor: Factor, kept: tuple[Any, ...]) -> Partition:
    """Missing comes after the pool even if that is empty, so that all parts of a table number it alike."""
    known, values = list(kept), factor.values.tolist()
    if known and values and isinstance(known[0], str) != isinstance(values[0], str):
        # One word among codes turns them all into text.
        known, values = (list(map(_as_number, each)) for each in (known, values))
    position = {value: level for level, value in enumerate(known)}
    levels = np.fromiter(map(position.get, values, repeat(len(kept))), np.int64)
    return _mapped(factor, levels, len(kept) + bool(factor.has_missing or (levels == len(kept)).any()))


def _as_number(code: Any) -> Any:
    """Give the number that a text spells, or else the code as it is."""
    if not isinstance(code, str):
        return code
    with suppress(ValueError):
        return int(code) if code.lstrip("-").isdecimal() else float(code)
    return {"true": 1, "false": 0}.get(code.lower(), code)


def _mapped(factor: Factor, level_of_value: np.ndarray, levels: int) -> Partition:
    """Missing values get one more level."""
    look_up = np.append(level_of_value, levels).astype(code_type(levels + factor.has_missing))
    return Partition.of(look_up.take(factor.partition.codes), levels + factor.has_missing)
