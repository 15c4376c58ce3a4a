"""The wrapper's measure of a subset: the cross-validated score of a model that is trained on it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ironsieve.boosting.folds import stratified_folds
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError, check_number, unknown
from ironsieve.preparation.floats import numeric_label
from ironsieve.preparation.problem import Problem
from ironsieve.selection.canonical import canonical_order, equal_rows, group_folds
from ironsieve.selection.classifiers import Numbers, as_classifier, fitted
from ironsieve.selection.subset_search.measures import Measure, Subset

Folds = list[tuple[np.ndarray, np.ndarray]]
"""The positions of each fold's training and test rows."""


@dataclass(frozen=True)
class CrossValidation:
    """Makes the measure for a problem."""

    model: Any
    scoring: str | None
    folds: Any
    """A number of folds, or a scikit-learn splitter."""
    most_rows: int

    def __post_init__(self) -> None:
        from sklearn.metrics import get_scorer_names

        if self.scoring is not None and self.scoring not in get_scorer_names():
            raise unknown("scoring", self.scoring, get_scorer_names())
        if not hasattr(self.folds, "get_n_splits"):
            check_number("folds", self.folds, 2, 100, whole=True)
        check_number("sample", self.most_rows, 4, whole=True)

    @property
    def can_regress(self) -> bool:
        """False for a classifier of the user's, which gets the bins of a numeric label."""
        from sklearn.base import BaseEstimator, is_classifier

        return not (isinstance(self.model, BaseEstimator) and is_classifier(self.model))

    def __call__(self, problem: Problem) -> Measure:
        from sklearn.metrics import get_scorer

        data = problem.data
        regression = data.regression and self.can_regress
        model = as_classifier(self.model, regression)
        scoring = self.scoring or ("r2" if regression else "accuracy")
        scorer = get_scorer(scoring)
        equals = equal_rows(data.features, np.flatnonzero(problem.usable).tolist())
        rows = self._sample(problem, equals)
        folds = (
            self._own_folds(problem, equals, rows)
            if isinstance(self.folds, Integral)
            else self._split(problem, rows)
        )
        numbers = Numbers.of(data.features.take(rows), problem.preparation.categorical)
        y = (numeric_label(data) if regression else problem.sample.label.codes)[rows]

        def weights(part: np.ndarray) -> np.ndarray | None:
            return None if problem.sample.weights is None else problem.sample.weights[rows[part]]

        def on_fold(subset: Subset, train: np.ndarray, test: np.ndarray) -> float:
            X = numbers.encoded(subset, train)
            trained = fitted(model, X[train], y[train], weights(train), problem.preparation.seed)
            try:
                return scorer(trained, X[test], y[test], sample_weight=weights(test))
            except ValueError as error:
                raise InputError(f"The scoring {scoring!r} does not suit this label: {error}") from error

        return Measure(
            lambda subset: float(np.mean([on_fold(subset, *fold) for fold in folds])),
            len(folds) * (2e-3 + 1e-6 * len(rows)),
        )

    def _sample(self, problem: Problem, equals: Partition) -> np.ndarray:
        """Choose the rows by their values. A splitter gets them in the user's order, which may be that of time."""
        data = problem.data
        label = data.raw_label.partition
        rows = canonical_order(
            equals, label.join(data.sources) if data.sources else label, problem.sample.weights
        )
        if len(rows) > self.most_rows:
            random = np.random.default_rng(problem.preparation.seed)
            rows = rows[np.sort(random.choice(len(rows), self.most_rows, replace=False))]
        if isinstance(self.folds, Integral):
            return rows
        return rows[np.argsort(rows if data.positions is None else data.positions[rows])]

    def _own_folds(self, problem: Problem, equals: Partition, rows: np.ndarray) -> Folds:
        if sources := problem.data.sources:
            fold_of = group_folds(Partition.of(sources.codes[rows], sources.levels), self.folds)
        else:
            sample, seed = problem.sample, problem.preparation.seed
            fold_of = stratified_folds(equals, sample.label, self.folds, seed, sample.weights)[rows]
        if len(np.unique(fold_of)) < self.folds:
            raise InputError(f"There are too few distinct rows for {self.folds} folds.")
        return [
            (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(self.folds)
        ]

    def _split(self, problem: Problem, rows: np.ndarray) -> Folds:
        sources = problem.data.sources
        groups = sources.codes[rows] if sources else None
        try:
            folds = list(self.folds.split(rows[:, None], problem.sample.label.codes[rows], groups))
        except ValueError as error:
            raise InputError(f"{type(self.folds).__name__} cannot split these rows: {error}") from error
        if any(max(train.max(), test.max()) >= len(rows) for train, test in folds):
            raise InputError(
                f"The splitter names rows beyond the {len(rows):,} in use. Raise the option `sample`."
            )
        return folds
