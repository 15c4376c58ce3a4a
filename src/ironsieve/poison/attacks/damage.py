"""Measure what a set of columns is worth: the mistakes of a detector that has only those."""

from collections.abc import Callable, Collection
from functools import cache, partial

import numpy as np

from ironsieve.heldout.boosting.trees import Growth
from ironsieve.heldout.engine import BOOSTED, HeldOut
from ironsieve.heldout.folds import Fold, stratified_share
from ironsieve.heldout.scores import Predictions, explained
from ironsieve.lazy import memoised
from ironsieve.poison.attacks.result import Mistakes, PlainMistakes
from ironsieve.table.problem import Problem

_MOST_CODED_AHEAD = 500
"""Of a wider table, only the columns that a question names are coded."""


class Damage:
    """Asks the held-out engine about sets of columns on one fold of honest rows, and keeps the answers."""

    def __init__(self, engine_for: Callable[[frozenset[int]], HeldOut], fold: Fold) -> None:
        self._engine_for, self._fold = engine_for, fold

    @staticmethod
    def on_halves(problem: Problem, most_rows: int, stream: int, trees: Growth | str = BOOSTED) -> "Damage":
        """Train on a random half of at most so many rows, and test on the other. Each `stream` draws other halves."""
        data, preparation = problem.data, problem.preparation
        random = np.random.default_rng([preparation.seed, 0, stream])
        data = data.take(stratified_share(data.label.partition, min(1, most_rows / data.rows), random))
        train = stratified_share(data.label.partition, 0.5, random)
        test = np.setdiff1d(np.arange(data.rows), train)
        engine = partial(
            HeldOut, data, workers=problem.workers, categorical=preparation.categorical, classifier=trees
        )
        on_all = cache(lambda: engine(range(data.features.width)))
        is_wide = data.features.width > _MOST_CODED_AHEAD
        return Damage(
            lambda columns: engine(sorted(columns) or [0]) if is_wide else on_all(),
            Fold(train, test if len(test) else train),
        )

    def mistakes(self, columns: Collection[int]) -> Mistakes:
        """Find what a detector on these columns gets wrong."""
        return self._answers(frozenset(columns))[0]

    def unexplained(self, columns: Collection[int]) -> float:
        """Find a loss that also sees changes which are too small to turn a prediction."""
        return self._answers(frozenset(columns))[1]

    @memoised
    def _answers(self, columns: frozenset[int]) -> tuple[Mistakes, float]:
        engine = self._engine_for(columns)
        return _judged(engine, engine.run([(self._fold, sorted(columns))])[0])


def _judged(engine: HeldOut, predictions: Predictions) -> tuple[Mistakes, float]:
    truth, weights, labels = (
        engine.truth[predictions.rows],
        engine.weights[predictions.rows],
        predictions.labels,
    )
    unexplained = 1 - explained(truth, predictions.values, weights)
    if engine.data.regression:
        return Mistakes(unexplained), unexplained

    def share(flags: np.ndarray, among: np.ndarray | bool = True) -> float:
        return float(weights @ (flags & among) / ((weights * among).sum() or 1))

    attacks, alarms = truth != engine.benign, labels != engine.benign
    rates = () if engine.benign is None else (share(~alarms, attacks), share(alarms, ~attacks))
    kind = Mistakes if engine.data.schema and engine.data.schema.is_traffic else PlainMistakes
    return kind(share(labels != truth), *rates), unexplained
