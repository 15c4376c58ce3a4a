"""Entropies of a table in parts. Each part keeps its codes, and sends back count tables."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import merged_runs
from ironsieve.errors import InputError
from ironsieve.info.entropies import Sample, SelfCountingEntropies
from ironsieve.info.pairs import PairTables
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks
from ironsieve.parallel.threads import Workers

MOST_TABLE_CELLS = 2**23
MOST_JOINT_CELLS = 2**20


class Elsewhere(NamedTuple):
    """In the place of a `Partition`: the column that makes it, if any."""

    column: int | None
    levels: int


@dataclass(frozen=True)
class ChunkedCodes:
    parts: Chunks[Sample]
    rows: int
    levels: np.ndarray
    class_rows: np.ndarray

    def column(self, index: int) -> Elsewhere:
        return Elsewhere(int(index), int(self.levels[index]))


class ChunkedSample(Sample):
    codes: Any

    @staticmethod
    def of(
        codes: ChunkedCodes, class_weights: np.ndarray | None = None, debias: bool = False
    ) -> "ChunkedSample":
        return ChunkedSample(codes, Elsewhere(None, len(codes.class_rows)), None, class_weights, debias)  # type: ignore[arg-type]

    @lazy
    def class_sizes(self) -> np.ndarray:
        return self.codes.class_rows * (1 if self.class_weights is None else self.class_weights)

    @lazy
    def whole(self) -> Any:
        return Elsewhere(None, 1)

    def jointly(self, columns: list[int]) -> tuple[Sample, list[Partition]]:
        """Each distinct row of these columns once, weighted. Stops at the columns whose rows are few enough."""
        shape = [self.label.levels, *self.codes.levels[columns].tolist()]
        # First all that one integer can number, in the hope that few of the cells have rows.
        for most in (2**62, MOST_JOINT_CELLS):
            taken = sum(math.prod(shape[: size + 1]) <= most for size in range(1, len(shape)))
            counting = partial(_joint_cells, columns[:taken], shape[: taken + 1])
            if found := self.codes.parts.map(counting).reduce(_add_cells, "Counting the picks jointly"):
                break
        label, *partitions = map(Partition.of, np.unravel_index(found[0], shape[: taken + 1]), shape)
        return Sample(
            Codes.of_partitions([label]), label, found[1].astype(float), self.class_weights
        ), partitions


def _joint_cells(columns: list[int], shape: list[int], part: Sample) -> tuple[np.ndarray, np.ndarray] | None:
    cells = np.ravel_multi_index(
        [part.label.codes, *(part.codes.column(each).codes for each in columns)], shape
    )
    found = np.unique(cells, return_counts=True)
    return found if len(found[0]) <= MOST_JOINT_CELLS else None


def _add_cells(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray] | None:
    if first is None or second is None:
        return None
    cells, counts = merged_runs(np.append(first[0], second[0]), np.append(first[1], second[1]))
    return (cells, counts) if len(cells) <= MOST_JOINT_CELLS else None


class ChunkedTables(PairTables):
    def _count(self, given: int | None) -> np.ndarray:
        return _summed(self.sample, self.columns, None if given is None else self.columns[given], True)

    def between(self, a: int, b: int) -> np.ndarray:
        return _summed(self.sample, self.columns[[b]], self.columns[a], False)[:, 0]


def pair_tables(sample: Sample, columns: np.ndarray, workers: Workers) -> PairTables:
    return (ChunkedTables if isinstance(sample, ChunkedSample) else PairTables)(sample, columns, workers)


def _summed(sample: Any, columns: np.ndarray, given: int | None, with_class: bool) -> np.ndarray:
    counting = partial(_count_part, columns, given, with_class)
    return sample.codes.parts.map(counting).reduce(np.add, "Counting")


def _count_part(columns: np.ndarray, given: int | None, with_class: bool, part: Sample) -> np.ndarray:
    partition = part.whole if given is None else part.codes.column(given)
    return PairTables(part if with_class else replace(part, label=part.whole), columns, Workers(1)).against(
        partition
    )


class ChunkedEntropies(SelfCountingEntropies):
    def given(self, given: Any, with_class: bool = True) -> np.ndarray:
        sample, levels = self.sample, self.sample.codes.levels[self.columns]
        with_class = with_class or sample.class_weights is not None
        cells = levels * given.levels * (sample.label.levels if with_class else 1)
        if cells.max() > MOST_TABLE_CELLS:
            raise InputError(
                f"A pair of columns and the classes make a table of {cells.max():,} cells, past the limit of "
                f"{MOST_TABLE_CELLS:,} for a table in parts. Use fewer bins or classes."
            )
        groups = np.split(
            self.columns, np.flatnonzero(np.diff(cells.cumsum() // (MOST_TABLE_CELLS // 4))) + 1
        )
        return np.hstack([self._of(columns, given.column, with_class) for columns in groups])

    def _of(self, columns: np.ndarray, given: int | None, with_class: bool) -> np.ndarray:
        sample, levels = self.sample, self.sample.codes.levels[columns]
        table = _summed(sample, columns, given, with_class)
        shares = (
            table if sample.class_weights is None else table * sample.class_weights[:, None]
        ) / sample.total
        bits = [
            -(each * np.log2(np.where(each > 0, each, 1))).sum(axis=(0, 1))
            for each in (shares.sum(axis=1, keepdims=True), shares)
        ]
        return np.add.reduceat(bits, levels.cumsum() - levels, axis=1).clip(0)
