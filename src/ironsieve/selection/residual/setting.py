"""From a problem to the coded sample, and its folds, on which the search runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ironsieve.errors import InputError
from ironsieve.heldout.boosting.models import Models, predicted_values
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.disguise import in_disguise
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.sample import draw_sample
from ironsieve.heldout.scores import Scorer, right_values
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.selection.budget import Budget
from ironsieve.selection.chance import LEVEL
from ironsieve.selection.methods.relevant import discoveries
from ironsieve.selection.request import Request
from ironsieve.selection.residual.candidates import MOST_CELLS, candidates_of, worth_picking
from ironsieve.selection.residual.effort import effort_for
from ironsieve.selection.residual.evidence import Misfit, log_p_alone
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

MOST_ROWS = 2**16
MOST_CLASSES = 64

_LOOSE_LEVEL = 0.1
_LEAST_OUTSIDE = 0.05
_MOST_ROUNDS = 20
_FOLDS = 2
_MOST_DEALS = 4
_ROWS_OVER_DEALS = 2000
"""A small table is dealt into folds again, until about this many rows have been held out."""


@dataclass(frozen=True)
class Setting:
    """The sample on which the search runs. Columns are those of its table.

    Attributes:
        columns: The problem's column for each column.
        free: Whether each column may be picked.
        costs: What each column costs, with those that go with it.
        bundles: For the columns that go together, all the members.
        training: For each model, the rows that it may learn from.
        truth: Each row's class or number, for the `scorer`.
        pooled: The table's class for each of the label's.
        has_free_rows: False if groups or times tie the rows to each other.
    """

    table: CodedTable
    columns: list[int]
    free: np.ndarray
    costs: np.ndarray
    budget: Budget
    bundles: Mapping[int, Sequence[int]]
    training: np.ndarray
    truth: np.ndarray
    pooled: np.ndarray
    scorer: Scorer
    has_free_rows: bool
    workers: Workers

    def bundle(self, column: int) -> Sequence[int]:
        return self.bundles.get(column, [column])

    def score(self, margins: np.ndarray) -> float:
        """Judge the held-out margins of the table's rows."""
        values = predicted_values(self.table, margins)
        if len(self.pooled) > MOST_CLASSES:
            values = values[:, self.pooled] / np.bincount(self.pooled)[self.pooled]
        return self.scorer.measure(self.truth, values, self.table.weights.astype(float))

    @lazy
    def least_score(self) -> float:
        return self.score(Misfit.of_no_columns(self.table).margins)

    @lazy
    def best_score(self) -> float:
        """The score of predictions that are all right."""
        values = right_values(self.truth, len(self.pooled))
        return self.scorer.measure(self.truth, values, self.table.weights.astype(float))

    @lazy
    def score_with_all(self) -> float:
        """Fit models to every column for as long as their held-out loss falls, and return their score."""
        table, effort = self.table, effort_for(self.table)
        growth, models = effort.adoption._replace(rate=0.4, memory=1.0), Models(table, self.training)
        best = Misfit.of(models)
        for seed in range(_MOST_ROUNDS):
            batch = best.hard_rows(effort.batch_rows, np.random.default_rng(seed))
            models.extend(range(len(self.columns)), batch.padded(table.rows), growth, self.workers)
            previous, best = best, min(best, Misfit.of(models), key=lambda misfit: misfit.bits)
            if best.share_of(previous) > 0.99:
                break
        return self.score(best.margins)

    @lazy
    def relevant(self) -> np.ndarray:
        """Whether each column tells something alone."""
        log_p = log_p_alone(self.table)
        sure, likely = log_p < math.log(LEVEL / len(log_p)), discoveries(log_p, _LOOSE_LEVEL)
        # A doubtful column is trusted only among many more such columns than chance would give.
        are_many = (likely & ~sure).sum() >= 3 + 2 * _LOOSE_LEVEL * likely.sum()
        return likely if are_many and sure.any() else sure


def setting_of(problem: Problem, request: Request) -> Setting | None:
    """Choose the candidates, sample and code the rows, and deal them into folds. None if there is no candidate."""
    if not (candidates := candidates_of(problem, request.bundles)):
        return None
    held_out = _sampled(problem, candidates)
    if request.attacker:
        held_out = in_disguise(held_out, request.attacker.among(candidates))
    rows, columns = held_out.order, [candidates[place] for place in held_out.columns]
    table = held_out.table.learning_from(held_out.table.weights, range(len(columns))).take(rows)
    pooled = _pooled_classes(table)
    if table.classes > MOST_CLASSES:
        table = replace(table, target=pooled[table.target.astype(np.intp)].astype("f4"), classes=MOST_CLASSES)
    places = {column: place for place, column in enumerate(columns)}
    budget = request.budget or Budget({}, math.inf)
    lists = ([places[column] for column in bundle if column in places] for bundle in request.bundles)
    bundles = {place: bundle for bundle in lists for place in bundle}
    costs = np.array(
        [budget.cost(columns[each] for each in bundles.get(place, [place])) for place in places.values()]
    )
    free = worth_picking(problem, table, columns, costs)
    if free.any() and not budget.allows(least := costs[free].min()):
        raise InputError(
            f"max_cost is {budget.most:g}, which buys nothing: the cheapest column costs {least:g}."
        )
    return Setting(
        table,
        columns,
        free,
        costs,
        budget,
        bundles,
        _training(held_out).take(rows, axis=1),
        held_out.truth[rows],
        pooled,
        held_out.scorer(problem.preparation.scoring),
        not (problem.data.sources or problem.data.split),
        problem.workers,
    )


def _sampled(problem: Problem, columns: list[int]) -> HeldOut:
    """Code a sample of the rows, in which repeats are merged."""
    preparation = problem.preparation
    data = replace(problem.data, weights=problem.sample.row_weights) if problem.cap else problem.data
    if data.sources and data.sources.sizes().max() > (1 - _LEAST_OUTSIDE) * data.rows:
        problem.notes.append("One group holds nearly all the rows, so its rows are not kept in one fold.")
        data = replace(data, sources=None)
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
        for number, fold in enumerate(held_out.dealt(_FOLDS + 1, held_out.seed)):
            parts[fold.test] = 1 + number % (_FOLDS * _MOST_DEALS)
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
