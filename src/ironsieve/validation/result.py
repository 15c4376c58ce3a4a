"""What a validation found."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from ironsieve.report.estimate import Estimate
from ironsieve.schema.set_aside import SetAside, remarks_on

ALL = "all"
RANDOM = "random"
NO_PORTS = " without ports"


class Scores(NamedTuple):
    """How a model does on held-out rows. A score that the label does not allow is None.

    The rates and the precision need a benign class. `r2` and the two errors need a numeric label.
    """

    accuracy: float | None = None
    macro_f1: float | None = None
    detection_rate: float | None = None
    false_alarm_rate: float | None = None
    detection_at_fixed_rate: float | None = None
    """With the alarm threshold set to give the allowed share of false alarms."""
    precision: float | None = None
    """The share of alarms that are attacks."""
    r2: float | None = None
    """The share of the label's variance that the model explains."""
    root_mean_squared_error: float | None = None
    mean_absolute_error: float | None = None
    training_seconds: float = 0
    prediction_microseconds: float = 0
    """For each row."""

    @property
    def main(self) -> float:
        """The score that sets are ranked by: macro F1 or, for a numeric label, R²."""
        return (self.macro_f1 if self.r2 is None else self.r2) or 0.0

    @property
    def main_name(self) -> str:
        return "macro F1" if self.r2 is None else "R²"


class ClassResult(NamedTuple):
    """How the test rows of one class, or one family of attacks, were judged."""

    name: Hashable
    rows: int
    right: int
    """How many of them got their own label."""
    recall: Estimate
    flagged: int | None
    """How many were called an attack, of any kind."""
    unseen: bool
    """Whether the detector was trained without this class."""
    information_kept: float | None
    """The share of the entropy of this class against the rest that the features explain, in the training rows."""


class Trial(NamedTuple):
    """A method at one k; or "all" features; or the mean of the "random" sets of one size."""

    method: str
    k: int | float | str | None
    size: float
    """The mean number of features over the folds."""
    scores: Scores
    features: tuple[Hashable, ...] = ()
    """Picked from all the training rows."""
    classes: tuple[ClassResult, ...] = ()
    random_scores: tuple[float, ...] = ()
    """The main score of each random set of this size."""

    @property
    def title(self) -> str:
        return f"{self.method} with {self.size:.{0 if self.size % 1 == 0 else 1}f}"

    @property
    def has_every_feature(self) -> bool:
        return self.method.removesuffix(NO_PORTS) == ALL

    @property
    def is_selection(self) -> bool:
        return not self.has_every_feature and self.method != RANDOM

    @property
    def random_sets_beaten(self) -> int | None:
        if not self.is_selection or not self.random_scores:
            return None
        return sum(self.scores.main > score for score in self.random_scores)

    def to_row(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "k": self.k,
            "size": self.size,
            **self.scores._asdict(),
            "random_sets_beaten": self.random_sets_beaten,
            "features": list(self.features),
        }

    def class_rows(self) -> list[dict[str, Any]]:
        return [
            each._asdict() | dict(zip(("recall", "recall_low", "recall_high"), each.recall, strict=True))
            for each in self.classes
        ]


@dataclass(frozen=True)
class Comparison:
    """The figures of a validation."""

    design: str
    rows: int
    tested_rows: int
    benign: Hashable
    false_alarms: float
    verdict: tuple[str, ...]
    untested: tuple[Hashable, ...]
    recommended: Trial = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)
    set_aside: tuple[SetAside, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    def trial(self, method: str, k: int | float | str | None = None) -> Trial:
        """Find the trial of a method at one k."""
        return {(each.method, each.k): each for each in self.trials}[method, k]

    def remarks(self) -> list[str]:
        """List the columns that were set aside, and the notes."""
        return remarks_on(self.set_aside, self.notes)

    def to_dict(self) -> dict[str, Any]:
        """Give every figure as plain values that JSON can hold."""
        return {each.name: getattr(self, each.name) for each in fields(Comparison)} | {
            "verdict": list(self.verdict),
            "untested": list(self.untested),
            "recommended": self.recommended.to_row(),
            "trials": [
                each.to_row() | {"random_scores": list(each.random_scores), "classes": each.class_rows()}
                for each in self.trials
            ],
            "set_aside": [column._asdict() for column in self.set_aside],
            "notes": list(self.notes),
        }
