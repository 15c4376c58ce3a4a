"""Compare the detector on some columns with that on all of them, and with what the saved selection remembers."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.errors import InputError, check_number
from ironsieve.heldout.forgeable import Attacker
from ironsieve.heldout.judge import FEW_ROWS, MOST_CLASSES, Judge, LabelScale, Losses, Part
from ironsieve.lazy import memoised
from ironsieve.production.bounds import (
    CLASS_TOLERANCE,
    TOLERANCE,
    hostile_rows,
    is_above,
    shortfall,
)
from ironsieve.production.findings import Shortfall
from ironsieve.production.scored import in_score
from ironsieve.selection.basis import Memory, Remembered
from ironsieve.selection.memory import compared_columns
from ironsieve.table.data import Data
from ironsieve.table.floats import numeric_label
from ironsieve.table.problem import Problem

_MOST_NEW_CLASSES = 16
_COPIES = 3
"""With fewer near-copies of each row than this, a detector does not learn a family by heart."""
_BLIND = 0.75
"""A detector that overlooks more of a class than this does not see it."""
_MOST_HARDER = 0.25
"""The most by which a remembered share of errors may rise, beside the tolerance."""
_OUTVOTED = 3
"""All columns see a row that they get wrong, if they believe its label so many times more than the picks do."""
_IN_TRAFFIC = {"missed positives": "missed attacks", "false positives": "false alarms"}


class Shortfalls(NamedTuple):
    """How a detector on one set does beside that on another."""

    overall: tuple[Shortfall, ...]
    """Errors first, then any missed attacks and false alarms, and last any score that was asked for."""
    classes: tuple[Shortfall, ...]

    @property
    def failures(self) -> list[Shortfall]:
        return [each for each in (*self.overall, *self.classes) if not each.passed]

    @property
    def excess(self) -> float:
        """How far it is from passing, in all."""
        return sum(each.excess for each in self.failures)


class Doubt(NamedTuple):
    """Why the rows cannot show that the picks are enough, and the rows that it rests on."""

    reason: str
    rows: np.ndarray = np.empty(0, int)


class Gate:
    """Judges sets of a problem's columns. What is no argument here comes from the schema, and never from the rows.

    Args:
        problem: Rows in memory.
        hostile: How many of them, or what share, may be poison.
        tolerance, class_tolerance: The shortfall that passes: overall, and within one class.
        families: Each row's kind of attack. By default its class.
        has_own_families: Whether the user gave those, so that the memory cannot be expected to know them.
        saved: The picks that the memory is about.
        also: Columns that a set may hold even if they are no candidates.
        compared: In a wide table, the candidates that stand for all.
        memory: How the rows were told when the picks were made.
        attacker: Who disguises the attacks.
    """

    def __init__(
        self,
        problem: Problem,
        hostile: int | float = 0,
        tolerance: float = TOLERANCE,
        class_tolerance: float = CLASS_TOLERANCE,
        *,
        families: Factor | None = None,
        has_own_families: bool = False,
        saved: Collection[int] = (),
        also: Collection[int] = (),
        compared: list[int] | None = None,
        memory: Memory | None = None,
        attacker: Attacker | None = None,
    ) -> None:
        check_number("tolerance", tolerance, 0, 1)
        check_number("class_tolerance", class_tolerance, 0, 1)
        data, preparation = problem.data, problem.preparation
        assert data.schema and data.schema.label
        self.problem, self.memory, self.label = problem, memory, data.schema.label
        self.hostile = hostile_rows(hostile, data.rows)
        self.tolerance, self.class_tolerance = tolerance, class_tolerance
        self._has_own_families, self._saved = has_own_families, set(saved)
        self._titles = _IN_TRAFFIC if data.schema.is_traffic else {}
        scale = None
        if data.regression:
            remembered = memory and memory.scale
            scale = (
                LabelScale(*remembered) if remembered else LabelScale.of(numeric_label(data), self.hostile)
            )
        among = (
            compared_columns(problem.entropies.relevance, [*{*saved, *also}]).tolist()
            if compared is None
            else compared
        )
        self.judge = Judge(
            data if data.regression or self.label.closed else _with_few_new_classes(data, self.label.classes),
            sorted({*(column for column in among if problem.eligible[column]), *saved, *also}),
            problem.workers,
            families or data.raw_label,
            scale,
            preparation.categorical,
            preparation.seed,
            attacker,
            memory.coarse if memory else None,
        )

    def shortfalls(self, columns: Iterable[int], beside: Iterable[int] | None = None) -> Shortfalls:
        """Judge a set beside another, by default all columns."""
        return self._shortfalls(
            frozenset(columns), frozenset(self.judge.columns if beside is None else beside)
        )

    @memoised
    def _shortfalls(self, *sets: frozenset[int]) -> Shortfalls:
        overall, classes = self.compare(*map(self.judge.losses, sets))
        scoring = self.problem.preparation.scoring
        scored = scoring and in_score(self.judge, scoring, sets, self.hostile, self.tolerance)
        return Shortfalls((*overall, scored) if scored else overall, classes)

    def compare(self, own: Losses, others: Losses) -> Shortfalls:
        """Bound one detector's shortfall beside another's, in each part of the rows."""

        def line(part: Part, of: Hashable, tolerance: float) -> Shortfall:
            is_all = part is self.judge.overall[0]
            return shortfall(of, part.among(own), part.among(others), self.hostile, tolerance, not is_all)

        def of_family(part: Part) -> Shortfall:
            found = line(part, part.of, self.class_tolerance)
            if not found.passed or found.with_all <= 0.5:
                return found
            # A rare class is seldom the likeliest for any detector, which hides how differently they see it.
            seen = line(part._replace(loss="overlooked"), part.of, self.class_tolerance)
            return found if seen.passed else seen

        overall = (line(part, self._title(part), self.tolerance) for part in self.judge.overall)
        return Shortfalls(tuple(overall), tuple(map(of_family, self.judge.families)))

    def _title(self, part: Part) -> str:
        return self._titles.get(str(part.of), str(part.of))

    def doubts(self, picks: Collection[int]) -> list[Doubt]:
        """Find what keeps a small shortfall from showing that the picks are enough."""
        judge, memory, found = self.judge, self.memory, list(self._doubts_of_label())
        own, every, lines = judge.losses(picks), judge.losses(judge.columns), self.shortfalls(picks)
        overall: tuple[Remembered | None, ...] = memory.overall if memory else ()
        remembered = {each.of: each for each in memory.classes} if memory else {}
        # A new kind of attack should be no harder to tell than attacks were.
        usual = None if self._has_own_families or not overall else overall[len(overall) // 2]
        stranger = usual and usual._replace(share=0)
        for part, line, then in (
            *zip(
                judge.families,
                lines.classes,
                (remembered.get(each.of, stranger) for each in judge.families),
                strict=True,
            ),
            *zip(judge.overall, lines.overall, (*overall, None, None, None), strict=False),
        ):
            if reason := self._doubt_of(part, line, then, own, every):
                missed = part.rows[(part.among(own) > 0.5) & (part.among(every) > 0.5)]
                if 2 * judge.contradicted[missed].sum() > len(missed):
                    reason = f"equal rows have labels that contradict each other, and {reason}"
                found.append(Doubt(reason, missed))
        return sorted(found, key=lambda each: -len(each.rows)) + self._teachable(picks)

    def _teachable(self, picks: Collection[int]) -> list[Doubt]:
        """Find the families that the picks were never seen to tell, and that near-copies could have taught by heart.

        Nothing in the rows sets that apart from traffic that really comes in tight clusters.
        """
        if not self.memory or self._has_own_families or set(picks) != self._saved:
            return []
        most = self.hostile * (1 + 1 / _COPIES) * (self.hostile > _COPIES * FEW_ROWS)
        told = {each.of for each in self.memory.classes if each.with_picks <= each.with_all + _MOST_HARDER}
        return [
            Doubt(
                f"the picks were never seen to tell {part.of}, and {self.hostile:,} hostile rows could teach a "
                f"detector its {len(part.rows):,} rows by heart",
                part.rows,
            )
            for part, line in zip(self.judge.families, self.shortfalls(picks).classes, strict=True)
            # The copies may be among the family's rows, or have any other label that counts as an attack.
            if line.passed and part.of not in told and FEW_ROWS < line.rows <= most
        ]

    def _doubt_of(
        self, part: Part, line: Shortfall, then: Remembered | None, own: Losses, every: Losses
    ) -> str | None:
        wrong, with_all = part.among(own), part.among(every)
        if not len(wrong):
            return None
        now = f"the picks give {wrong.mean():.1%} {line.title} and all columns {with_all.mean():.1%}"
        # Where the picks fail, the question is only whether all columns have got worse too.
        compared = wrong if line.passed else with_all
        if then and self._is_harder(compared, then, line.tolerance, self.hostile):
            is_plain = self._is_harder(compared, then, line.tolerance, 0)
            thinned = "" if is_plain else ", and hostile rows could make that look smaller than it is"
            return f"{now}{thinned}; {then.with_all:.1%} was usual when the picks were made"
        if is_above(every.overlooked[part.rows], _BLIND, len(wrong)) and not self.judge.scale:
            return now
        if self.hostile and not self.judge.scale:
            # Planted rows can outvote a family, but all columns still set it apart from the rows that it resembles.
            is_seen = wrong & (every.belief[part.rows] > _OUTVOTED * own.belief[part.rows])
            if (is_seen & with_all).sum() >= FEW_ROWS and is_above(
                is_seen, line.tolerance, len(wrong) - self.hostile
            ):
                return f"{now}, perhaps only because rows of another label outvote those"
        return None

    def _is_harder(self, losses: np.ndarray, then: Remembered, tolerance: float, hostile: int) -> bool:
        """Weeks differ, so losses may double, and grow further if there are fewer rows to learn from."""
        assert self.memory
        rows = len(self.judge.tested)
        rate = (then.with_all * then.rows + 1) / (then.rows + 2)
        slack = rate * (2 * max(1, self.memory.overall[0].rows / rows) ** 0.5 - 1)
        # Rows beyond a part's usual share may have been planted to thin its losses out.
        honest_rows = max(len(losses) - hostile, then.share * rows)
        return is_above(losses, rate + min(slack, _MOST_HARDER) + tolerance, honest_rows)

    def _doubts_of_label(self) -> Iterator[Doubt]:
        judge, memory, rows = self.judge, self.memory, self.judge.tested
        if judge.scale:
            beyond = np.flatnonzero(numeric_label(self.problem.data) != judge.truth)
            if len(beyond) > self.hostile + self.class_tolerance * len(rows):
                yield Doubt(
                    f"{len(beyond):,} labels lie far outside the range that the picks were made for", beyond
                )
            return
        others, planted = len(rows) - np.bincount(judge.truth[rows]).max(), float(self.hostile)
        if memory:  # Where the other classes are always rare, their usual number is no sign of poison.
            largest = max(each.share for each in memory.overall[1:] or memory.classes)
            planted = min(planted, (1 - largest) * len(rows) / 2)
        if others < FEW_ROWS + planted:
            yield Doubt(f"all but {others:,} of the tested rows are of one class")

    def suspects(self, doubts: list[Doubt]) -> np.ndarray:
        """Find the rows that doubts rest on, those that pass for them under another label, and contradicted rows."""
        judge, tested = self.judge, self.judge.tested
        is_suspect = judge.contradicted & (not judge.is_coarse)
        missed = np.concatenate([np.empty(0, int), *(each.rows for each in doubts)])
        is_suspect[missed] = True
        if len(missed) and not judge.scale:
            hidden = np.bincount(judge.truth[missed]).argmax()
            odds, is_hidden = judge.values(judge.columns, tested)[:, hidden], judge.truth[tested] == hidden
            # Rows that hide a class from a detector stand among its rows, where it raises their odds of that class.
            bar = max(
                np.median(odds[is_hidden & np.isin(tested, missed)]) / 2, min(0.2, 4 * is_hidden.mean())
            )
            is_suspect[tested[~is_hidden & (odds > bar)]] = True
        return np.flatnonzero(is_suspect)


def _with_few_new_classes(data: Data, saved: tuple[Hashable, ...] | None) -> Data:
    """Let the detectors take the small new classes for one, since each class costs time."""
    if saved is None or len(saved) > MOST_CLASSES:
        raise InputError(f"There are more classes than the {MOST_CLASSES} that a detector is judged on.")
    partition, values, _ = data.raw_label
    classes, sizes, known = values.tolist(), partition.sizes(), set(saved)
    new = [code for code in (-sizes).argsort(kind="stable").tolist() if classes[code] not in known]
    pooled = [code for rank, code in enumerate(new) if rank >= _MOST_NEW_CLASSES or sizes[code] < FEW_ROWS]
    for code in pooled:
        classes[code] = classes[pooled[0]]
    return replace(data, raw_label=from_dictionary(partition.codes, classes)) if len(pooled) > 1 else data
