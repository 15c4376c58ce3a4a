"""The rows that an attack made."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from ironsieve.report.view import Grid, Result, Sentence, View
from ironsieve.selection.result import Pick, Selection


class Mistakes(NamedTuple):
    """What a detector gets wrong, as shares of the honest test rows. The two rates need a benign class."""

    error: float
    """The rows that get a wrong label or, for a numeric label, the share of its variance that is unexplained."""
    missed_attacks: float | None = None
    false_alarms: float | None = None

    @property
    def loss(self) -> float:
        """The one figure that an attacker raises: the sum of the two rates, or else the error."""
        return self.error if self.missed_attacks is None else self.missed_attacks + (self.false_alarms or 0)

    @property
    def rates(self) -> dict[str, float]:
        """The parts of the loss, by name."""
        if self.missed_attacks is None:
            return {"error": self.error}
        return dict(zip(self._rate_names(), (self.missed_attacks, self.false_alarms or 0), strict=True))

    def _rate_names(self) -> tuple[str, str]:
        return "missed attacks", "false alarms"

    def changing_to(self, other: "Mistakes") -> str:
        """Say in words how these mistakes became the other's."""
        if self.missed_attacks is None:
            return f"the error goes from {self.error:.1%} to {other.error:.1%}"
        missed, false = (f"from {self.rates[name]:.1%} to {other.rates[name]:.1%}" for name in self.rates)
        return f"{self._rate_names()[0]} go {missed}, and {self._rate_names()[1]} {false}"


class PlainMistakes(Mistakes):
    """The same, in words for data that is not traffic."""

    def _rate_names(self) -> tuple[str, str]:
        return "false negatives", "false positives"


@dataclass(frozen=True, eq=False)
class Poison(Result):
    """Rows to append, and what the ordinary selection does once they are appended. `attack` returns it.

    Attributes:
        X, y: The rows, in the input's container, columns and types.
        source: If the input came from `read`, the same rows with every column of the file, as a `pyarrow.Table`.
        groups: If the rows have sources, a new one for each added row.
        removed: The positions of input rows to take out, under a certificate's threats "remove" and "change".
        kind, target, rows: The attack, the column that it aimed at, and its size.
        before, after: The selections without and with the poison.
        succeeded: For `evict` and `promote`, whether the target left or entered. For `harm`, whether the detector
            got worse. Otherwise, whether any pick left.
        mistakes_before, mistakes_after: For `harm`, the `error`, `missed_attacks` and `false_alarms` of boosted
            trees on each selection, trained and tested on honest rows.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> poison = iv.attack(X, y, kind="flip", rows=5)
    >>> poison.X.shape, len(poison.y)
    ((5, 13), 5)
    """

    X: Any = field(repr=False)
    y: Any = field(repr=False)
    file_rows: Any = field(repr=False)
    """`source` itself or, since that is slow to make for a sparse file, a `Table` that has it."""
    groups: Any = field(repr=False)
    removed: Any = field(repr=False)
    kind: str
    target: Hashable
    rows: int
    before: Selection = field(repr=False)
    after: Selection = field(repr=False)
    succeeded: bool
    mistakes_before: Mistakes | None = None
    mistakes_after: Mistakes | None = None

    @property
    def source(self) -> Any:
        """The rows with every column of the file, if the input came from `read`."""
        return getattr(self.file_rows, "source", self.file_rows)

    @property
    def evicted(self) -> list[Hashable]:
        """The names of the picks that the poison pushed out."""
        return _only_in(self.before, self.after)

    @property
    def promoted(self) -> list[Hashable]:
        """The names of the columns that took their places."""
        return _only_in(self.after, self.before)

    def _view(self) -> View:
        evicted, promoted = self.evicted, self.promoted
        rows = [
            (rank, f"{old}{' (out)' * (old in evicted)}", f"{new}{' (in)' * (new in promoted)}")
            for rank, (old, new) in enumerate(
                zip_longest(self.before.names, self.after.names, fillvalue="-"), 1
            )
        ]
        aim = self.kind if self.target is None else f"{self.kind} {self.target}"
        outcome = (
            f"{aim}, against {self.before.method}: {'succeeded' if self.succeeded else 'failed'} with "
            f"{self.rows:,} added rows ({self.rows / self.before.rows:.2%}). "
            f"{len(evicted)} of {len(self.before)} picks were evicted."
        )
        if self.mistakes_before and self.mistakes_after:
            outcome += f" On honest rows, {self.mistakes_before.changing_to(self.mistakes_after)}."
        return [
            self.before._summary(),
            Sentence(outcome, wraps=True),
            Grid(("#", "clean", "poisoned"), rows, left=(1, 2)),
        ]

    def remarks(self) -> list[str]:
        is_fickle = self.before.method == "residual" and self.kind == "scramble"
        note = 'Even honest rows change the later picks of residual. kind="harm" (--kind harm) shows what matters.'
        return self.before.remarks() + [note] * is_fickle

    def to_dict(self) -> dict[str, Any]:
        names = ("kind", "target", "rows", "succeeded", "evicted", "promoted")
        return {name: getattr(self, name) for name in names} | {
            "removed": self.removed.tolist(),
            "mistakes_before": self.mistakes_before and self.mistakes_before._asdict(),
            "mistakes_after": self.mistakes_after and self.mistakes_after._asdict(),
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
        }


def _only_in(one: Selection, other: Selection) -> list[Hashable]:
    def place(pick: Pick) -> int:
        # Positions in X shift if poison changes which columns of a file are set aside.
        return pick.index if pick.file_column is None else pick.file_column

    shared = set(map(place, other.features))
    return [pick.name for pick in one.features if place(pick) not in shared]
