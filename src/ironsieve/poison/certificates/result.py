"""The result of `certify`."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ironsieve.errors import InputError
from ironsieve.poison.attacks.result import Poison
from ironsieve.report.view import Grid, Result, Sentence, View, decimals
from ironsieve.selection.result import Selection

Status = Literal["safe", "broken", "undecided"]


class Bracket(NamedTuple):
    """Two sizes of poison, between which lies the smallest that evicts a pick."""

    safe_up_to: int | None
    """No poison of this size or less evicts it. None where there is no proof."""
    evicted_by: int | None
    """The size of a poison that did. None where no attack won."""

    def status(self, budget: int) -> Status:
        if self.safe_up_to is not None and budget <= self.safe_up_to:
            return "safe"
        return "broken" if self.evicted_by is not None and self.evicted_by <= budget else "undecided"


@dataclass(frozen=True)
class Certificate(Result):
    """How many hostile rows each pick provably withstands, and how many did evict it. Printing it shows a table.

    Attributes:
        selection: The selection that it concerns. `names` and `indices` list its picks.
        threat: "add", "remove" or "change".
        unit: What sizes count: "rows" or "sources".
        brackets: A `Bracket` for each pick. `safe_up_to` and `evicted_by` list their two ends.
        assumes: Which call of `select` it covers, and then what the attacker is taken to be able to do.
        notes: Why there is no proof, or what kept the radii from being larger.
        budget: The size that `status` judges by default.
        witnesses: The poison behind each `evicted_by`, by the column's position in X.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_breast_cancer
    >>> proof = iv.certify(*load_breast_cancer(return_X_y=True), method="mim", k=6, witnesses=False)
    >>> proof.status(budget=1)[0]
    'safe'
    """

    selection: Selection = field(repr=False)
    threat: str
    unit: str
    brackets: tuple[Bracket, ...]
    assumes: tuple[str, ...] = field(repr=False)
    notes: tuple[str, ...]
    budget: int | None
    witnesses: Mapping[int, Poison] = field(repr=False, compare=False)

    @property
    def indices(self) -> list[int]:
        return self.selection.indices

    @property
    def names(self) -> list[Hashable]:
        return self.selection.names

    @property
    def safe_up_to(self) -> list[int | None]:
        return [bracket.safe_up_to for bracket in self.brackets]

    @property
    def evicted_by(self) -> list[int | None]:
        return [bracket.evicted_by for bracket in self.brackets]

    @property
    def whole_set(self) -> Bracket:
        """The bracket of all picks together: up to what size every pick stays, and what size evicted one."""
        safe, evicted = (
            [size for size in sizes if size is not None] for sizes in (self.safe_up_to, self.evicted_by)
        )
        return Bracket(min(safe, default=None), min(evicted, default=None))

    def status(self, budget: int | None = None) -> list[Status]:
        """Judge each pick as safe, broken or undecided against so many hostile rows or sources.

        By default that is the budget that `certify` was given.
        """
        budget = self.budget if budget is None else budget
        if budget is None:
            raise InputError("Give a budget.")
        return [bracket.status(budget) for bracket in self.brackets]

    def witness(self, index: int) -> Poison:
        """Give the poison that evicted the column at this position in X."""
        if index not in self.witnesses:
            raise InputError(
                f"There is no witness for column {index!r}; there is for {sorted(self.witnesses)}."
            )
        return self.witnesses[index]

    def save(self, path: str | os.PathLike) -> None:
        """Write the selection with this certificate to a JSON file, which `iv.load` opens."""
        self.selection.certified(self).save(path)

    def _view(self) -> View:
        def size(count: int | None, absent: str) -> str:
            return absent if count is None else f"{count:,} {self.unit[: -1 if count == 1 else None]}"

        def cells(bracket: Bracket) -> tuple[str, ...]:
            judged = () if self.budget is None else (bracket.status(self.budget),)
            return size(bracket.safe_up_to, "no proof"), size(bracket.evicted_by, "-"), *judged

        rows: list[tuple[object, ...]] = [
            (rank, pick.name, decimals(pick.relevance), *cells(bracket))
            for rank, (pick, bracket) in enumerate(
                zip(self.selection.features, self.brackets, strict=True), 1
            )
        ]
        header = ("#", "feature", "MI (bits)", "safe up to", "evicted by", f"against {size(self.budget, '')}")
        return [
            self.selection._summary(),
            Sentence(self.assumes[0], wraps=True),
            Grid(
                header[: 5 + (self.budget is not None)],
                [*rows, ("", "the whole set", "", *cells(self.whole_set))],
            ),
            Sentence(f"Threat: {self.threat}. {' '.join(self.assumes[1:])}", wraps=True),
        ]

    def remarks(self) -> list[str]:
        return [*self.selection.remarks(), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        result = self.selection.to_dict()
        for feature, bracket in zip(result["features"], self.brackets, strict=True):
            feature |= bracket._asdict() | (
                {} if self.budget is None else {"status": bracket.status(self.budget)}
            )
        own = {"threat": self.threat, "unit": self.unit, "assumes": list(self.assumes), "budget": self.budget}
        return (
            result | own | {"whole_set": self.whole_set._asdict(), "notes": [*result["notes"], *self.notes]}
        )
