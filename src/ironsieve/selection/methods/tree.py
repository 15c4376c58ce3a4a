"""The method `tree`: selection embedded in a decision tree."""

from typing import Any

import numpy as np

from ironsieve.errors import check_number
from ironsieve.heldout.classifiers import Numbers, as_float32, fitted
from ironsieve.progress import working
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.features import only_columns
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
    features = only_columns(problem.data.features, columns.tolist())
    if features.sparse is not None and np.isfinite(features.sparse.data).all():
        matrix = features.sparse.tocsc(copy=True)
        matrix.data = as_float32(matrix.data.astype(float))
        # scikit-learn's trees take no 64-bit indices.
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return matrix
    named = np.flatnonzero(np.isin(columns, problem.preparation.categorical)).tolist()
    return Numbers.of(features.dense(), named).encoded(range(len(columns)), np.arange(features.rows))
