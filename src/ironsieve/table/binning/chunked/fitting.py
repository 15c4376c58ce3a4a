"""Agree on one column's bins over all chunks."""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.parallel.chunks import Chunks
from ironsieve.parallel.memory import NeedsMemory
from ironsieve.schema.cells import Column
from ironsieve.schema.hashes import tallies, value_hashes
from ironsieve.table.binning import cuts
from ironsieve.table.binning.bins import Cuts
from ironsieve.table.binning.chunked.order_statistics import values_at
from ironsieve.table.binning.chunked.questions import Inquiry, Overview, Question, Readable, Tally, overview
from ironsieve.table.binning.rules import Quantile, Rule

MOST_TALLIED = 2**13


class Agreed(NamedTuple):
    cuts: Cuts
    varies: bool


def as_factor_of_values(seen: Overview) -> tuple[Factor, np.ndarray]:
    """Make a column that has each value once, in the usual order, and count the rows that have each."""
    if seen.quantities:
        values, counts = seen.quantities.values.tolist(), seen.quantities.counts
    else:
        values, counts = list(seen.names or ()), np.array(list((seen.names or {}).values()), np.int64)
    factor = from_dictionary(np.arange(len(values)), values, seen.names is None)
    return factor, factor.partition.sizes(counts).astype(np.int64)


def agree(chunks: Chunks[Readable], column: int, name: object, rows: int, rule: Rule) -> Inquiry[Agreed]:
    seen = yield from overview(MOST_TALLIED)
    if rule.is_textbook:
        if not seen.exact:
            raise NeedsMemory(
                f"Column {name!r} has over {MOST_TALLIED:,} values, the limit without bins for a table in chunks."
            )
        values = tuple(as_factor_of_values(seen)[0].values.tolist())
        return Agreed(Cuts(True, values[1:]) if seen.quantities else Cuts(False, values), len(values) > 1)
    if tally := seen.quantities:
        if isinstance(rule, Quantile):
            return Agreed((yield from quantile_cuts(tally, rule.count)), len(tally.values) > 1)
        return Agreed(
            Cuts(True, tuple(rule.edges(tally.values, tally.counts).tolist())), len(tally.values) > 1
        )
    if not seen.exact:
        # Enough to see who ties for the last place, and that there are more categories than bins.
        commonest = _commonest_hashes(chunks, column, 2 * cuts.MOST_BINS)
        seen = seen._replace(
            names=(yield Question(partial(_named, commonest), Counter.__add__, len(commonest)))
        )
    factor, counts = as_factor_of_values(seen)
    common = factor.values[cuts.common_categories(counts, rows, rule.count)]
    return Agreed(Cuts(False, tuple(common.tolist())), len(counts) > 1)


def quantile_cuts(tally: Tally, bins: int) -> Inquiry[Cuts]:
    def beside_cuts(counts: np.ndarray) -> np.ndarray:
        starts = cuts.quantile_starts(counts, bins)
        return np.concatenate([starts, starts - 1])

    values = yield from values_at(tally, beside_cuts)
    return Cuts(True, tuple(values[: len(values) // 2].tolist()))


def _commonest_hashes(chunks: Chunks[Readable], column: int, count: int) -> np.ndarray:
    best = Tally(np.empty(0, np.uint64), np.empty(0, np.int64))
    for hashes, sizes in tallies(
        chunks.map(lambda rows: value_hashes(rows.columns([column])[0])), "Counting values"
    ):
        best = best.merged(Tally(hashes, sizes))
        top = np.sort(np.argsort(-best.counts)[:count])
        best = Tally(best.values[top], best.counts[top])
    return best.values


def _named(hashes: np.ndarray, column: Column) -> Counter[Any]:
    """Count the values with these hashes again, so that a shared hash cannot merge two."""
    assert isinstance(column, Factor)
    own = column.take(np.flatnonzero(np.isin(value_hashes(column), hashes)))
    return Counter(dict(zip(own.values.tolist(), own.partition.sizes().tolist(), strict=False)))
