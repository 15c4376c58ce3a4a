"""Ask how well a detector on some columns predicts rows that it has not seen."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout.boosting.table import code_table
from ironsieve.heldout.boosting.trees import Growth
from ironsieve.heldout.classifiers import Classifier
from ironsieve.heldout.detectors import BoostedTrees, Cells, Detector, Model
from ironsieve.heldout.folds import Fold, is_coarse, make_folds, thinned
from ironsieve.heldout.forgeable import harmless_class
from ironsieve.heldout.scores import Predictions, Scorer, Scoring, right_values
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.table.data import Data
from ironsieve.table.duplicates import row_hashes
from ironsieve.table.features import only_columns
from ironsieve.table.floats import numeric_label

FOLDS = 3
BOOSTED = "boosted"


class HeldOut:
    """Codes the rows once, deals them into folds, and fits a fresh detector for each question.

    No answer depends on the order of the rows or the columns, on their container or on the number of threads.

    Args:
        data: Rows in memory. Their `split` and `sources` say which rows share a fold. Copies always do.
        columns: Every column that a detector may be given. Rows that agree in these are copies.
        workers: The threads to use.
        categorical: Columns whose numbers stand for names.
        weights: How much each row counts, if not as in `data`.
        classifier: "boosted", a `Growth` for other boosted trees, or a scikit-learn estimator or its name.
        folds: How many folds, unless the split settles that.
        strata: The sets of rows that are spread evenly over the folds. By default the classes.
        most_rows: A detector learns from a sample of at most so many rows, in which rare strata stay whole.

    Attributes:
        truth: Each row's class, as a code of `data.label`, or its number.
        weights: How much each row counts.
        order: The rows' positions, in an order that depends on their values alone.

    >>> from ironsieve.table.loading import as_data
    >>> X = np.random.default_rng(0).integers(0, 9, (500, 4))
    >>> held_out = HeldOut(as_data(X, X[:, 2] > 4), range(4), Workers(1))
    >>> int((held_out.predict([2]).labels != held_out.truth).sum())
    0
    """

    def __init__(
        self,
        data: Data,
        columns: Sequence[int],
        workers: Workers,
        *,
        categorical: Collection[int] = (),
        weights: np.ndarray | None = None,
        classifier: Any = BOOSTED,
        folds: int = FOLDS,
        strata: Partition | None = None,
        most_rows: int = 2**17,
        seed: int = 0,
    ) -> None:
        self.data, self.workers, self.seed = data, workers, seed
        self._fold_count, self._most_rows = folds, most_rows
        self.strata = strata or data.label.partition
        self.truth = numeric_label(data) if data.regression else data.label.partition.codes.astype(np.intp)
        weights = data.weights if weights is None else weights
        self.weights = np.ones(data.rows) if weights is None else weights
        features = only_columns(data.features, columns)
        named = [place for place, column in enumerate(columns) if column in categorical]
        table = code_table(replace(data, features=features), named, self.weights, workers)
        by_content = table.columns_by_content()
        features = only_columns(features, by_content)
        self.columns = [int(columns[place]) for place in by_content]
        self._places = {column: place for place, column in enumerate(self.columns)}
        self._features = features
        self._hashes = row_hashes(features)
        self.table = table.with_columns(by_content, self._hashes, data.sources)
        self.order = np.lexsort((table.weights, table.target, self._hashes))
        self.detector: Detector
        if isinstance(classifier, Growth) or (isinstance(classifier, str) and classifier == BOOSTED):
            self.detector = BoostedTrees(self.table, classifier if isinstance(classifier, Growth) else None)
        else:
            named = [self._places[column] for column in categorical if column in self._places]
            self.detector = Classifier(classifier, features, named, self.truth, table.classes, seed)

    @lazy
    def _equals(self) -> Partition:
        distinct, equals = np.unique(self._hashes, return_inverse=True)
        return Partition.of(equals, len(distinct))

    @lazy
    def copies(self) -> Partition | None:
        """The sets of equal rows. None if rows repeat only because the columns allow so few."""
        return None if is_coarse(self._features, self._equals.levels) else self._equals

    @lazy
    def folds(self) -> list[Fold]:
        """The rows that train and the rows that test, for each fold."""
        return self.dealt(self._fold_count, self.seed)

    def dealt(self, count: int, seed: int) -> list[Fold]:
        """Deal the rows into other folds."""
        return make_folds(self.data, self.order, self.copies, self.strata, self.weights, count, seed)

    @lazy
    def benign(self) -> int | None:
        """The code of the harmless class, if there is one."""
        return harmless_class(self.data)

    def scorer(self, scoring: Scoring) -> Scorer:
        """Read the option `scoring` for these rows."""
        scorer = Scorer.of(scoring, None if self.data.regression else self.data.label.values, self.benign)
        if callable(scoring):
            truth, weights = self.truth[self.order], self.weights[self.order]
            right = right_values(truth, self.table.classes)
            if scorer.measure(truth, right, weights) < scorer.measure(truth, np.roll(right, 1, 0), weights):
                raise InputError(
                    f"{scorer.name} is a loss, but a score must be higher for better predictions. Pass "
                    f"make_scorer({scorer.name}, greater_is_better=False)."
                )
        return scorer

    def score(self, predictions: Predictions, scorer: Scorer) -> float:
        return scorer.measure(
            self.truth[predictions.rows], predictions.values, self.weights[predictions.rows]
        )

    def fit(self, columns: Sequence[int], rows: np.ndarray, cells: Cells | None = None) -> Model:
        """Train a detector on these rows, or on other `cells` with their labels.

        A matrix of cells, here or for the model, has its columns in the order of `columns`.
        """
        places = np.array([self._places[column] for column in columns], np.intp)
        rising = places.argsort()
        kept, weights = thinned(self.strata.codes[rows], self.weights[rows], self._most_rows, self.seed)

        def arranged(cells: Cells) -> Cells:
            return cells if cells.ndim == 1 else cells[:, rising]

        cells = arranged((rows if cells is None else cells)[kept])
        model = self.detector.fit(places[rising].tolist(), rows[kept], weights, cells)
        return lambda cells: model(arranged(cells))

    def predict(self, columns: Collection[int]) -> Predictions:
        """Predict the test rows of every fold from these columns."""
        return self.predict_each([columns])[0]

    def predict_each(self, sets: Sequence[Collection[int]]) -> list[Predictions]:
        """Do that for several sets of columns at once, which keeps all threads busy."""
        count = len(self.folds)
        parts = self.run([(fold, columns) for columns in sets for fold in self.folds])
        return [Predictions.joined(parts[start : start + count]) for start in range(0, len(parts), count)]

    def run(self, tasks: Sequence[tuple[Fold, Collection[int]]]) -> list[Predictions]:
        """For each fold and set of columns, train a detector and predict the fold's test rows."""

        def tested(task: tuple[Fold, Collection[int]]) -> Predictions:
            fold, columns = task
            start = time.perf_counter()
            model = self.fit(list(columns), fold.train)
            trained = time.perf_counter()
            return Predictions(fold.test, model(fold.test), trained - start, time.perf_counter() - trained)

        return self.workers.map(tested, tasks, self.workers.worth(500 * len(tasks) * self.data.rows))
