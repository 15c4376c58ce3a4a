"""What `evade` returns."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from ironsieve.lazy import lazy
from ironsieve.report.charts import Bar
from ironsieve.report.page import Reported, render
from ironsieve.report.view import GAP, Grid, Result, Sentence, View, in_words, percent

_NOTICEABLE = 0.02
"""The least change in the share of detected attacks that is worth advice."""


class Detection(NamedTuple):
    """How many attack rows were tried, and the share that each detector catches as more of their cells change."""

    tried: int
    detected: tuple[float, ...]
    detected_if_hardened: tuple[float, ...]


@dataclass(frozen=True)
class Evasion(Result, Reported):
    """How a detector on the picks holds up against an attacker who edits columns. It proves nothing about packets.

    Print it for tables, or call `to_dict` or `to_html`.

    Attributes:
        names: The picks. `growing` lists those that could only grow.
        rewrites: How many cells the attacker sets, or None for every forgeable one.
        counts: The numbers of rewritten cells that were tried: from 0 to `rewrites`, or else 0, 1 and all.
        false_alarms: The share of harmless rows that raise an alarm.
        detected: For each of `counts`, the share of the attacks that a plain detector, or your model, detects.
        detected_if_hardened: The same for a detector that has also learned from disguised rows.
        by_family: A `Detection` for each kind of attack.
        by_pick: A `Detection` for each forgeable pick, before and after that pick alone is rewritten.
        tried: How many of the `attacks` rows were attacked.
        is_exact: Whether no other rewrite of one cell of these rows does better. False with your own model.

    >>> import ironsieve as iv
    >>> X = np.random.default_rng(0).integers(0, 9, (900, 4))
    >>> study = iv.evade(iv.select(X, X[:, 2] > 4, k=1), X, X[:, 2] > 4, rewrites=1)
    >>> study.detected[0], study.detected[1] < 0.05, study.weakest
    (1.0, True, ('x2',))
    """

    names: tuple[Hashable, ...]
    rewrites: int | None
    growing: tuple[Hashable, ...]
    counts: tuple[int, ...]
    false_alarms: float
    detected: tuple[float, ...]
    detected_if_hardened: tuple[float, ...]
    by_family: Mapping[Hashable, Detection] = field(repr=False)
    by_pick: Mapping[Hashable, Detection] = field(repr=False)
    tried: int
    attacks: int
    is_exact: bool
    notes: tuple[str, ...] = field(repr=False)
    _export: Callable[[], tuple[Any, np.ndarray]] | None = field(default=None, repr=False, compare=False)

    @property
    def weakest(self) -> tuple[Hashable, ...]:
        """The forgeable picks, from the one that hides the most attacks when it alone is rewritten."""
        return tuple(sorted(self.by_pick, key=lambda name: self.by_pick[name][1:]))

    @lazy
    def _exported(self) -> tuple[Any, np.ndarray]:
        assert self._export
        return self._export()

    @property
    def rows(self) -> Any:
        """Disguised copies of the attack rows, in the container of X. To harden a detector, add them to its rows.

        A table from `read` gives a `pyarrow.Table` with all the columns of its files.
        """
        return self._exported[0]

    @property
    def labels(self) -> np.ndarray:
        """The label of each of `rows`."""
        return self._exported[1]

    @property
    def answer(self) -> str:
        """Say what was found."""
        found = f"At {percent(self.false_alarms)} false alarms, {self.detected[0]:.1%} of the attacks are detected"
        if not self.by_pick:
            return f"{found}. The attacker can set none of the picks."
        return (
            f"{found}, and {self.detected[-1]:.1%} with {_cells(self.counts[-1])} of each rewritten. A hardened "
            f"detector keeps {self.detected_if_hardened[-1]:.1%}."
        )

    @property
    def advice(self) -> list[str]:
        """Say what to do."""
        sentences = []
        if self.detected_if_hardened[-1] > self.detected[-1] + _NOTICEABLE:
            sentences.append("Train your detector on the disguised rows too, which `evade --output` writes.")
            if (cost := self.detected[0] - self.detected_if_hardened[0]) > _NOTICEABLE:
                sentences.append(f"That misses {100 * cost:.0f} points more of the undisguised attacks.")
        if self.detected[0] > self.detected_if_hardened[-1] + _NOTICEABLE:
            option = f"--rewrites {self.rewrites}" if self.rewrites else "--forgeable"
            sentences.append(f"More picks, or those of `select {option}`, may hold up better.")
        return sentences

    @property
    def scope(self) -> str:
        """Say what was measured, and what was not."""
        which = "any pick" if len(self.by_pick) == len(self.names) else in_words(self.by_pick) or "no pick"
        growing = f" ({in_words(self.growing)} can only grow)" * bool(self.growing)
        detector = "boosted trees" if self.is_exact else "your model"
        search = "for one cell are exact for these rows; those for more " * self.is_exact
        return (
            f"This is a measurement against an attacker who edits columns, and no proof about packets. The attacker "
            f"sees the scores of {detector}, can set {which}{growing}, and tried {self.tried:,} of "
            f"{self.attacks:,} attack rows. The figures {search}come from a search that a better one may beat."
        )

    def grids(self) -> list[Grid]:
        """Lay out the detection by count of cells, by pick and, if there are several, by family."""
        counts, last = list(map(_cells, self.counts)), _cells(self.counts[-1])
        shares = (map("{:.1%}".format, each) for each in (self.detected, self.detected_if_hardened))
        by_pick = [(name, *(f"{each[1]:.1%}" for each in self.by_pick[name][1:])) for name in self.weakest]
        by_family = [
            (name, f"{tried:,}", *map("{:.1%}".format, (*plain, hardened[-1])))
            for name, (tried, plain, hardened) in sorted(
                self.by_family.items(), key=lambda item: -item[1].tried
            )
        ]
        return [
            Grid(("rewritten", "detected", "if hardened"), list(zip(counts, *shares, strict=True)), (0,)),
            *[Grid(("rewritten alone", "detected", "if hardened"), by_pick, (0,))] * bool(by_pick),
            *[Grid(("family", "tried", *counts, f"{last}, if hardened"), by_family, (0,))]
            * (len(by_family) > 1),
        ]

    def chart(self) -> list[Bar]:
        """Give a bar for each detector and each count of cells."""
        return [
            Bar(f"{_cells(count)} rewritten", {"detected": share}, heading * (count == 0))
            for heading, shares in (("As trained", self.detected), ("Hardened", self.detected_if_hardened))
            for count, share in zip(self.counts, shares, strict=True)
        ]

    def _view(self) -> View:
        tables = [part for grid in self.grids() for part in (GAP, grid)]
        closing = (Sentence(text, wraps=True) for text in (" ".join(self.advice), self.scope) if text)
        return [Sentence(self.answer, wraps=True), *tables, GAP, *closing]

    def _page(self) -> str:
        return render("evasion.html", evasion=self)

    def remarks(self) -> list[str]:
        return list(self.notes)

    def to_dict(self) -> dict[str, Any]:
        """Give everything but the rows as plain values, as `--json` prints it."""
        plain = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        for part in ("by_family", "by_pick"):
            plain[part] = [{"name": name, **each._asdict()} for name, each in plain[part].items()]
        return plain | {"weakest": self.weakest, "scope": self.scope}


def _cells(count: int) -> str:
    return f"{count or 'no'} cell{'s' * (count > 1)}"
