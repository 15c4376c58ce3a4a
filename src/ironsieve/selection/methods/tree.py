"""Selection embedded in a decision tree."""

import numpy as np

from ironsieve.errors import check_number
from ironsieve.preparation.problem import Problem
from ironsieve.selection.canonical import canonical_order, equal_rows
from ironsieve.selection.classifiers import Numbers, as_classifier, fitted
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score

_SPARSE_SHARE = 0.02  # Below this, scikit-learn splits a sparse matrix faster.


def tree(depth: int | None = None) -> Picker:
    """share of the information gained by an entropy tree's splits"""
    check_number("depth", 1 if depth is None else depth, 1, whole=True)

    def steps(problem: Problem, _: int) -> Steps:
        columns, features, sample = (
            np.flatnonzero(problem.usable).tolist(),
            problem.data.features,
            problem.sample,
        )
        rows = canonical_order(equal_rows(features, columns), sample.label, sample.weights)
        X = Numbers.of(features, problem.preparation.categorical).encoded(columns, rows)[rows]
        if 0 < np.count_nonzero(X) < _SPARSE_SHARE * X.size:
            from scipy.sparse import csc_array

            X = csc_array(X)
        model = fitted(
            as_classifier("tree").set_params(max_depth=depth),
            X,
            sample.label.codes[rows],
            None if sample.weights is None else sample.weights[rows],
            problem.preparation.seed,
        )
        scores = np.zeros(features.width)
        scores[columns] = getattr(model, "feature_importances_", 0)
        yield from by_score(problem, np.where(scores > 0, scores, -np.inf))
        return "the tree splits on no other column"

    return Picker(steps, reads_values=True)
