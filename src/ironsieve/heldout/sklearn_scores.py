"""Judge predictions that are already made by scikit-learn's scorers and metrics."""

import math
import warnings
from collections.abc import Callable
from inspect import signature

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer, get_scorer_names

from ironsieve.errors import InputError, unknown
from ironsieve.heldout.scores import EXPLAINED, Measure, labels_of, scoring_name


class _KnownClasses(ClassifierMixin, BaseEstimator):
    """Stands for the fitted classifier that a scorer wants. Its X is the probabilities that it gives back."""

    def __init__(self, classes_: np.ndarray) -> None:
        self.classes_ = classes_

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X / X.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[labels_of(X)]


class _KnownNumbers(RegressorMixin, BaseEstimator):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return labels_of(X)


def measure_for(scoring: object, classes: np.ndarray | None, benign: int | None) -> Measure:
    """Make a measure of a scorer's name, a function of (estimator, X, y), or one of (y_true, y_pred)."""
    if isinstance(scoring, str):
        if scoring not in get_scorer_names():
            raise unknown("scoring", scoring, [EXPLAINED, "detection@1%", *get_scorer_names()])
        scorer = get_scorer(scoring)
    elif callable(scoring):
        scorer = scoring
    else:
        raise InputError(f"scoring must be a name or a function; got {scoring!r}.")
    # A name cannot say which class is the positive one, and takes 1. That should be the attack.
    is_reversed = isinstance(scoring, str) and classes is not None and len(classes) == 2 and benign == 1
    if classes is not None:
        classes = np.arange(len(classes)) if isinstance(scoring, str) else np.array(classes.tolist())
    estimator = _KnownNumbers() if classes is None else _KnownClasses(classes)

    def measure(truth: np.ndarray, values: np.ndarray, weights: np.ndarray) -> float:
        truth, values = (1 - truth, values[:, ::-1]) if is_reversed else (truth, values)
        try:
            with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
                y = truth if classes is None else classes[truth]
                score = float(_called(scorer, estimator, values.astype(float), y, weights))
        except ValueError as error:
            raise InputError(f"The score {scoring_name(scorer)} does not suit this label: {error}") from error
        if not math.isfinite(score):
            raise InputError(f"The score {scoring_name(scorer)} is {score} on these rows.")
        return score

    return measure


def _called(
    scorer: Callable[..., float], estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> float:
    parameters = signature(scorer).parameters
    keywords = {}
    if np.ptp(weights) > 0:
        if "sample_weight" in parameters:
            keywords["sample_weight"] = weights
        else:  # Rows drawn at even steps of weight stand for the weights.
            rows = weights.cumsum().searchsorted((np.arange(len(y)) + 0.5) * weights.mean())
            X, y = X[rows], y[rows]
    needed = [
        each for each in parameters.values() if each.default is each.empty and each.kind < each.VAR_POSITIONAL
    ]
    return (
        scorer(y, estimator.predict(X), **keywords)
        if len(needed) == 2
        else scorer(estimator, X, y, **keywords)
    )
