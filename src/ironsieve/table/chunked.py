"""`Data` and `Problem` for a table that is worked on in chunks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.info.backends import entropies_of
from ironsieve.info.chunked import ChunkedCodes, ChunkedSample
from ironsieve.info.entropies import Sample
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.parallel.memory import NeedsMemory, most_bytes
from ironsieve.parallel.threads import Workers
from ironsieve.schema.cells import Cells, Column
from ironsieve.schema.labels import read_label
from ironsieve.schema.schema import Schema, Task
from ironsieve.table.binning.bins import Bins, Cuts
from ironsieve.table.binning.chunked.fitting import Agreed, agree, as_factor_of_values, quantile_cuts
from ironsieve.table.binning.chunked.questions import LABEL, alike, conduct, overview
from ironsieve.table.binning.coding import code_features, frozen_cuts
from ironsieve.table.binning.cuts import common_classes
from ironsieve.table.binning.rules import Frozen, Rule, Uniform, rule_for
from ironsieve.table.copies import block_signatures, copies_among
from ironsieve.table.data import Data
from ironsieve.table.features import Features, features_of
from ironsieve.table.labels import (
    check_classes,
    check_unlabelled,
    class_weights,
    label_notes,
    target_bins,
)
from ironsieve.table.problem import Problem
from ironsieve.table.table import Table
from ironsieve.table.values import ByValue, regrouped

MOST_VALUES = 2**22
MOST_GATHERED_CODES = 2**28


@dataclass(frozen=True)
class ChunkRows:
    """One chunk, of which only the columns that a pass asks for are read."""

    schema: Schema
    positions: Sequence[int]
    cells: Cells

    @lazy
    def label(self) -> Factor:
        assert self.schema.label
        return read_label(self.schema.label, self.cells)

    def labelled(self) -> "ChunkRows":
        rows = np.flatnonzero(self.label.partition.codes < len(self.label.values))
        return replace(self, cells=self.cells.take(rows))

    def features(self, columns: Sequence[int] | None = None) -> Features:
        positions = self.positions if columns is None else [self.positions[column] for column in columns]
        return features_of([self.cells], self.schema, positions).dense()

    def columns(self, columns: list[int]) -> list[Column]:
        return (
            [self.label]
            if columns == [LABEL]
            else list(map(self.features(columns).column, range(len(columns))))
        )

    def data(self) -> Data:
        return Data(
            self.features(), self.label, None, bool(self.schema.label and self.schema.label.regression)
        )


@dataclass(frozen=True, kw_only=True)
class ChunkedData(Data):
    """`features` has only its names and sizes, and `raw_label` only its values."""

    chunk_rows: Chunks[Any] = field(repr=False)
    label_cuts: Cuts
    class_rows: np.ndarray

    @property
    def chunks(self) -> Chunks[Data]:
        return self.chunk_rows.map(ChunkRows.data)

    def agreed(self, rule: Rule) -> list[Agreed]:
        """Find every column's bins."""
        chunks, names = self.chunk_rows, self.features.names
        inquiries = {
            column: agree(chunks, column, name, self.rows, rule) for column, name in enumerate(names)
        }
        return [found for _, found in sorted(conduct(chunks, inquiries, "Finding bins").items())]


def chunked_data_of(table: Table, task: Task, workers: Workers) -> ChunkedData:
    """Check a large table's labels and count its classes, without bringing its rows into memory."""
    if table.schema.label is None:
        raise table.survey.no_label()
    regression = table.schema.label.regression
    chunks: Chunks[Any] = table.survey.chunks.limited(workers.count)
    chunks = chunks.map(partial(ChunkRows, table.schema, table.file_columns))
    seen = conduct(chunks, {LABEL: overview(MOST_CLASSES)}, "Counting classes")[LABEL]
    check_unlabelled(seen.missing, table.rows)
    if seen.missing:
        chunks = chunks.only(chunks.map(lambda rows: len(rows.label.values)).listed("Counting classes"))
        chunks = chunks.map(ChunkRows.labelled)
    if not (seen.exact or regression):
        raise too_many_classes()
    rows = table.rows - seen.missing
    label, class_rows = as_factor_of_values(seen)
    check_classes(label.values, rows, regression, task)
    cuts = Cuts(False, tuple(label.values.tolist()))
    if regression and seen.quantities:
        cuts = conduct(
            chunks, {LABEL: quantile_cuts(seen.quantities, target_bins(rows))}, "Binning the label"
        )[LABEL]
        classes = chunks.map(partial(_classes, cuts, len(cuts.values) + 1))
        class_rows = classes.map(Partition.sizes).reduce(np.add, "Counting classes")
    return ChunkedData(
        Features(rows, len(table.file_columns), None if table.schema.names is None else table.names),
        label,
        None,
        regression,
        origin=table,
        schema=table.schema,
        notes=table.notes + label_notes(table.rows, seen.missing, regression),
        chunk_rows=chunks,
        label_cuts=cuts,
        class_rows=class_rows,
    )


def _classes(cuts: Cuts, classes: int, rows: ChunkRows) -> Partition:
    return Partition.of(cuts.apply(rows.label).codes, classes)


class ChunkedProblem(Problem):
    data: ChunkedData

    def _measure(self) -> None:
        data, preparation = self.data, self.preparation
        width = data.features.width
        self.rule = rule_for(preparation.bins, data.rows, common_classes(data.class_rows))
        by_class = class_weights(data.class_rows, preparation.balance) if preparation.balance else None
        if isinstance(self.rule, Frozen):
            self._cuts = frozen_cuts(data.features, self.rule.bins)
        else:
            self._cuts = tuple(each.cuts for each in self._agreed)
        coding = partial(
            _coded, Bins("frozen", None, None, self._cuts), data.label_cuts, len(data.class_rows)
        )
        chunks = data.chunk_rows.map(coding)
        is_narrow = all(len(cuts.values) + 2 <= BYTE_LEVELS for cuts in self._cuts)
        if (
            isinstance(chunks, LocalChunks)
            and is_narrow
            and data.rows * (width + 24) <= min(MOST_GATHERED_CODES, most_bytes())
        ):
            self.sample = replace(_gathered(chunks, data), class_weights=by_class, debias=self.debias)
        else:
            chunks = chunks.stored("Binning")
            levels = chunks.map(lambda chunk: chunk.codes.levels).reduce(np.maximum, "Binning")
            chunks = chunks.map(lambda chunk: replace(chunk, codes=chunk.codes.widened(levels)))
            codes = ChunkedCodes(chunks, data.rows, levels, data.class_rows)
            self.sample = ChunkedSample.of(codes, by_class, self.debias)
        self.entropies = entropies_of(self.sample, np.arange(width), self.workers)

    @property
    def cuts(self) -> tuple[np.ndarray | None, Mapping[int, Cuts]]:
        if self.rule.is_textbook:
            return None, {}
        return np.empty((len(self._cuts), 0)), dict(enumerate(self._cuts))

    @lazy
    def _agreed(self) -> list[Agreed]:
        """With frozen bins this only tells why a column is constant, which the cheapest rule does too."""
        return self.data.agreed(Uniform(2) if isinstance(self.rule, Frozen) else self.rule)

    def _find_copies(self, columns: np.ndarray) -> dict[int, int]:
        codes: Any = self.sample.codes
        if not isinstance(codes, ChunkedCodes):
            return super()._find_copies(columns)
        sums = codes.parts.map(_key_sums).reduce(np.add, "Looking for copies")
        return copies_among(columns, block_signatures(sums, codes.levels)[columns])

    def _shape_of(self, column: int) -> tuple[bool, bool]:
        return self._agreed[column].varies, self._cuts[column].ordered

    def by_value(self, columns: np.ndarray) -> ByValue:
        data, most = self.data, MOST_VALUES // 4
        found, total = [], 0
        for column in columns.tolist():
            seen = conduct(data.chunk_rows, {column: overview(most)}, "Counting values")[column]
            total += len(seen.names or (seen.quantities or [()])[0])
            if not seen.exact or total > MOST_VALUES:
                raise NeedsMemory(
                    f"A proof for bins that are fitted again counts every distinct value, and in chunks the limit is "
                    f"{most:,} in a column and {MOST_VALUES:,} in all. {data.features.name(column)!r} passes it. "
                    "Freeze the bins with fit_bins."
                )
            found.append(as_factor_of_values(seen))
        known = [factor._replace(partition=Partition.whole(0)) for factor, _ in found]
        numbering = partial(_by_value, columns.tolist(), known, data.label_cuts, len(data.class_rows))
        numbered = data.chunk_rows.map(numbering).stored("Numbering values")

        def regroup(look_ups: list[Partition]) -> Sample:
            chunks = numbered.map(lambda chunk: regrouped(*chunk, None, look_ups)).stored("Bounding")
            levels = np.array([look_up.levels for look_up in look_ups])
            return ChunkedSample.of(ChunkedCodes(chunks, data.rows, levels, data.class_rows))

        return ByValue(
            [counts.astype(float) for _, counts in found], [each.ordered for each in known], regroup
        )


def _coded(bins: Bins, label_cuts: Cuts, classes: int, rows: ChunkRows) -> Sample:
    coded = code_features(rows.features(), Frozen(0, bins=bins), None, None, (), Workers(1))
    return Sample(coded.codes, _classes(label_cuts, classes, rows))


def _gathered(chunks: Chunks[Sample], data: ChunkedData) -> Sample:
    """Join the chunks' codes. At a byte a cell they often fit where the values do not."""
    pa.default_memory_pool().release_unused()  # The parser's, which would otherwise count towards the peak.
    codes = np.empty((data.rows, data.features.width), np.uint8, order="F")
    levels, labels, top = np.zeros(data.features.width, np.int64), [], 0
    for chunk in chunks:
        codes[top : (top := top + chunk.codes.rows)] = chunk.codes.narrow
        levels = np.maximum(levels, chunk.codes.levels)
        labels.append(chunk.label.codes)
    return Sample(Codes(codes, levels), Partition.of(np.concatenate(labels), len(data.class_rows)))


def _key_sums(chunk: Sample) -> np.ndarray:
    """Sum the rows' keys for each level of each column. The keys are fresh, so no match can be crafted."""
    codes = chunk.codes
    keys = np.random.default_rng().integers(2**64, size=codes.rows, dtype=np.uint64)
    return np.concatenate([codes.column(column).sums(keys) for column in range(len(codes.levels))])


def _by_value(
    columns: list[int], known: list[Factor], label_cuts: Cuts, classes: int, rows: ChunkRows
) -> tuple[list[np.ndarray], Partition]:
    def numbered(whole: Factor, own: Factor) -> np.ndarray:
        if whole.ordered:
            places = np.searchsorted(*alike(whole.values, own.values))
        else:
            place = {value: number for number, value in enumerate(whole.values.tolist())}
            places = np.array([place[value] for value in own.values.tolist()], int)
        return Partition.of(np.append(places, len(whole.values)), len(whole.values) + 1).codes[
            own.partition.codes
        ]

    values = list(map(numbered, known, map(as_factor, rows.columns(columns))))
    return values, _classes(label_cuts, classes, rows)
