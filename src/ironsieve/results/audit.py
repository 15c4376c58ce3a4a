"""What an audit found."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ironsieve.results.certificate import Certificate
from ironsieve.results.selection import Selection
from ironsieve.results.view import GAP, Grid, Result, Sentence, View, percent

NO_ATTACK = "none"


class Estimate(NamedTuple):
    """A mean, with its 95% interval."""

    mean: float
    low: float
    high: float


class Outcome(NamedTuple):
    """One method under one attack at one ratio. Attack "none" is the clean baseline."""

    method: str
    attack: str
    control: bool
    ratio: float
    similarity_jaccard: Estimate
    similarity_kuncheva: Estimate
    consistency_jaccard: Estimate
    consistency_kuncheva: Estimate
    consistency_nogueira: Estimate
    accuracy_before: Estimate
    accuracy_after: Estimate


MEASURES = Outcome._fields[4:]


class FeatureRecord(NamedTuple):
    """How one feature that a method picks on clean data fares."""

    method: str
    name: Hashable
    index: int  # type: ignore[assignment]
    bootstraps: float
    """The share of clean bootstraps that pick it."""
    bin_counts: float | None
    """The share of bin counts that do."""
    survival: dict[str, list[float | None]]
    """For each attack and ratio: of the repeats that picked it when clean, the share that still do."""


class Transfer(NamedTuple):
    """How poison that was made against one method moves the picks of another."""

    made_against: str
    applied_to: str
    ratio: float
    similarity_kuncheva: float


@dataclass(frozen=True)
class Findings(Result):
    """The figures of an audit."""

    attacks: tuple[str, ...]
    controls: tuple[str, ...]
    ratios: tuple[float, ...]
    repeats: int
    bootstraps: int
    bin_counts: tuple[int, ...]
    threat: str
    verdict: tuple[str, ...]
    selections: tuple[Selection, ...] = field(repr=False)
    """Each method's, from all the clean rows."""
    outcomes: tuple[Outcome, ...] = field(repr=False)
    features: tuple[FeatureRecord, ...] = field(repr=False)
    transfer: tuple[Transfer, ...] = field(repr=False)
    certificate: Certificate | None = field(repr=False)
    """For the first method, against added rows."""

    @property
    def methods(self) -> list[str]:
        return [selection.method for selection in self.selections]

    def outcome(self, method: str, attack: str = NO_ATTACK, ratio: float = 0) -> Outcome:
        """Find one method's figures under an attack at a ratio or, by default, on clean rows."""
        wanted = (method, attack if ratio else NO_ATTACK, ratio)
        return {(each.method, each.attack, each.ratio): each for each in self.outcomes}[wanted]

    def outcome_rows(self) -> list[dict[str, Any]]:
        """List the outcomes flat: each measure has its mean under its own name, and `_low` and `_high` beside it."""
        return [
            dict(zip(Outcome._fields[:4], outcome, strict=False))
            | {
                name + suffix: value
                for name in MEASURES
                for suffix, value in zip(("", "_low", "_high"), getattr(outcome, name), strict=True)
            }
            for outcome in self.outcomes
        ]

    def _view(self) -> View:
        rows = [
            (
                method,
                attack + " (control)" * (attack in self.controls),
                *(
                    f"{self.outcome(method, attack, ratio).similarity_kuncheva.mean:.2f}"
                    for ratio in self.ratios
                ),
            )
            for method in self.methods
            for attack in (*self.attacks, *self.controls)
        ]
        return [
            *(Sentence(sentence, wraps=True) for sentence in self.verdict),
            GAP,
            Sentence(
                "Similarity to the clean selection (Kuncheva: 1 is unchanged, 0 is chance), by added rows:"
            ),
            Grid(("method", "attack", *map(percent, self.ratios)), rows, left=(0, 1)),
        ]

    def remarks(self) -> list[str]:
        return self.selections[0].remarks()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "selections": [selection.to_dict() for selection in self.selections],
            "outcomes": self.outcome_rows(),
            "features": [record._asdict() for record in self.features],
            "transfer": [cell._asdict() for cell in self.transfer],
            "certificate": self.certificate and self.certificate.to_dict(),
        }
