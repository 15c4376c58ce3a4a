"""The wrapper's measure of a subset: the cross-validated score of a model that is trained on it."""

import math
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError, check_number, unknown
from ironsieve.heldout.classifiers import Numbers, as_classifier, fitted
from ironsieve.heldout.folds import stratified_folds, units_of
from ironsieve.parallel.threads import Workers
from ironsieve.progress import working
from ironsieve.selection.methods.screening import check_candidates, screened
from ironsieve.selection.methods.trees.forest import Forest
from ironsieve.selection.methods.trees.growing import Grower
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns
from ironsieve.selection.subset_search.measures import Measure, Subset
from ironsieve.table.duplicates import row_hashes
from ironsieve.table.families import usual_benign
from ironsieve.table.features import only_columns
from ironsieve.table.floats import numeric_label, well_scaled
from ironsieve.table.problem import Problem
from ironsieve.validation.canonical import canonical_order, group_folds

Folds = list[tuple[np.ndarray, np.ndarray]]
"""The positions of each fold's training and test rows."""


class _Cases(NamedTuple):
    """The sampled rows, in the candidate columns alone, and their folds."""

    columns: np.ndarray
    numbers: Numbers
    y: np.ndarray
    weights: np.ndarray | None
    folds: Folds
    seed: int

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]


def _scikit_learn_score(cases: _Cases, model: Any, scoring: str) -> Measure:
    from sklearn.metrics import get_scorer

    scorer, y = get_scorer(scoring), cases.y

    def on_fold(subset: Subset, train: np.ndarray, test: np.ndarray) -> float:
        X = cases.numbers.encoded(cases.columns.searchsorted(subset).tolist(), train)
        trained = fitted(model, X[train], y[train], cases.weights_of(train), cases.seed)
        try:
            score = scorer(trained, X[test], y[test], sample_weight=cases.weights_of(test))
        except ValueError as error:
            raise InputError(f"The scoring {scoring!r} does not suit this label: {error}") from error
        if not math.isfinite(score):
            raise InputError(
                f"The scoring {scoring!r} has no value on one of the folds, which holds too few rows or lacks a "
                "class. Use fewer folds or another scoring."
            )
        return score

    measure = Measure(
        lambda subset: float(np.mean([on_fold(subset, *fold) for fold in cases.folds])),
        len(cases.folds) * (2e-3 + 1e-6 * len(y)),
    )
    measure.columns = cases.columns
    return measure


class _TreeAccuracy(Measure):
    """Scores by the accuracy of an entropy tree. Each fold's columns are sorted once, for all subsets."""

    def __init__(self, cases: _Cases, workers: Workers) -> None:
        self.columns = cases.columns
        folds = [_TreeFold(cases, *fold) for fold in cases.folds]
        self._accuracy = cache(lambda members: fmean(fold.accuracy(sorted(members)) for fold in folds))
        self._workers = workers
        self._seconds = len(cases.folds) * (5e-5 + 2e-7 * len(cases.y))

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        def score(column: int) -> float:
            accuracy = self._accuracy(frozenset((*subset, column)))
            task.done += 1
            return accuracy

        # Tiny trees spend their time in Python, where threads would only wait for each other.
        threads = self._workers.count if self._seconds > 1e-3 else 1
        with working("Scoring subsets", len(candidates)) as task:
            return np.array(self._workers.map(score, candidates.tolist(), threads))


class _TreeFold:
    def __init__(self, cases: _Cases, train: np.ndarray, test: np.ndarray) -> None:
        X = cases.numbers.encoded(range(len(cases.columns)), train)
        self._cases = cases
        self._grower = Grower(
            SortedColumns.of(X[train]), cases.y[train], cases.weights_of(train), by_entropy=True
        )
        self._test_columns = np.ascontiguousarray(X[test].T)
        self._y = cases.y[test]
        self._weights = np.ones(len(test)) if cases.weights is None else cases.weights[test]

    def accuracy(self, subset: list[int]) -> float:
        places = self._cases.columns.searchsorted(subset)
        model = Forest([self._grower.grow(self._cases.seed, places)], self._grower.classes)
        is_right = model.probabilities(self._test_columns[places].T).argmax(axis=1) == self._y
        return float(self._weights @ is_right / self._weights.sum())


@dataclass(frozen=True)
class CrossValidation:
    """The wrapper's options. Call it with a problem to make the measure."""

    model: Any
    scoring: str | None
    folds: Any
    """A number of folds, or a scikit-learn splitter."""
    most_rows: int
    most_columns: int | None

    def __post_init__(self) -> None:
        if self.scoring is not None:
            from sklearn.metrics import get_scorer_names

            if self.scoring not in get_scorer_names():
                raise unknown("scoring", self.scoring, get_scorer_names())
        check_candidates(self.most_columns)
        if not hasattr(self.folds, "get_n_splits"):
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
        data, weights = problem.data, problem.sample.weights
        regression = data.regression and self.can_regress
        columns = screened(problem, self.most_columns)
        equals = units_of(
            row_hashes(only_columns(data.features, np.flatnonzero(problem.usable).tolist())), None
        )
        rows = self._sample(problem, equals)
        folds = (
            self._own_folds(problem, equals, rows)
            if isinstance(self.folds, Integral)
            else self._split(problem, rows)
        )
        named = np.flatnonzero(np.isin(columns, problem.preparation.categorical)).tolist()
        cases = _Cases(
            columns,
            Numbers.of(only_columns(data.features, columns.tolist()).take(rows).dense(), named),
            self._label(problem, regression)[rows],
            None if weights is None else weights[rows],
            folds,
            problem.preparation.seed,
        )
        if self.model == "tree" and self.scoring in (None, "accuracy") and not regression:
            return _TreeAccuracy(cases, problem.workers)
        scoring = self.scoring or ("r2" if regression else "accuracy")
        return _scikit_learn_score(cases, as_classifier(self.model, regression), scoring)

    def _label(self, problem: Problem, regression: bool) -> np.ndarray:
        """Give each row's label as the model and the scoring get it."""
        data = problem.data
        if regression:
            ignores_scale = isinstance(self.model, str) and self.scoring in (None, "r2")
            return well_scaled(numeric_label(data)) if ignores_scale else numeric_label(data)
        codes, classes = problem.sample.label.codes, data.label.values.tolist()
        # Scores such as recall are those of class 1, which must not be the harmless one.
        is_reversed = self.scoring not in (None, "accuracy") and classes[1:] == [usual_benign(data)]
        return 1 - codes if is_reversed else codes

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
