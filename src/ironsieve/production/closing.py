"""Find the columns that close the gap between a set and all columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ironsieve.production.gate import Gate
from ironsieve.selection.greedy import Step
from ironsieve.selection.residual.method import residual
from ironsieve.selection.together import Bundles
from ironsieve.table.problem import Problem

_PATIENCE = 3
_LEAST_PROGRESS = 0.1
"""A column must close this share of the gap, and of the tolerance, or noise would pass for progress."""
_MISSED_SHARE = 0.02


def with_its_bundle(column: int, bundles: Bundles) -> tuple[int, ...]:
    """List the columns that come and go with this one."""
    return next((bundle for bundle in bundles if column in bundle), (column,))


def closing_steps(gate: Gate, picks: Sequence[int], room: int, bundles: Bundles = ()) -> list[Step]:
    """Add at most `room` columns until the gate passes, or until several in a row bring it no closer."""
    found: list[Step] = []
    waiting: list[Step] = []
    excess = gate.verdict(picks).excess

    def excess_with(steps: Iterable[Step]) -> float:
        return gate.verdict([*picks, *(step.column for step in (*found, *steps))]).excess

    candidates = _candidates(gate, picks) if excess and room > 0 else iter(())
    refused = 0
    for step in candidates:
        taken = {*picks, *(each.column for each in (*found, *waiting))}
        members = (column for column in with_its_bundle(step.column, bundles) if column in gate.all_columns)
        new = [step._replace(column=column) for column in members if column not in taken]
        bar = max(0.0, excess - _LEAST_PROGRESS * max(excess, gate.tolerance))
        # Two columns may tell only together, so the one that was last refused gets a second chance.
        trials = (each for each in (new, [*waiting, *new]) if new and len(found) + len(each) <= room)
        # A trial takes a whole detector, so a column that did not lower the residual loss at all gets none.
        if step.score > 0 and (chosen := next((each for each in trials if excess_with(each) <= bar), None)):
            excess = excess_with(chosen)
            found, waiting, refused = found + chosen, [], 0
        else:
            waiting, refused = new, refused + 1
        if not excess or len(found) == room or refused == _PATIENCE:
            break
    return found


def _candidates(gate: Gate, picks: Sequence[int]) -> Iterator[Step]:
    """Continue the picks by residual selection, in which the rows that they miss count for more."""
    problem = gate.problem
    data = problem.data
    weights = np.ones(data.rows) if problem.sample.weights is None else problem.sample.weights.astype(float)
    boosts = np.ones(data.rows)
    for rows in gate.missed_rows(picks):
        boosts[rows] = np.maximum(boosts[rows], _MISSED_SHARE * data.rows // max(1, len(rows)))
    outside = np.setdiff1d(np.arange(data.features.width), gate.all_columns).tolist()
    preparation = replace(
        problem.preparation, include=tuple(picks), drop=tuple(outside), balance=False, cap=None, robust=False
    )
    weighed = Problem(replace(data, weights=weights * boosts, sources=None), preparation, problem.workers)
    if np.count_nonzero(weighed.usable) > len(picks):
        yield from islice(residual()(weighed, data.features.width), len(picks), None)
