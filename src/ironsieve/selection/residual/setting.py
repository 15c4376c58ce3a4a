"""From a problem to the coded sample, and its folds, on which the search runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.models import predicted_values
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.disguise import in_disguise
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.sample import draw_sample
from ironsieve.heldout.scores import Scorer
from ironsieve.schema.set_aside import CONSTANT
from ironsieve.selection.request import Request
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

MOST_ROWS = 2**16
MOST_COLUMNS = 2**10
MOST_CELLS = 2**24
MOST_CLASSES = 64

_FOLDS = 2
_MOST_DEALS = 4
_ROWS_OVER_DEALS = 2000
"""A small table is dealt into folds again, until about this many rows have been held out."""


class Setting(NamedTuple):
    """The sample on which the search runs.

    Attributes:
        columns: The problem's column for each column of the table.
        training: For each model, the rows that it may learn from.
        truth: Each row's class or number, for the `scorer`.
        pooled: The table's class for each of the label's.
    """

    table: CodedTable
    columns: list[int]
    training: np.ndarray
    truth: np.ndarray
    pooled: np.ndarray
    scorer: Scorer

    def score(self, margins: np.ndarray) -> float:
        """Judge the held-out margins of the table's rows."""
        values = predicted_values(self.table, margins)
        if len(self.pooled) > MOST_CLASSES:
            values = values[:, self.pooled] / np.bincount(self.pooled)[self.pooled]
        return self.scorer.measure(self.truth, values, self.table.weights.astype(float))


def setting_of(problem: Problem, request: Request) -> Setting:
    """Choose the candidates, sample and code the rows, and deal them into folds."""
    columns = _candidates(problem, request)
    held_out = _sampled(problem, columns)
    if request.attacker:
        held_out = in_disguise(held_out, request.attacker.among(columns))
    rows = held_out.order
    table = held_out.table.learning_from(held_out.table.weights, range(len(columns))).take(rows)
    pooled = _pooled_classes(table)
    if table.classes > MOST_CLASSES:
        table = replace(table, target=pooled[table.target.astype(np.intp)].astype("f4"), classes=MOST_CLASSES)
    return Setting(
        table,
        [columns[place] for place in held_out.columns],
        _training(held_out).take(rows, axis=1),
        held_out.truth[rows],
        pooled,
        held_out.scorer(problem.preparation.scoring),
    )


def _candidates(problem: Problem, request: Request) -> list[int]:
    """List the columns to search, in an order that does not follow that of X.

    Trees see more than count tables do, so a column that only its few bins made a constant or a copy has its chance.
    """
    among = problem.usable.copy()
    among[[column for column, why in problem.reasons.items() if why != CONSTANT]] = True
    if problem.data.features.sparse is None:
        among[list(problem.copies)] = True
    among &= problem.eligible
    if budget := request.budget:
        among[[column for column, cost in budget.costs.items() if not budget.allows(cost)]] = False
    columns = {*problem.most_relevant(among, MOST_COLUMNS).tolist(), *problem.preparation.include}
    columns.update(
        column
        for bundle in request.bundles
        if not columns.isdisjoint(bundle)
        for column in bundle
        if problem.eligible[column]
    )
    relevance = problem.entropies.relevance.round(9)
    return sorted(columns, key=lambda column: (-relevance[column], column))


def _sampled(problem: Problem, columns: list[int]) -> HeldOut:
    """Put a sample of the rows, in which repeats are merged, on the bench."""
    preparation = problem.preparation
    data = replace(problem.data, weights=problem.sample.row_weights) if problem.cap else problem.data
    sample = draw_sample(data, columns, min(MOST_ROWS, MOST_CELLS // len(columns)), preparation.seed)
    named = [place for place, column in enumerate(columns) if column in preparation.categorical]

    def held_out(data: Data, weights: np.ndarray) -> HeldOut:
        strata, by_class = problem.data.label_cuts.apply(data.raw_label), problem.sample.class_weights
        return HeldOut(
            data,
            range(len(columns)),
            problem.workers,
            categorical=named,
            weights=weights if by_class is None else weights * by_class[strata.codes],
            strata=strata,
            seed=preparation.seed,
        )

    merged = held_out(sample.data, sample.weights)
    if merged.copies or sample.data.sources:
        return merged
    # Rows that repeat only for want of combinations get a row each again, as far as there is room.
    copies = np.rint(sample.weights * min(1, MOST_ROWS / sample.weights.sum())).clip(1).astype(np.intp)
    origins = np.repeat(np.arange(len(copies)), copies)
    return held_out(sample.data.take(origins), (sample.weights / copies)[origins])


def _training(held_out: HeldOut) -> np.ndarray:
    """Flag the rows that each model learns from, so that every row is held out from some model."""
    data = held_out.data
    if data.split and data.split.kind != "group":
        # The rows that the user's folds test together stay together, and those that none tests form one more part.
        parts = np.zeros(data.rows, np.intp)
        for number, fold in enumerate(held_out.dealt(_FOLDS + 1, held_out.seed), 1):
            parts[fold.test] = number
        if parts.min() < parts.max():
            return parts != np.unique(parts)[:, None]
    deals = min(_MOST_DEALS, max(1, round(_ROWS_OVER_DEALS / data.rows)))
    folds = [
        fold for deal in range(deals) for fold in held_out.dealt(_FOLDS, held_out.seed * _MOST_DEALS + deal)
    ]
    training = np.zeros((len(folds), data.rows), bool)
    for flags, fold in zip(training, folds, strict=True):
        flags[fold.train] = True
    return training


def _pooled_classes(table: CodedTable) -> np.ndarray:
    """Number the classes by size, with the rarest as one, since time and memory grow with their number."""
    sizes = np.bincount(table.target.astype(np.intp), table.weights) if table.classes else np.empty(0)
    return np.minimum(np.argsort(-sizes, kind="stable").argsort(), MOST_CLASSES - 1)
