"""The method `tree`: selection embedded in a decision tree."""

from typing import Any

import numpy as np

from ironsieve.errors import check_number
from ironsieve.heldout.classifiers import LARGEST, encoded, fitted, with_short_indices
from ironsieve.progress import working
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.problem import Problem


def tree(depth: int | None = None) -> Picker:
    """share of the information gained by an entropy tree's splits"""
    check_number("depth", 1 if depth is None else depth, 1, whole=True)

    def steps(problem: Problem, _: int) -> Steps:
        from sklearn.tree import DecisionTreeClassifier

        columns, sample = np.flatnonzero(problem.usable), problem.sample
        model = DecisionTreeClassifier(criterion="entropy", max_depth=depth)
        with working("Growing a tree"):
            X, seed = _matrix(problem, columns), problem.preparation.seed
            model = fitted(model, X, sample.label.codes, sample.weights, seed)
        scores = np.zeros(len(problem.usable))
        scores[columns] = getattr(model, "feature_importances_", 0)
        yield from by_score(problem, np.where(scores > 0, scores, -np.inf))
        return "the tree splits on no other column"

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def _matrix(problem: Problem, columns: np.ndarray) -> Any:
    features = problem.data.features
    if features.sparse is not None and np.isfinite(features.sparse.data).all():
        matrix = features.sparse[:, columns].astype(float)
        matrix.data = matrix.data.clip(-LARGEST, LARGEST)
        return with_short_indices(matrix)
    return encoded(
        features.dense(), columns.tolist(), problem.preparation.categorical, np.arange(features.rows)
    )
