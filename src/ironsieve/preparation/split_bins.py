"""Agree on the bins of a table in parts: exactly those that it would get in memory."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ironsieve.binning import cuts as rules
from ironsieve.binning.bins import Cuts
from ironsieve.binning.rules import Rule
from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.errors import InputError
from ironsieve.parallel.chunks import Chunks
from ironsieve.preparation.binning import FEWEST_IDENTIFIERS
from ironsieve.preparation.commonest import commonest_keys, naming
from ironsieve.preparation.guards import FEWEST_NUMBERED, is_dense
from ironsieve.preparation.ranks import values_at
from ironsieve.preparation.survey import Inquiry, Overview, Rows, Tally, overview

MOST_TALLIED = 2**13


class Agreed(NamedTuple):
    cuts: Cuts
    varies: bool


def as_factor_of_values(seen: Overview) -> tuple[Factor, np.ndarray]:
    """A column with each value once, in the usual order, and how many rows have each."""
    if seen.quantities:
        values, counts = seen.quantities.values.tolist(), seen.quantities.counts
    else:
        values, counts = list(seen.names or ()), np.array(list((seen.names or {}).values()), np.int64)
    factor = from_dictionary(np.arange(len(values)), values, seen.names is None)
    return factor, factor.partition.sizes(counts).astype(np.int64)


def agree(
    parts: Chunks[Rows], column: int, name: object, rows: int, rule: Rule, as_names: bool
) -> Inquiry[Agreed]:
    seen = yield from overview(MOST_TALLIED, as_names)
    present = rows - seen.missing
    if rule.name == "none":
        if not seen.exact:
            raise InputError(
                f"Column {name!r} has over {MOST_TALLIED:,} values, the limit without bins for a table in parts."
            )
        values = tuple(as_factor_of_values(seen)[0].values.tolist())
        return Agreed(Cuts(True, values[1:]) if seen.quantities else Cuts(False, values), len(values) > 1)
    if seen.quantities:
        tally = seen.quantities
        if rule.name == "uniform":
            cuts = Cuts(True, tuple(rules.uniform_edges(tally.values, rule.count).tolist()))
        else:
            cuts = yield from quantile_cuts(tally, rule.count)
        numbered = not seen.repeats and seen.whole and present >= FEWEST_NUMBERED
        if numbered:
            ranks = [present // 4, 3 * present // 4]
            low, high = (
                yield from values_at(tally, lambda counts: counts.cumsum().searchsorted(ranks, "right"))
            ).tolist()
            numbered = is_dense(present, float(high - low))
        unique = numbered and (tally.exact or commonest_keys(parts, column, 1).counts[0] == 1)
        return Agreed(cuts._replace(is_identifier=bool(unique)), len(tally.values) > 1)
    names: Counter[Any] = seen.names or Counter()
    if not seen.exact:
        # Enough to see who ties for the last place, and that there are more categories than bins.
        names = yield naming(commonest_keys(parts, column, 2 * rules.MOST_BINS).values)
    factor, counts = as_factor_of_values(seen._replace(names=names))
    cuts = Cuts(False, tuple(factor.values[rules.common_categories(counts, rows, rule.count)].tolist()))
    unique = present >= FEWEST_IDENTIFIERS and counts.max() == 1
    return Agreed(cuts._replace(is_identifier=bool(unique)), len(counts) > 1)


def quantile_cuts(tally: Tally, bins: int) -> Inquiry[Cuts]:
    def beside_cuts(counts: np.ndarray) -> np.ndarray:
        starts = rules.quantile_starts(counts, bins)
        return np.concatenate([starts, starts - 1])

    values = yield from values_at(tally, beside_cuts)
    return Cuts(True, tuple(values[: len(values) // 2].tolist()))
