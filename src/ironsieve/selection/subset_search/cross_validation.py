"""The wrapper's measure of a subset: the held-out score of a detector that is trained on it."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.errors import InputError, check_number
from ironsieve.heldout.engine import FOLDS, HeldOut
from ironsieve.heldout.sample import draw_sample
from ironsieve.heldout.scores import EXPLAINED, Scoring
from ironsieve.selection.methods.screening import check_candidates, screened
from ironsieve.selection.subset_search.measures import Measure, Subset
from ironsieve.table.features import only_columns
from ironsieve.table.problem import Problem
from ironsieve.table.split import Split

_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class CrossValidation:
    """The wrapper's options. Call it with a problem to make the measure."""

    model: Any
    scoring: Scoring
    folds: Any
    """A number of folds, or a scikit-learn splitter."""
    most_rows: int
    most_columns: int | None

    def __post_init__(self) -> None:
        check_candidates(self.most_columns)
        if not hasattr(self.folds, "split"):
            check_number("folds", self.folds, 2, 100, whole=True)
        check_number("sample", self.most_rows, 4, whole=True)

    @property
    def can_regress(self) -> bool:
        """False for a classifier of the user's, which gets the bins of a numeric label."""
        if isinstance(self.model, str):
            return True
        from sklearn.base import BaseEstimator, is_classifier

        return not (isinstance(self.model, BaseEstimator) and is_classifier(self.model))

    def __call__(self, problem: Problem) -> Measure:
        columns = screened(problem, self.most_columns)
        held_out = self._held_out(problem, columns)
        if not isinstance(self.folds, Integral):
            held_out.copies = None  # The user's folds are taken as they are.
        scorer = held_out.scorer(self.scoring or problem.preparation.scoring)

        def score(subset: Subset) -> float:
            found = held_out.score(held_out.predict(columns.searchsorted(subset).tolist()), scorer)
            if not math.isfinite(found):
                raise InputError(f"The score {scorer.name} has no value on these folds. Try another.")
            return found

        measure = Measure(score, len(held_out.folds) * (1e-3 + 5e-7 * held_out.data.rows), columns)
        # Unlike a count of errors, this score moves a little with every column.
        measure.price = _LEAST_GAIN if scorer.name == EXPLAINED else 0.0
        return measure

    def _held_out(self, problem: Problem, columns: np.ndarray) -> HeldOut:
        """Deal a sample of the rows into folds. Its columns are the candidates alone."""
        data, seed = replace(problem.data, weights=problem.sample.weights), problem.preparation.seed
        if data.regression and not self.can_regress:
            data = replace(data, raw_label=data.label, regression=False)
        if not isinstance(self.folds, Integral):
            # A splitter gets the rows in the user's order, which may be that of time.
            order = np.arange(data.rows) if data.positions is None else data.positions.argsort()
            groups = data.sources and as_factor(data.sources.codes[order])
            split = Split.of(self.folds, groups, None, data.label.take(order), None)
            data = replace(data, split=split and split.take(order.argsort()))
        if data.rows > self.most_rows:
            sample = draw_sample(data, columns.tolist(), self.most_rows, seed)
            data = replace(sample.data, weights=sample.weights)
        else:
            data = replace(data, features=only_columns(data.features, columns.tolist()))
        return HeldOut(
            data,
            range(len(columns)),
            problem.workers,
            categorical=np.flatnonzero(np.isin(columns, problem.preparation.categorical)).tolist(),
            classifier=self.model,
            folds=int(self.folds) if isinstance(self.folds, Integral) else FOLDS,
            seed=seed,
        )
