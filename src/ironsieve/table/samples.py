"""Turn rows into a `Sample` of codes: dense, sparse, or in the chunks where the rows lie."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.partition import Partition
from ironsieve.info.chunked import ChunkedCodes, ChunkedSample, Elsewhere
from ironsieve.info.sample import Sample
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.parallel.memory import NeedsMemory, most_bytes
from ironsieve.parallel.threads import Workers
from ironsieve.table import tallies
from ironsieve.table.binning.bins import Bins, ColumnCuts, Cuts
from ironsieve.table.binning.coding import code_features, frozen_cuts
from ironsieve.table.binning.rules import Rule, rule_for
from ironsieve.table.binning.sparse import code_by_rule
from ironsieve.table.data import Data

MOST_GATHERED_CODES = 2**28


def coded(
    data: Data, weights: np.ndarray | None, rule: Rule, categorical: Collection[int], workers: Workers
) -> tuple[Sample, ColumnCuts]:
    """Bin every column. Rows in memory are cut and coded in one go, and others are cut first."""
    features, label = data.features, data.label.partition
    if data.in_chunks:
        cuts = cuts_over_chunks(data, rule, categorical)
        frozen = rule_for(Bins("frozen", None, None, cuts))
        parts = data.chunks_of(range(len(cuts))).map(partial(_coded_part, frozen, data.label_cuts))
        most_levels = max(len(each.values) for each in cuts) + 2
        return joined(parts, data, len(cuts), most_levels), ColumnCuts.of(cuts)
    codes: Any
    if features.sparse is not None:
        codes, by_column = code_by_rule(features, rule, weights)
    else:
        codes, by_column = code_features(features, rule, label, weights, categorical, workers)
    return Sample(codes, label, weights), by_column


def cuts_over_chunks(data: Data, rule: Rule, categorical: Collection[int]) -> tuple[Cuts, ...]:
    """Find from tallies exactly the cuts that each column would get in memory."""
    if rule.bins:
        return frozen_cuts(data.features, rule.bins)
    cuts: list[Cuts] = []
    width, step = data.features.width, max(1, tallies.VALUES_PER_PASS // tallies.MOST_TALLIED)
    for start in range(0, width, step):
        columns = range(start, min(width, start + step))
        counted = tallies.tallies(data.values_of, columns, tallies.MOST_TALLIED, "Finding bins")
        found = {
            column: tally._replace(ordered=tally.ordered and column not in categorical)
            for column, tally in zip(columns, counted, strict=True)
        }
        if rule.is_textbook and (many := [column for column, tally in found.items() if not tally.exact]):
            raise NeedsMemory(
                f"Column {data.features.name(many[0])!r} has over {tallies.MOST_TALLIED:,} values, the limit "
                "without bins for a table in chunks."
            )
        # Bins of equal width need only the ends of a column, which a sketch has.
        vague = {key: own for key, own in found.items() if rule.name == "quantile" or not own.ordered}
        found |= tallies.sharpened(data.values_of, vague, rule.count, "Finding bins")
        cuts += (rule.cuts(own.values, own.counts, own.ordered, data.rows) for own in found.values())
    return tuple(cuts)


def classes_of(label_cuts: Cuts, rows: Data) -> Partition:
    """Give the rows of one chunk the classes of the whole table."""
    return Partition.of(label_cuts.apply(rows.raw_label).codes, len(label_cuts.values) + label_cuts.ordered)


def _coded_part(frozen: Rule, label_cuts: Cuts, rows: Data) -> Sample:
    codes = code_features(rows.features, frozen, None, None, (), Workers(1)).codes
    return Sample(codes, classes_of(label_cuts, rows))


def joined(parts: Chunks[Sample], data: Data, width: int, most_levels: int) -> Sample:
    """Make one sample of the coded chunks of `data`. At a byte a cell, they often fit where the values do not."""
    if not data.in_chunks:
        return next(iter(parts))
    fits = most_levels <= BYTE_LEVELS and data.rows * (width + 24) <= min(MOST_GATHERED_CODES, most_bytes())
    if fits and isinstance(parts, LocalChunks):
        return _gathered(parts, data.rows, width)
    parts = parts.stored("Binning")
    levels = parts.map(lambda part: part.codes.levels).reduce(np.maximum, "Binning")
    parts = parts.map(lambda part: replace(part, codes=part.codes.widened(levels)))
    codes = ChunkedCodes(parts, data.rows, levels, data.class_sizes)
    return ChunkedSample(codes, Elsewhere(None, len(data.class_sizes)))  # type: ignore[arg-type]


def _gathered(parts: Chunks[Sample], rows: int, width: int) -> Sample:
    pa.default_memory_pool().release_unused()  # The parser's, which would otherwise count towards the peak.
    codes = np.empty((rows, width), np.uint8, order="F")
    levels, labels, top = np.zeros(width, np.int64), [], 0
    for part in parts:
        codes[top : (top := top + part.codes.rows)] = part.codes.narrow
        levels = np.maximum(levels, part.codes.levels)
        labels.append(part.label.codes)
    return Sample(Codes(codes, levels), Partition.of(np.concatenate(labels), part.label.levels))
