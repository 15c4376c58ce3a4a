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
    score: float = 0
    """The one that `scoring` names, by which the sets are ranked."""
    training_seconds: float = 0
    prediction_microseconds: float = 0
    """For each row."""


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
    """The share by which the detector lowers the log loss on these rows, from that of the class shares alone."""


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
    """The score of each random set of this size."""
    picked: tuple[tuple[Hashable, int], ...] = ()
    """Each column that the method picked, with the number of folds in which it did."""

    @property
    def title(self) -> str:
        return f"{self.method} with {round(self.size, 1) if self.method == RANDOM else len(self.features):g}"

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
        return sum(self.scores.score > score for score in self.random_scores)

    def to_row(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "k": self.k,
            "size": self.size,
            **self.scores._asdict(),
            "random_sets_beaten": self.random_sets_beaten,
            "features": list(self.features),
            "picked": [{"name": name, "folds": folds} for name, folds in self.picked],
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
    scoring: str
    folds: int
    is_traffic: bool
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
