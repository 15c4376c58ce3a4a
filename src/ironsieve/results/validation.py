from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ironsieve.results.audit import Estimate
from ironsieve.results.set_aside import SetAside, remarks_on

ALL, RANDOM = "all", "random"


class Scores(NamedTuple):
    """On held-out rows. Those that need a benign class are None without one."""

    accuracy: float
    macro_f1: float
    detection_rate: float | None
    false_alarm_rate: float | None
    detection_at_fixed_rate: float | None
    """With the alarm threshold set to give the allowed share of false alarms."""
    precision: float | None
    """The share of alarms that are attacks."""
    training_seconds: float
    prediction_microseconds: float
    """For each row."""


class ClassResult(NamedTuple):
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
    random_f1: tuple[float, ...] = ()
    """The macro F1 of each random set of this size."""

    @property
    def title(self) -> str:
        return f"{self.method} with {self.size:.{0 if self.size % 1 == 0 else 1}f}"

    @property
    def is_selection(self) -> bool:
        return self.method.partition(" without ")[0] not in (ALL, RANDOM)

    @property
    def random_sets_beaten(self) -> int | None:
        if not self.is_selection or not self.random_f1:
            return None
        return sum(self.scores.macro_f1 > score for score in self.random_f1)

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
    design: str
    """The classifier, and which rows it was tested on."""
    rows: int
    tested_rows: int
    benign: Hashable
    false_alarms: float
    verdict: tuple[str, ...]
    recommended: Trial = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)
    set_aside: tuple[SetAside, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    def trial(self, method: str, k: int | float | str | None = None) -> Trial:
        return {(each.method, each.k): each for each in self.trials}[method, k]

    def remarks(self) -> list[str]:
        return remarks_on(self.set_aside, self.notes)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "verdict": list(self.verdict),
            "recommended": self.recommended.to_row(),
            "trials": [
                each.to_row() | {"random_f1": list(each.random_f1), "classes": each.class_rows()}
                for each in self.trials
            ],
            "set_aside": [column._asdict() for column in self.set_aside],
            "notes": list(self.notes),
        }
