"""Find the columns that close the gap between a set and all columns."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain

import numpy as np

from ironsieve.production.gate import Gate
from ironsieve.selection.together import Bundles

_PATIENCE = 3
_MOST_WEIGHED = 3
_LEAST_PROGRESS = 0.1
"""A column must close this share of the gap, and of the tolerance, or noise would pass for progress."""

Placing = Callable[[list[int], list[int]], list[int] | None]
"""Gives the picks that take in some new columns, or None if there is no room for them."""


def with_its_bundle(column: int, bundles: Bundles) -> tuple[int, ...]:
    """List the columns that come and go with this one."""
    return next((bundle for bundle in bundles if column in bundle), (column,))


def closed(gate: Gate, picks: Sequence[int], place: Placing, bundles: Bundles = ()) -> list[int]:
    """Add columns until the gate passes, or until the most promising ones bring it no closer."""
    picks, offered = list(picks), set(picks)
    ranked = cache(partial(_promising, gate))
    while len(offered) - len(picks) < _PATIENCE:
        promising = [column for column in ranked(tuple(picks)) if column not in offered][:_PATIENCE]
        if not (new := _helpful(gate, picks, promising, bundles)):
            break
        picks, offered = place(picks, new) or picks, offered.union(new)
    return picks


def _helpful(gate: Gate, picks: list[int], promising: list[int], bundles: Bundles) -> list[int]:
    """Find those of the promising columns that narrow the gap."""
    excess = gate.shortfalls(picks).excess
    bar = max(0.0, excess - _LEAST_PROGRESS * max(excess, gate.tolerance))

    def if_helpful(columns: Sequence[int]) -> list[int]:
        members = dict.fromkeys(chain(*(with_its_bundle(column, bundles) for column in columns)))
        new = [column for column in members if column in gate.judge.columns and column not in picks]
        return new if gate.shortfalls([*picks, *new]).excess <= bar else []

    # Columns may tell only together. Unless all of them help, only the first is worth a detector of its own.
    fewer = map(if_helpful, (*zip(promising), promising[:2], promising))
    return if_helpful(promising[:1]) or (if_helpful(promising) and next(filter(None, fewer)))


def _promising(gate: Gate, picks: Sequence[int]) -> list[int]:
    """Rank the columns by how much the detector on all relies on them, in the rows that only it gets right."""
    judge, found, merits = gate.judge, gate.shortfalls(picks), Counter[int]()
    worse = np.greater(judge.losses(picks)[:3], judge.losses(judge.columns)[:3]).max(axis=0)
    # A score has no rows of its own, so all rows stand for it.
    parts = [*(*judge.overall, judge.overall[0])[: len(found.overall)], *judge.families]
    failing = [each for each in zip(chain(*found), parts, strict=True) if not each[0].passed]
    for line, part in sorted(failing, key=lambda each: -each[0].excess)[:_MOST_WEIGHED]:
        reliance = judge.reliance(judge.columns, part.rows[worse[part.rows]][:500])
        merits.update({column: line.excess * reliance[column] for column in judge.columns})
    return [column for column, merit in merits.most_common() if merit > 0]
