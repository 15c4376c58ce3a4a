"""Measure what a set of columns is worth: the mistakes of a detector that has only those."""

from collections.abc import Collection, Hashable
from functools import partial

import numpy as np

from ironsieve.heldout.detector import Detector
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.attacks.threat import stratified_share
from ironsieve.table.data import Data
from ironsieve.table.families import usual_benign
from ironsieve.table.floats import numeric_label
from ironsieve.table.problem import Problem

_MOST_CODED_AHEAD = 500
"""Of a wider table, only the columns that a question names are coded."""


class HeldOut:
    """Trains boosted trees on some honest rows, with any set of columns, and tests them on other honest rows."""

    def __init__(
        self,
        data: Data,
        train: np.ndarray,
        test: np.ndarray,
        benign: Hashable,
        categorical: Collection[int],
        workers: Workers,
    ) -> None:
        rows = data.take(np.concatenate([train, test]))
        self._training = np.arange(rows.rows) < len(train)
        self._make_detector = partial(Detector, rows, workers=workers, categorical=categorical)
        width = rows.features.width
        self._on_all = self._make_detector(range(width)) if width <= _MOST_CODED_AHEAD else None
        self._regression = rows.regression
        self._truth = (numeric_label(rows) if rows.regression else rows.raw_label.partition.codes)[
            len(train) :
        ]
        self._weights = np.ones(len(test)) if rows.weights is None else rows.weights[len(train) :]
        self._is_attack = (
            None if benign is None else np.array([each != benign for each in rows.raw_label.values])
        )
        self._known: dict[frozenset[int], Mistakes] = {}
        self._known_roughly: dict[frozenset[int], float] = {}

    def _detector(self, columns: Collection[int]) -> Detector:
        return self._on_all or self._make_detector(sorted(columns) or [0])

    def mistakes(self, columns: Collection[int]) -> Mistakes:
        """Find what a detector on these columns gets wrong."""
        key = frozenset(columns)
        if key not in self._known:
            predicted = self._detector(key).fit_predict(sorted(key), self._training)
            self._known[key] = self._judged(predicted[~self._training])
        return self._known[key]

    def loss(self, columns: Collection[int]) -> float:
        return self.mistakes(columns).loss

    def rough_loss(self, columns: Collection[int]) -> float:
        """Find a figure that ranks sets of columns much as `loss` does, in a fraction of the time."""
        key = frozenset(columns)
        if key not in self._known_roughly:
            self._known_roughly[key] = self._detector(key).rough_error(sorted(key), self._training)
        return self._known_roughly[key]

    def _judged(self, predicted: np.ndarray) -> Mistakes:
        truth, weights = self._truth, self._weights
        if self._regression:
            variance = weights @ np.square(truth - np.average(truth, weights=weights))
            return Mistakes(float(weights @ np.square(truth - predicted) / (variance or 1)))
        is_wrong = predicted != truth
        if self._is_attack is None:
            return Mistakes(_share(is_wrong, weights))
        attacks, alarms = self._is_attack[truth], self._is_attack[predicted]
        return Mistakes(
            _share(is_wrong, weights), _share(~alarms, weights * attacks), _share(alarms, weights * ~attacks)
        )


def held_out_share(problem: Problem, most_rows: int, stream: int) -> HeldOut:
    """Train on a random half of at most so many rows, and test on the other. Each `stream` draws other halves."""
    data, preparation = problem.data, problem.preparation
    random = np.random.default_rng([preparation.seed, 0, stream])
    sample = data.take(stratified_share(data.label.partition, min(1, most_rows / data.rows), random))
    train = stratified_share(sample.label.partition, 0.5, random)
    test = np.setdiff1d(np.arange(sample.rows), train)
    return HeldOut(
        sample,
        train,
        test if len(test) else train,
        None if data.regression else usual_benign(data),
        preparation.categorical,
        problem.workers,
    )


def _share(flags: np.ndarray, weights: np.ndarray) -> float:
    return float(weights[flags].sum() / (weights.sum() or 1))
