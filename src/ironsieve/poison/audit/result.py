"""What an audit found."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ironsieve.evasion.result import Evasion
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.certificates.result import Certificate
from ironsieve.report.estimate import Estimate
from ironsieve.report.view import GAP, Grid, Result, Sentence, View, percent, signed_points
from ironsieve.selection.result import Selection

NO_ATTACK = "none"
NO_DEFENCE = "none"


class Remedy(NamedTuple):
    """What a defence is called in a report, and how to take it up."""

    title: str
    advice: str


DEFENCES = {
    "robust": Remedy(
        "Distrust odd rows", "select with --robust, which leaves out rows that look like poison"
    ),
    "update": Remedy(
        "Guarded update",
        "save picks from rows that you trust, and retrain with `ironsieve update --hostile` instead of selecting again",
    ),
}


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
    """For a numeric label, R²."""
    harm: Estimate
    """The rise in missed attacks plus false alarms or, without a benign class, in the error."""
    missed_attacks: Estimate | None
    false_alarms: Estimate | None
    mistakes: Mistakes
    """The detector's mean mistakes."""


MEASURES = Outcome._fields[4:-1]


class Worst(NamedTuple):
    """The method, attack and ratio with the most harm, out of so many `cases`.

    It is chosen on a split of its own and measured on the others, so that the choice does not inflate its figures.
    """

    method: str
    attack: str
    ratio: float
    cases: int
    before: Mistakes
    after: Mistakes
    harm: Estimate
    beyond_controls: Estimate | None
    """The lead over the worst control on the same splits. None if the worst case is itself a control."""
    clear_from: float | None
    """The least ratio down to which this attack's harm is clear."""


class Defended(NamedTuple):
    """One defence, or "none", on clean rows and under a harm attack that knows of it."""

    name: str
    method: str
    ratio: float
    picks: float
    """The mean number under attack."""
    before: Mistakes
    after: Mistakes
    harm: Estimate
    saving: Estimate
    """How much less the attacked detector gets wrong than with no defence."""

    @property
    def title(self) -> str:
        return "No defence" if self.name == NO_DEFENCE else DEFENCES[self.name].title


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
class Figures(Result):
    """The figures of an audit."""

    attacks: tuple[str, ...]
    controls: tuple[str, ...]
    ratios: tuple[float, ...]
    repeats: int
    bootstraps: int
    bin_counts: tuple[int, ...]
    threat: str
    design: str
    """Which rows were tested."""
    verdict: tuple[str, ...]
    worst: Worst = field(repr=False)
    change: Estimate = field(repr=False)
    """How much further than honest copies the worst attack moves the picks, in Kuncheva's index."""
    defences: tuple[Defended, ...] = field(repr=False)
    selections: tuple[Selection, ...] = field(repr=False)
    """Each method's, from all the clean rows."""
    outcomes: tuple[Outcome, ...] = field(repr=False)
    features: tuple[FeatureRecord, ...] = field(repr=False)
    transfer: tuple[Transfer, ...] = field(repr=False)
    certificate: Certificate | None = field(repr=False)
    """For the first method, against added rows."""
    evasion: Evasion | None = field(repr=False, compare=False)
    """How well disguised attacks get past a detector on the first method's picks."""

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
                for suffix, value in zip(
                    ("", "_low", "_high"), getattr(outcome, name) or (None,) * 3, strict=True
                )
            }
            for outcome in self.outcomes
        ]

    @property
    def measure(self) -> str:
        """What the harm is a rise in."""
        return " plus ".join(self.worst.before.rates)

    def defence_grid(self) -> Grid:
        """Set each defence beside no defence."""
        names = self.worst.before.rates
        rows = [
            (
                f"{each.title}{f' ({each.name})' * (each.name != NO_DEFENCE)}",
                each.method,
                f"{each.picks:.1f}",
                *(f"{each.before.rates[name]:.1%} to {each.after.rates[name]:.1%}" for name in names),
                f"{signed_points(each.harm.mean)} ({signed_points(each.harm.low)} to {signed_points(each.harm.high)})",
            )
            for each in self.defences
        ]
        header = (
            "defence",
            "method",
            "picks",
            *names,
            "harm (95% interval)",
        )
        return Grid(header, rows, left=(0, 1))

    def _view(self) -> View:
        def cell(outcome: Outcome) -> str:
            return f"{signed_points(outcome.harm.mean)} ({outcome.similarity_kuncheva.mean:5.2f})"

        rows = [
            (
                method,
                attack + " (control)" * (attack in self.controls),
                *(cell(self.outcome(method, attack, ratio)) for ratio in self.ratios),
            )
            for method in self.methods
            for attack in (*self.attacks, *self.controls)
        ]
        view: View = [
            *(Sentence(sentence, wraps=True) for sentence in self.verdict),
            GAP,
            Sentence(f"Harm by added rows: the rise in {self.measure}, in points."),
            Sentence(
                "In brackets, the similarity to the clean selection (Kuncheva: 1 is unchanged, 0 is chance)."
            ),
            Grid(("method", "attack", *map(percent, self.ratios)), rows, left=(0, 1)),
        ]
        if self.defences:
            title = f"Defences, from clean rows to {percent(self.defences[0].ratio)} added by an informed attacker:"
            view += [GAP, Sentence(title), self.defence_grid()]
        return view + ([GAP, Sentence(self.evasion.answer, wraps=True)] if self.evasion else [])

    def remarks(self) -> list[str]:
        return self.selections[0].remarks()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "selections": [selection.to_dict() for selection in self.selections],
            "outcomes": self.outcome_rows(),
            "worst": _plain(self.worst),
            "change": _plain(self.change),
            "defences": list(map(_plain, self.defences)),
            "features": [record._asdict() for record in self.features],
            "transfer": [cell._asdict() for cell in self.transfer],
            "certificate": self.certificate and self.certificate.to_dict(),
            "evasion": self.evasion and self.evasion.to_dict(),
        }


def _plain(value: Any) -> Any:
    """Turn named tuples, and those within them, into dictionaries."""
    if not hasattr(value, "_asdict"):
        return value
    return {name: _plain(each) for name, each in value._asdict().items()}
