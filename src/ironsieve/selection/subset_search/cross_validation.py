"""The wrapper's measure of a subset: the held-out score of a detector that is trained on it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.errors import InputError
from ironsieve.heldout.boosting.trees import Growth
from ironsieve.heldout.engine import BOOSTED, FOLDS, HeldOut
from ironsieve.heldout.sample import Keyed, draw_sample
from ironsieve.heldout.scores import EXPLAINED, Scoring
from ironsieve.selection.methods.screening import screened
from ironsieve.selection.subset_search.measures import OneByOne
from ironsieve.selection.subset_search.space import Measure, Subset
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem
from ironsieve.table.split import Split

_FEW_TREES = Growth(trees=8, leaves=12, rate=0.5, caution=6.0)
_LEAST_GAIN = 0.001
_LEAST_ROWS_GAINED = 3


def is_own_classifier(model: Any) -> bool:
    """Whether the user gave a classifier, which gets the bins of a numeric label."""
    if isinstance(model, str):
        return False
    from sklearn.base import BaseEstimator, is_classifier

    return isinstance(model, BaseEstimator) and is_classifier(model)


def cross_validated(
    model: Any, scoring: Scoring, folds: Any, most_rows: int, most_columns: int | None, problem: Problem
) -> Measure:
    """Make the measure from the wrapper's options. `folds` is a number, or a scikit-learn splitter."""
    columns, given = screened(problem, most_columns), problem.preparation
    data = replace(problem.data, weights=problem.sample.weights)
    if data.regression and is_own_classifier(model):
        data = replace(data, raw_label=data.label, regression=False)
    if hasattr(folds, "split"):
        # A splitter gets the rows in the user's order, which may be that of time.
        order = data.in_x(np.arange(data.rows)).argsort()
        groups = data.sources and as_factor(data.sources.codes[order])
        split = Split.of(folds, groups, None, data.label.take(order), None)
        data, folds = replace(data, split=split and split.take(order.argsort())), FOLDS
    usable = np.flatnonzero(problem.usable)
    drawn = _sample(data, usable.tolist(), most_rows, given.seed)
    held_out = HeldOut(
        drawn.data,
        usable.searchsorted(columns).tolist(),
        problem.workers,
        categorical=np.flatnonzero(np.isin(usable, given.categorical)).tolist(),
        classifier=_FEW_TREES if model == BOOSTED else model,
        weights=drawn.weights,
        folds=int(folds),
        seed=given.seed,
    )
    # Rows that agree only in the candidates, as most do in a sparse table, are no copies.
    held_out.copies = held_out.copies and as_factor(drawn.hashes).partition
    scorer, rows = held_out.scorer(scoring or given.scoring), held_out.data.rows

    def score(subset: Subset) -> float:
        found = held_out.score(held_out.predict(usable.searchsorted(subset).tolist()), scorer)
        if not math.isfinite(found):
            raise InputError(f"The score {scorer.name} has no value on these folds. Try another.")
        return found

    measure = OneByOne(score, len(held_out.folds) * (1e-3 + 5e-7 * rows))
    # Unlike a count of errors, the default score moves a little with every column.
    price = max(_LEAST_GAIN, _LEAST_ROWS_GAINED / rows) if scorer.name == EXPLAINED else 0.0
    measure.columns, measure.price = columns, price
    return measure


def _sample(data: Data, columns: list[int], most_rows: int, seed: int) -> Keyed:
    """Draw about so many rows of these columns, the same whether rows are repeated or weighted.

    The draw merges equal rows. They are parted again, or the folds of a table of few values would share none.
    """
    drawn = draw_sample(data, columns, most_rows, seed)
    one_row = 1 if data.weights is None else min(1, float(np.median(data.weights)))
    repeats = np.maximum(
        1, (drawn.weights / max(one_row, drawn.weights.sum() / most_rows)).round().astype(int)
    )
    rows = np.arange(len(repeats)).repeat(repeats)
    return drawn.take(rows, (drawn.weights / repeats)[rows])
