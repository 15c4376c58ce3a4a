"""Train a classifier on some columns, to see what a selection is worth."""

import numpy as np

from ironsieve.preparation.floats import quantities
from ironsieve.preparation.problem import Problem
from ironsieve.selection.classifiers import as_float32


class HeldOut:
    """A decision tree's accuracy on the test rows, for any set of columns."""

    def __init__(self, whole: Problem, train: np.ndarray) -> None:
        self._whole, self._train = whole, train
        self._test = np.setdiff1d(np.arange(whole.data.rows), train)
        self._known: dict[frozenset[int], float] = {}

    def accuracy(self, columns: list[int]) -> float:
        if frozenset(columns) not in self._known:
            self._known[frozenset(columns)] = self._measure(np.array(sorted(columns), int))
        return self._known[frozenset(columns)]

    def _measure(self, columns: np.ndarray) -> float:
        from sklearn.tree import DecisionTreeClassifier

        X = (
            as_float32(quantities(self._whole, columns)[0].T)
            if len(columns)
            else np.zeros((self._whole.data.rows, 1))
        )
        y, weights = self._whole.sample.label.codes, self._whole.data.weights
        tree = DecisionTreeClassifier(max_features="sqrt", min_samples_leaf=2, random_state=0)
        tree.fit(X[self._train], y[self._train], None if weights is None else weights[self._train])
        right = tree.predict(X[self._test]) == y[self._test]
        return float(np.average(right, weights=None if weights is None else weights[self._test]))
