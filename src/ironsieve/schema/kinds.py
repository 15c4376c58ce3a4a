"""Decide what a column holds, by what most of its values are."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.schema.rulings import above, every, some
from ironsieve.schema.schema import NUMBERS, ColumnSchema, Decision, Kind
from ironsieve.schema.summary import ColumnSummary


class Typing(NamedTuple):
    """How a column is read, and what that rests on."""

    column: ColumnSchema
    decisions: tuple[Decision, ...] = ()
    problem: str = ""
    """What to tell the user if the column is used."""
    is_fatal: bool = False

    def check(self, notes: list[str]) -> None:
        """Raise the problem, or add it to the notes."""
        if self.is_fatal:
            raise InputError(self.problem)
        notes += [self.problem] * bool(self.problem)


def find_kind(name: Hashable, summary: ColumnSummary, day_first: bool | None) -> Typing:
    """Decide whether a column holds numbers, dates or names, and how to read what could mean two things."""
    rows, half = summary.rows, summary.present / 2
    if not summary.present:
        # Whatever is added, its rows stay alike, unless a word turns their ways to say "no value" into names.
        return Typing(NUMBERS, (Decision(name, "kind", "no value", 1),) * (len(summary.gaps) > 1))
    if summary.is_numbers:
        return Typing(NUMBERS, (Decision(name, "kind", Kind.NUMBER.value, math.ceil(half)),))
    if (is_declared := above(rows["declared"] + rows["codes"], half)).holds:
        kind = Kind.NAME if rows["declared"] else Kind.CODE
        has_dates = any(pa.types.is_temporal(getattr(each, "value_type", each)) for each in summary.types)
        return Typing(
            ColumnSchema(kind, has_words=bool(rows["texts"]) or has_dates),
            (Decision(name, "kind", kind.value, is_declared.margin),),
        )
    majorities = {Kind.NUMBER: "numbers", Kind.DATE: "dates", Kind.NESTED: "nested"}
    # Among flags such as 02 and 1e, 13 is no number and 1b is not one byte.
    is_hex = every((above(rows["hex"], rows["all"] / 8), above(rows["hex"], 4 * rows["plain measures"], 5)))
    rulings = {kind: every((above(rows[sort], half), ~is_hex)) for kind, sort in majorities.items()}
    kind = next((kind for kind, ruling in rulings.items() if ruling.holds), Kind.NAME)
    decision = Decision(name, "kind", kind.value, rulings.get(kind, some(rulings.values())).margin)
    if kind == Kind.NUMBER:
        return _numbers(name, summary, decision)
    return (
        _dates(name, summary, decision, day_first)
        if kind == Kind.DATE
        else Typing(ColumnSchema(kind), (decision,))
    )


def as_codes(summary: ColumnSummary, column: ColumnSchema) -> ColumnSchema:
    """Read a column as names, whatever it holds."""
    if column.kind not in (Kind.NUMBER, Kind.CODE):
        return column if column.kind == Kind.NESTED else column._replace(kind=Kind.NAME)
    has_words = any(map(summary.rows.get, ("words", "measures", "dates", "huge")))
    return ColumnSchema(Kind.CODE, column.second_reading, has_words, column.set_aside)


def _numbers(name: Hashable, summary: ColumnSummary, decision: Decision) -> Typing:
    rows, note = summary.rows, misfits(name, summary, NUMBERS)
    if not rows["either mark"]:
        return Typing(NUMBERS, (decision,), note)
    # 1,234 is a fraction if a fair share of the values, such as 2,5, can only be read that way.
    second = above(rows["other mark"], 0.1 * (rows["other mark"] + rows["either mark"]))
    spelling = Decision(name, "spelling", "decimals" if second.holds else "thousands", second.margin)
    shows_points = rows["own mark"] or any(map(pa.types.is_floating, summary.types))
    if is_fatal := bool(summary.doubt and not (second.holds or shows_points)):
        note = (
            f"{summary.doubt} in column {name!r} has a comma that could mark decimals or thousands. Save the file "
            "with decimal points and no thousands marks."
        )
    return Typing(ColumnSchema(second_reading=second.holds), (decision, spelling), note, is_fatal)


def _dates(name: Hashable, summary: ColumnSummary, decision: Decision, day_first: bool | None) -> Typing:
    rows, note = summary.rows, misfits(name, summary, ColumnSchema(Kind.DATE))
    either, days, months = rows["either order"], rows["day first"], rows["month first"]
    if day_first is not None:
        return Typing(ColumnSchema(Kind.DATE, day_first), (decision,), note)
    by_day, by_month = above(days, months + 0.1 * either, 2), above(months, days + 0.1 * either, 2)
    is_told = some((by_day, by_month, ~above(either, rows["dates"] / 2)))
    margin = min(is_told.margin, by_day.margin if either and is_told.holds else math.inf)
    decisions = (decision, Decision(name, "spelling", "day first" if by_day.holds else "month first", margin))
    if either and not (by_day.holds or by_month.holds):
        note = (
            f"Column {name!r} holds {either:,} date(s) whose day and month cannot be told apart, so "
            f"{'the month is taken to come first' if is_told.holds else 'its values count as names'}. Give "
            f"--day-first or --month-first for a file, or convert a frame's column to dates. {note}"
        ).strip()
    return Typing(ColumnSchema(Kind.DATE if is_told.holds else Kind.NAME, by_day.holds), decisions, note)


def misfits(name: Hashable, summary: ColumnSummary, column: ColumnSchema) -> str:
    """Word how many values do not fit a column of numbers or dates, if any do."""
    sort = "dates" if column.kind == Kind.DATE else "numbers"
    count = summary.present - summary.rows[sort]
    if (
        not count
        or column.kind in (Kind.NAME, Kind.NESTED)
        or (column.kind == Kind.CODE and column.has_words)
    ):
        return ""
    such_as = f", such as {examples(summary.words)}," if summary.words else ""
    return f"Column {name!r}: {count:,} value(s) among the {sort}{such_as} are read as missing."


def examples(rows: Mapping[Any, int]) -> str:
    """Quote the three commonest values."""
    commonest = sorted(rows, key=lambda value: (-rows[value], str(value)))[:3]
    return ", ".join(repr(str(value)[:30]) for value in commonest)
