"""What a detector predicts for rows that it has not seen, and the scores that judge it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ironsieve.errors import InputError, check_number

Scoring = str | Callable[..., float] | None
Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], float]
"""A function of the truth, the predicted values and the rows' weights. Higher is better."""

EXPLAINED = "explained"
FALSE_ALARMS = 0.01
_FEW_ROWS = 10
"""A class of so many rows counts half in the default score, since its share is known too roughly."""


class Predictions(NamedTuple):
    """What detectors say about rows that they have not learned from.

    Attributes:
        rows: The positions of the rows. Where folds overlap, a row comes once for each.
        values: For each row the probability of each class or, for a numeric label, one number.
        training_seconds, seconds: How long it took to train, and to predict.
    """

    rows: np.ndarray
    values: np.ndarray
    training_seconds: float = 0.0
    seconds: float = 0.0

    @property
    def labels(self) -> np.ndarray:
        """The code of the likeliest class, or the number."""
        return labels_of(self.values)

    @staticmethod
    def joined(parts: Sequence["Predictions"]) -> "Predictions":
        """Pool the folds, with the rows in rising order."""
        rows, values, training_seconds, seconds = zip(*parts, strict=True)
        positions = np.concatenate(rows)
        order = positions.argsort(kind="stable")
        return Predictions(
            positions[order], np.concatenate(values)[order], sum(training_seconds), sum(seconds)
        )


def labels_of(values: np.ndarray) -> np.ndarray:
    return values.argmax(axis=1) if values.shape[1] > 1 else values[:, 0]


def right_values(truth: np.ndarray, classes: int) -> np.ndarray:
    """The values of predictions that are all right. `classes` is 0 for a numeric label."""
    return (truth[:, None] == np.arange(classes) if classes else truth[:, None]).astype(float)


class Scorer(NamedTuple):
    """A score with its name."""

    name: str
    measure: Measure

    @staticmethod
    def of(scoring: Scoring, classes: np.ndarray | None, benign: int | None) -> "Scorer":
        """Read the option `scoring`. `classes` is None for a numeric label, and `benign` a class's code."""
        if scoring is None or scoring == EXPLAINED:
            return Scorer(EXPLAINED, explained)
        if (rate := false_alarm_rate(scoring)) is not None:
            if benign is None:
                raise InputError(f"scoring={scoring!r} needs a harmless class. Name it with benign=.")
            return Scorer(f"detection at {100 * rate:g}% false alarms", partial(detection, rate, benign))
        from ironsieve.heldout.sklearn_scores import measure_for

        return Scorer(scoring_name(scoring), measure_for(scoring, classes, benign))


def scoring_name(scoring: Scoring) -> str:
    function = getattr(scoring, "_score_func", scoring)
    return scoring if isinstance(scoring, str) else getattr(function, "__name__", "score")


def false_alarm_rate(scoring: Scoring) -> float | None:
    """Find the rate in "detection", "detection@0.02" or "detection@2%". Any other score gives None."""
    found = (
        re.fullmatch(r"detection(?:@(\d*\.?\d+(?:e-\d+)?)(%?))?", scoring)
        if isinstance(scoring, str)
        else None
    )
    if not found:
        return None
    rate = float(found[1]) / (100 if found[2] else 1) if found[1] else FALSE_ALARMS
    check_number("The false-alarm rate", rate, 0, 1)
    return rate


def explained(truth: np.ndarray, values: np.ndarray, weights: np.ndarray) -> float:
    """The share of the label's variance that is explained: R² or, for classes, the mean R² of their indicators.

    Each class counts alike, so a rare one is seen.
    """
    return 1 - float(np.average(unexplained(truth, values, weights), weights=weights))


def unexplained(truth: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's loss, whose mean is 1 less `explained`."""
    if values.shape[1] == 1:
        deviations = truth - np.average(truth, weights=weights)
        unit = np.abs(deviations).max() or 1  # So that no square overflows.
        return np.square((values[:, 0] - truth) / unit) / (
            np.average(np.square(deviations / unit), weights=weights) or 1
        )
    shares = np.bincount(truth, weights, values.shape[1]) / weights.sum()
    rows = np.bincount(truth, minlength=values.shape[1])
    say = rows / (rows + _FEW_ROWS)
    scales = say / say.sum() / np.maximum(shares * (1 - shares), 1e-12)
    own = values[np.arange(len(truth)), truth]
    return np.einsum("ij,ij,j->i", values, values, scales) + (1 - 2 * own) * scales[truth]


def detection(rate: float, benign: int, truth: np.ndarray, values: np.ndarray, weights: np.ndarray) -> float:
    """The share of attacks that is detected at this false-alarm rate. Rows that tie raise alarms in proportion."""
    ranks = np.unique(values[:, benign], return_inverse=True)[1]
    false, true = (
        np.append(0, np.bincount(ranks, weights * kind).cumsum())
        for kind in (truth == benign, truth != benign)
    )
    return float(np.interp(rate * false[-1] * (1 + 1e-12), false, true) / (true[-1] or 1))
