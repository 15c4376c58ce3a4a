"""Columns by their exact values, for proofs that must follow the rows into any bins."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.info.sample import Sample
from ironsieve.parallel.memory import NeedsMemory
from ironsieve.table.binning.bins import Cuts
from ironsieve.table.data import Data
from ironsieve.table.samples import classes_of, joined
from ironsieve.table.tallies import Tally, alike, tallies

MOST_VALUES = 2**22


class ByValue(NamedTuple):
    counts: list[np.ndarray]
    """For each column, the weight of each distinct value in order."""
    ordered: list[bool]
    regroup: Callable[[list[Partition]], Sample]
    """Takes for each column the new level of each value, and last that of missing."""


def by_value(
    data: Data, weights: np.ndarray | None, columns: list[int], categorical: Collection[int]
) -> ByValue:
    """Number the distinct values of these columns, alike in every chunk."""
    found = (
        _exact_tallies(data, columns)
        if data.in_chunks
        else [Tally.of(data.features.column(column), weights) for column in columns]
    )
    numbering = partial(_numbered, [tally.values for tally in found], data.label_cuts)
    numbered = data.chunks_of(columns).map(numbering).stored("Numbering values")

    def regroup(look_ups: list[Partition]) -> Sample:
        parts = numbered.map(lambda own: _regrouped(*own, weights, look_ups))
        return joined(parts, data, len(columns), max(look_up.levels for look_up in look_ups))

    ordered = [own.ordered and column not in categorical for own, column in zip(found, columns, strict=True)]
    return ByValue([tally.counts.astype(float) for tally in found], ordered, regroup)


def _exact_tallies(data: Data, columns: list[int]) -> list[Tally]:
    found, total = [], 0
    for column, tally in zip(
        columns, tallies(data.values_of, columns, MOST_VALUES // 4, "Counting values"), strict=True
    ):
        if not tally.exact or (total := total + len(tally.values)) > MOST_VALUES:
            raise NeedsMemory(
                f"A proof for bins that are fitted again counts every distinct value, and in chunks the limit is "
                f"{MOST_VALUES // 4:,} in a column and {MOST_VALUES:,} in all. {data.features.name(column)!r} "
                "passes it. Freeze the bins with fit_bins."
            )
        found.append(tally)
    return found


def _numbered(known: list[np.ndarray], label_cuts: Cuts, rows: Data) -> tuple[list[np.ndarray], Partition]:
    def numbers(values: np.ndarray, own: Factor) -> np.ndarray:
        places = np.append(np.searchsorted(*alike(values, own.values)), len(values))
        return Partition.of(places, len(values) + 1).codes[own.partition.codes]

    return list(map(numbers, known, map(as_factor, rows.features))), classes_of(label_cuts, rows)


def _regrouped(
    columns: list[np.ndarray], label: Partition, weights: np.ndarray | None, look_ups: list[Partition]
) -> Sample:
    partitions = [
        Partition(new.codes.take(old), new.levels) for old, new in zip(columns, look_ups, strict=True)
    ]
    return Sample(Codes.of_partitions(partitions), label, weights)
