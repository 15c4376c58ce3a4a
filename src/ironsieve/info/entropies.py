"""The entropies of many columns, each taken jointly with one partition and with the class."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from ironsieve.counting.batch import Batch
from ironsieve.counting.codes import Codes
from ironsieve.counting.counter import Counter
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.partition import Partition
from ironsieve.info.sums import N_LOG_N, entropy_of, sorted_entropies, table_entropies
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers


@dataclass(frozen=True)
class Sample:
    """Coded rows with their classes. A row counts as its own weight times its class's."""

    codes: Codes
    label: Partition
    row_weights: np.ndarray | None = None
    class_weights: np.ndarray | None = None
    debias: bool = False
    """Whether information is corrected for chance."""

    @lazy
    def weights(self) -> np.ndarray | None:
        if self.class_weights is None:
            return self.row_weights
        weights = self.class_weights[self.label.codes]
        return weights if self.row_weights is None else weights * self.row_weights

    @lazy
    def class_sizes(self) -> np.ndarray:
        sizes = self.label.sizes(self.row_weights)
        return sizes if self.class_weights is None else sizes * self.class_weights

    @lazy
    def total(self) -> float:
        return float(self.class_sizes.sum())

    @lazy
    def label_entropy(self) -> float:
        return entropy_of(self.class_sizes)

    @lazy
    def whole(self) -> Partition:
        return Partition.whole(self.codes.rows)

    def jointly(self, columns: list[int]) -> tuple["Sample", list[Partition]]:
        """Rows in memory that tell all about these columns together, and the columns."""
        return self, list(map(self.codes.column, columns))

    def entropy(self, partition: Partition) -> float:
        return entropy_of(partition.sizes(self.weights))

    def information(self, partition: Partition) -> float:
        """I(partition; class)."""
        own, joint = self.entropy(partition), self.entropy(partition.join(self.label))
        return float(shared_bits(own, self.label_entropy, joint))


def shared_bits(a: np.ndarray | float, b: np.ndarray | float, joint: np.ndarray | float) -> np.ndarray:
    """Mutual information from entropies, kept between 0 and both of them whatever the rounding."""
    return np.minimum(np.maximum(a + b - joint, 0.0), np.minimum(a, b))


class Entropies:
    """For a fixed set of columns, given in rising order."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample, self.columns, self.workers = sample, columns, workers
        self._counter = Counter(sample.codes, columns, sample.row_weights, workers)

    def column(self, slot: int) -> Partition:
        return self._counter.column(slot)

    def among(self, columns: np.ndarray) -> "Entropies":
        return type(self)(self.sample, columns, self.workers)

    def without(self, slot: int) -> "Entropies":
        """The same, except that `given` may return anything for this one column."""
        counter = self._counter.without(slot)
        if counter is self._counter:
            return self
        lighter = copy(self)
        lighter._counter = counter
        return lighter

    @lazy
    def alone(self) -> np.ndarray:
        """H(f) and H(f, class) of each column f, as two rows."""
        return self.given(self.sample.whole)

    @lazy
    def relevance(self) -> np.ndarray:
        """I(f; class) of each column f."""
        return shared_bits(self.alone[0], self.sample.label_entropy, self.alone[1])

    def given(self, given: Partition, with_class: bool = True) -> np.ndarray:
        """H(f, given) and H(f, given, class), as two rows. Without `with_class` only the first holds."""
        sample = self.sample
        label = sample.label if with_class or sample.class_weights is not None else sample.whole
        plan = self._counter.plan(given.levels, label.levels)
        result = np.empty((2, len(self.columns)))
        result.fill(1.0)  # For the columns that are left out.

        def finish(batch: Batch, table: np.ndarray) -> None:
            if sample.class_weights is not None:
                table = _weigh_classes(table, batch, given.levels, sample.class_weights)
            table_entropies(
                table, batch.levels, batch.slots, batch.width, given.levels, label.levels, sample.total,
                N_LOG_N, result,
            )  # fmt: skip

        if len(plan.row_spans) == 1:
            rows = plan.row_spans[0]
            self.workers.map(
                lambda batch: finish(batch, batch.count(given, label, *rows)), plan.batches, plan.threads
            )
        else:
            shares = self.workers.map(
                lambda rows: [batch.count(given, label, *rows) for batch in plan.batches],
                plan.row_spans,
                plan.threads,
            )
            for batch, first, *others in zip(plan.batches, *shares, strict=True):
                finish(batch, sum(others, first if sample.codes.rows < 2**32 else first.astype(float)))
        if plan.oversized:
            self._without_tables(plan.oversized, given, label, result)
        return result

    def _without_tables(
        self, batches: list[Histograms], given: Partition, label: Partition, result: np.ndarray
    ) -> None:
        sample = self.sample
        cells = given.cells(label)
        order = cells.argsort()
        weights = np.ones(len(order)) if sample.weights is None else sample.weights[order]
        ends = [
            np.append(np.flatnonzero(blocks[1:] != blocks[:-1]) + 1, len(order))
            for blocks in (given.codes[order], cells[order])[: 1 + (label.levels > 1)]
        ]
        for batch in batches:

            def sum_part(start: int, stop: int, batch: Histograms = batch) -> None:
                part = batch.part(slice(start, stop))
                for block_ends, target in zip(ends, result, strict=False):
                    sorted_entropies(
                        part.matrix, part.members, part.levels, part.slots, order, weights, block_ends,
                        sample.total, N_LOG_N, target,
                    )  # fmt: skip

            self.workers.split(sum_part, len(batch.members), 4 * len(batch.members) * len(order))
        if label.levels == 1:
            result[1] = result[0]


class SelfCountingEntropies(Entropies):
    """For codes that a `Counter` cannot read. A subclass supplies `given`."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample, self.columns, self.workers = sample, columns, workers

    def column(self, slot: int) -> Partition:
        return self.sample.codes.column(self.columns[slot])

    def without(self, slot: int) -> Entropies:
        return self


def _weigh_classes(table: np.ndarray, batch: Batch, given_levels: int, weights: np.ndarray) -> np.ndarray:
    runs = (batch.levels * batch.width).repeat(given_levels * len(weights))
    return table * np.tile(weights, len(batch.levels) * given_levels).repeat(runs)
