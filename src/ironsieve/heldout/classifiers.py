"""Any scikit-learn classifier or regressor on raw columns: names, missing values and infinities included."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.errors import InputError, unknown
from ironsieve.heldout.detectors import Cells, Model, gathered
from ironsieve.table.features import Features
from ironsieve.table.floats import as_floats

MODELS = ("forest", "tree", "logistic", "linear", "bayes")
_NARROW = 2**-12
LARGEST = 1e30
"""Scikit-learn's trees read 32-bit floats, and need room to add them up."""


class Classifier:
    """A scikit-learn estimator as a detector. `classes` is 0 for a numeric label."""

    def __init__(
        self,
        classifier: Any,
        features: Features,
        categorical: Collection[int],
        truth: np.ndarray,
        classes: int,
        seed: int,
    ) -> None:
        self._estimator = as_classifier(classifier, regression=not classes)
        self.name = type(
            self._estimator[-1] if hasattr(self._estimator, "steps") else self._estimator
        ).__name__
        self._features, self._categorical = features.dense(), categorical
        self._truth, self._classes, self._seed = truth, classes, seed

    def fit(self, columns: Sequence[int], rows: np.ndarray, weights: np.ndarray, cells: Cells) -> Model:
        matrix = encoded(self._features, columns, self._categorical, rows)
        places, y = range(matrix.shape[1]), self._truth[rows]
        origin, unit = (0, 1) if self._classes else _origin_and_unit(y)
        y = y if self._classes else (y - origin) / unit
        uneven = weights if np.ptp(weights) > 0 else None
        model = fitted(self._estimator, gathered(matrix, places, cells), y, uneven, self._seed)

        def predict(cells: Cells) -> np.ndarray:
            X = gathered(matrix, places, cells)
            if not self._classes:
                return (model.predict(X) * unit + origin)[:, None]
            shares = np.zeros((len(X), self._classes), np.float32)
            shares[:, model.classes_] = class_shares(model, X)
            return shares

        return predict


def class_shares(model: Any, X: Any) -> np.ndarray:
    """Ask a fitted classifier how far it leans to each of its classes, as finely as it can say."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if not hasattr(model, "decision_function"):
        return (model.predict(X)[:, None] == model.classes_).astype(float)
    from scipy.special import softmax

    votes = model.decision_function(X)
    return softmax(votes if votes.ndim == 2 else np.column_stack([-votes, votes]) / 2, axis=1)


def as_classifier(classifier: Any, regression: bool = False) -> Any:
    """Make the model of this name for classes or for a numeric label, or check that the user's own suits it."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    if not isinstance(classifier, str):
        suits = is_regressor if regression else is_classifier
        if not isinstance(classifier, BaseEstimator) or not suits(classifier):
            kind = "regressor, since the label is numeric" if regression else "classifier"
            raise InputError(f"classifier must be a name or a scikit-learn {kind}; got {classifier!r}.")
        return classifier
    if classifier not in MODELS:
        raise unknown("classifier", classifier, ("boosted", *MODELS))
    from sklearn import ensemble, linear_model, naive_bayes, pipeline, preprocessing, tree

    if classifier == "forest":
        return (
            ensemble.RandomForestRegressor(50, max_features=0.5)
            if regression
            else ensemble.RandomForestClassifier(50)
        )
    if classifier == "tree" and regression:
        return tree.DecisionTreeRegressor(min_samples_leaf=5)
    if classifier == "tree":
        return tree.DecisionTreeClassifier(criterion="entropy")
    if regression:
        model = linear_model.BayesianRidge() if classifier == "bayes" else linear_model.Ridge()
        return pipeline.make_pipeline(preprocessing.StandardScaler(), model)
    model = (
        naive_bayes.GaussianNB() if classifier == "bayes" else linear_model.LogisticRegression(max_iter=1000)
    )
    # Byte and packet counts span many orders of magnitude.
    squeeze = preprocessing.FunctionTransformer(np.arcsinh)
    return pipeline.make_pipeline(squeeze, preprocessing.StandardScaler(), model)


def encoded(
    features: Features, columns: Sequence[int], categorical: Collection[int], train: np.ndarray
) -> np.ndarray:
    """Give rows x columns of finite numbers, by rules that only the training rows shape.

    A name becomes its rank by frequency, with new ones last. Missing goes just below the lowest value.
    """
    result = np.zeros((max(1, len(columns)), features.rows), np.float32)
    for position, column in enumerate(columns):
        if (values := as_floats(features, column, categorical)) is None:
            codes, levels = as_factor(features.column(column)).partition
            sizes = np.bincount(codes[train], minlength=levels)
            result[position] = np.minimum((-sizes).argsort(kind="stable").argsort(), np.count_nonzero(sizes))[
                codes
            ]
            continue
        origin, unit = _origin_and_unit(values[train])
        with np.errstate(over="ignore"):
            values = np.where(np.isinf(values), values, ((values - origin) / unit).clip(-LARGEST, LARGEST))
        known = values[train][np.isfinite(values[train])]
        low, high = (known.min(), known.max()) if len(known) else (0, 0)
        gap = (high - low) / 100 or max(1, abs(low))
        result[position] = np.nan_to_num(values, nan=low - 2 * gap, neginf=low - gap, posinf=high + gap)
    return result.T


def _origin_and_unit(values: np.ndarray) -> tuple[float, float]:
    """Find where most of the numbers start and how far they range, if that is tiny or tiny beside their size.

    A tree would take them for equal: it reads 32-bit floats, and also ignores small differences.
    Other numbers get 0 and 1, which leave them as they are.
    """
    finite = np.sort(values[np.isfinite(values)])
    for outer in (len(finite) // 20, 0) if len(finite) else ():
        low, high = float(finite[outer]), float(finite[-1 - outer])
        if low < high:
            return (low, high - low) if high - low < _NARROW * max(1, abs(low)) else (0.0, 1.0)
    return 0.0, 1.0


def with_short_indices(matrix: Any) -> Any:
    """Give a sparse matrix 32-bit indices, since scikit-learn's trees and solvers take no others."""
    if hasattr(matrix, "nnz"):
        matrix = matrix.tocsc()
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def fitted(classifier: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, seed: int) -> Any:
    """Fit a copy of the model, seeded wherever the original was not.

    One that takes no weights gets rows that are drawn in proportion to them.
    """
    from sklearn.base import clone, is_regressor
    from sklearn.dummy import DummyClassifier, DummyRegressor
    from sklearn.utils.validation import has_fit_parameter

    step, last = classifier.steps[-1] if hasattr(classifier, "steps") else (None, classifier)
    given = {}
    if weights is not None:
        # Scaling leaves last bits that depend on the order of the rows, and they would break a tree's ties.
        weights = weights.astype(np.float32).astype(float)
        if has_fit_parameter(last, "sample_weight"):
            given[f"{step}__sample_weight" if step else "sample_weight"] = weights
        else:
            rows = weights.cumsum().searchsorted((np.arange(len(y)) + 0.5) * weights.mean())
            X, y = X[rows], y[rows]
    if y.min() == y.max() or not (hasattr(X, "nnz") or np.ptp(X, axis=0).any()):
        constant = DummyRegressor() if is_regressor(classifier) else DummyClassifier()
        return constant.fit(X, y, *given.values())
    model = clone(classifier)
    unseeded = [
        name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed % 2**32)).fit(X, y, **given)
