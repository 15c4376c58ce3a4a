"""The rows that an attack made."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from ironsieve.results.selection import Pick, Selection
from ironsieve.results.view import Grid, Result, Sentence, View


@dataclass(frozen=True, eq=False)
class Poison(Result):
    """What `attack` returns: rows to append, and what the ordinary selection does once they are appended.

    Attributes:
        X, y: The rows, in the input's container, columns and types.
        source: If the input came from `read`, the same rows with every column of the file, as a `pyarrow.Table`.
        groups: If the rows have sources, a new one for each added row.
        removed: The positions of input rows to take out, under a certificate's threats "remove" and "change".
        kind, target, rows: The attack, the column that it aimed at, and its size.
        before, after: The selections without and with the poison.
        succeeded: For `evict` and `promote`, whether the target left or entered. Otherwise, whether any pick left.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> poison = iv.attack(X, y, kind="flip", rows=5)
    >>> poison.X.shape, len(poison.y)
    ((5, 13), 5)
    """

    X: Any = field(repr=False)
    y: Any = field(repr=False)
    source: Any = field(repr=False)
    groups: Any = field(repr=False)
    removed: Any = field(repr=False)
    kind: str
    target: Hashable
    rows: int
    before: Selection = field(repr=False)
    after: Selection = field(repr=False)
    succeeded: bool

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
            f"{aim}: {'succeeded' if self.succeeded else 'failed'} with {self.rows:,} added rows "
            f"({self.rows / self.before.rows:.2%}). {len(evicted)} of {len(self.before)} picks were evicted."
        )
        return [
            self.before._summary(),
            Sentence(outcome),
            Grid(("#", "clean", "poisoned"), rows, left=(1, 2)),
        ]

    def remarks(self) -> list[str]:
        return self.before.remarks()

    def to_dict(self) -> dict[str, Any]:
        names = ("kind", "target", "rows", "succeeded", "evicted", "promoted")
        return {name: getattr(self, name) for name in names} | {
            "removed": self.removed.tolist(),
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
        }


def _only_in(one: Selection, other: Selection) -> list[Hashable]:
    def place(pick: Pick) -> int:
        # Positions in X shift if poison changes which columns of a file are set aside.
        return pick.index if pick.file_column is None else pick.file_column

    shared = set(map(place, other.features))
    return [pick.name for pick in one.features if place(pick) not in shared]
