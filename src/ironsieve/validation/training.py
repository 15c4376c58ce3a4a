"""Train a detector on any columns of any fold, and let it predict the fold's test rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ironsieve.heldout.classifiers import Numbers, as_classifier, fitted
from ironsieve.parallel.processes import run_all
from ironsieve.parallel.threads import Workers
from ironsieve.progress import working
from ironsieve.selection.methods.trees.forest import Forest, bootstraps
from ironsieve.table.floats import origin_and_unit
from ironsieve.validation.thinning import Rows

Task = tuple[int, tuple[int, ...]]
"""The number of a fold, and some columns."""

_MOST_REMEMBERED = 4
"""For how many sizes of fold the bootstraps are kept."""


class Model(NamedTuple):
    """A kind of detector: either a function that grows trees, or one of scikit-learn's estimators."""

    name: str
    grow: Callable[..., Forest] | None = None
    estimator: Any = None

    @staticmethod
    def of(classifier: Any, regression: bool) -> "Model":
        own = classifier if isinstance(classifier, str) and not regression else None
        if own == "forest":
            return Model(
                "RandomForest", partial(Forest.at_random, draw=lru_cache(_MOST_REMEMBERED)(bootstraps))
            )
        if own == "tree":
            return Model("DecisionTree", Forest.of_one_tree)
        estimator = as_classifier(classifier, regression)
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        return Model(type(last).__name__, estimator=estimator)


class Prediction(NamedTuple):
    """What a model says about one fold's test rows."""

    labels: np.ndarray
    suspicion: np.ndarray
    """Higher for rows that look more like an attack."""
    training_seconds: float
    seconds: float


@dataclass(frozen=True)
class Bench:
    """The model, the rows of each fold, and the code of the harmless class."""

    model: Model
    numbers: Numbers
    y: np.ndarray
    training: list[Rows]
    tested: list[Rows]
    benign: int | None
    seed: int

    def predict_all(self, tasks: Sequence[Task], jobs: int | None) -> list[Prediction]:
        """Train and predict for each task: in threads for our own trees, and in processes for scikit-learn."""
        if not self.model.grow:
            trees = getattr(self.model.estimator, "n_estimators", 3)
            seconds = len(tasks) * trees * (1e-3 + 6e-7 * len(self.training[0].positions))
            return run_all(self.predict, tasks, seconds, jobs, "Training")

        def counted(task: Task) -> Prediction:
            prediction = self.predict(task)
            progress.done += 1
            return prediction

        with Workers(jobs) as workers, working("Training", len(tasks)) as progress:
            return workers.map(counted, tasks, workers.worth(1e3 * len(tasks) * len(self.y)))

    def predict(self, task: Task) -> Prediction:
        """Train on these columns of one fold, and predict its test rows."""
        fold, columns = task
        train, weights = self.training[fold]
        rows = np.concatenate([train, self.tested[fold].positions])
        numbers = Numbers(
            self.numbers.values[np.ix_(np.array(columns, int), rows)], self.numbers.names[list(columns)]
        )
        known, unknown = np.split(numbers.encoded(range(len(columns)), np.arange(len(train))), [len(train)])
        start = time.perf_counter()
        if self.model.grow:
            forest = self.model.grow(known, self.y[train], weights, self.seed)
            trained = time.perf_counter()
            votes = forest.probabilities(unknown)
            labels, finished = votes.argmax(axis=1).astype(self.y.dtype), time.perf_counter()
            suspicion = self._suspicion(votes, list(range(forest.classes)), labels)
        else:
            y = self.y[train]
            origin, unit = origin_and_unit(y) if y.dtype.kind == "f" else (0, 1)
            is_scaled = (origin, unit) != (0, 1)
            model = fitted(
                self.model.estimator, known, (y - origin) / unit if is_scaled else y, weights, self.seed
            )
            trained = time.perf_counter()
            labels, finished = model.predict(unknown), time.perf_counter()
            labels = labels * unit + origin if is_scaled else labels
            has_votes = self.benign is not None
            classes = model.classes_.tolist() if has_votes else []
            suspicion = self._suspicion(_votes(model, unknown) if has_votes else None, classes, labels)
        return Prediction(labels, suspicion, trained - start, finished - trained)

    def _suspicion(self, votes: np.ndarray | None, classes: list[int], labels: np.ndarray) -> np.ndarray:
        if votes is None or self.benign is None or self.benign not in classes:
            return (labels != self.benign).astype(np.float32)
        return -votes[:, classes.index(self.benign)].astype(np.float32)


def _votes(model: Any, X: np.ndarray) -> np.ndarray | None:
    """Ask a classifier how far it leans to each class, if it can say."""
    for name in ("predict_proba", "decision_function"):
        if hasattr(model, name):
            votes = getattr(model, name)(X)
            return votes if votes.ndim == 2 else np.column_stack([-votes, votes])
    return None
