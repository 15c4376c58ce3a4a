"""Infer a table's schema from the summaries of its columns."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema import set_aside as reasons
from ironsieve.schema import vocabulary
from ironsieve.schema.cells import Cells
from ironsieve.schema.evidence import Evidence
from ironsieve.schema.hashes import value_hashes
from ironsieve.schema.kinds import as_codes, find_kind
from ironsieve.schema.labels import count_values, find_label, has_few_values, named_label, read_label
from ironsieve.schema.layouts import Layout, find_layout
from ironsieve.schema.leaks import Suspect, find_leak
from ironsieve.schema.names import (
    are_placeholders,
    find_column,
    find_columns,
    listed_references,
    name_at,
    names_or_placeholders,
    spelling_key,
)
from ironsieve.schema.schema import (
    GIVEN_LABEL,
    ColumnSchema,
    Decision,
    Kind,
    LabelSchema,
    Roles,
    Schema,
    reach,
)
from ironsieve.schema.screen import is_inner
from ironsieve.schema.set_aside import Reason
from ironsieve.schema.summary import Summaries, Summary, summarise
from ironsieve.schema.verdicts import above

SHORT_FILE = Decision(None, "layout", "", 1)
UNUSED = Reason("unused")
"""For a column that is not worth reporting, such as the empty one that trailing delimiters make."""


@dataclass(frozen=True)
class Survey:
    """A table's cells, and what the first pass over them showed."""

    chunks: Chunks[Cells]
    rows: int
    width: int
    names: Sequence[Hashable] | None
    summaries: Summaries
    missing: tuple[str, ...] = ()
    is_file: bool = False
    label: Hashable = None
    """The label that the format declares."""
    has_y: bool = False
    """Whether a label was given beside the table."""
    y_name: Hashable = None
    index: Collection[int] = ()
    unnamed: Collection[int] = ()
    """The columns that may only come of spare delimiters."""
    guessed_from_rows: bool = False
    has_open_columns: bool = False
    """Whether a row can bring a column of its own, as in JSON."""
    is_indexed: bool = False
    """Whether the names only number the columns, as in LIBSVM. There can be millions, and they say nothing."""

    def name(self, position: int) -> Hashable:
        if position == GIVEN_LABEL:
            return self.y_name
        return name_at(self.names, position)

    def find(self, references: Any) -> list[int]:
        if not (references := listed_references(references)):
            return []
        return find_columns(references, names_or_placeholders(self.names, self.width))

    def summary(self, position: int) -> Summary:
        if position not in self.summaries:
            if self.summaries.counts is not None and position != GIVEN_LABEL:
                return self.summaries.of_packed(position)
            own = self.chunks.map(
                lambda cells: summarise(cells.column(position), screens=position != GIVEN_LABEL)
            )
            self.summaries[position] = own.reduce(Summary.merged, "Checking types")
        return self.summaries[position]

    def no_label(self) -> InputError:
        """Make the error for a table whose label is asked for and not known."""
        if not self.is_file:
            return InputError("Selection requires y to be passed, but the target y is None.")
        likely = list(islice(filter(self.has_few_values, range(self.width)[::-1][:40]), 8))
        hint = f" Columns with few values: {', '.join(repr(self.name(each)) for each in likely)}." * bool(
            likely
        )
        return InputError(f"It is not clear which column is the label. Name it with --label.{hint}")

    def has_few_values(self, position: int) -> bool:
        column = find_kind(None, self.summary(position), False).column
        return has_few_values(count_values(self.chunks, position, column))


def infer_schema(survey: Survey, roles: Roles, notes: list[str]) -> Schema:
    """Take every decision about a table. What the user should know of them is added to `notes`."""
    layout = None if roles.as_written else find_layout(survey.names)
    own = _label_position(survey, roles, layout) if survey.is_file else None
    label, decisions = _label(survey, GIVEN_LABEL if survey.has_y else own, roles, layout, notes)
    columns = _columns(survey, roles, layout, label, own, notes, decisions)
    if own is not None and (label is None or label.position != own):
        columns[own] = ColumnSchema(set_aside=reasons.SECOND_LABEL)
    # Nothing past the reach was examined, so what is firmer than that must not tell containers apart.
    firm = math.inf if roles.as_written else reach(survey.rows)
    decisions = [each for each in decisions if each.margin < firm]
    if not roles.as_written:
        decisions.append(Decision(None, "other columns", "", firm))
    if survey.guessed_from_rows and firm > 1:
        decisions.append(SHORT_FILE)
    if survey.has_open_columns and firm > 1:
        decisions.append(Decision(None, "new columns", "", 1))
    name = layout.name if layout else None
    if (
        name == "NSL-KDD"
        and label
        and any(word.endswith(".") for word in survey.summary(label.position).words or ())
    ):
        name = "KDD Cup 99"
    return Schema(
        survey.names,
        survey.width,
        columns,
        label,
        name,
        survey.missing,
        tuple(decisions),
        is_file=survey.is_file,
    )


def _columns(
    survey: Survey,
    roles: Roles,
    layout: Layout | None,
    label: LabelSchema | None,
    own_label: int | None,
    notes: list[str],
    decisions: list[Decision],
) -> dict[int, ColumnSchema]:
    """Judge the columns that their names, their values or the user single out. All others are plain numbers."""
    doubtful = [
        position
        for position, summary in survey.summaries.items()
        if position != GIVEN_LABEL and not _is_plain(summary, survey.rows, is_inner(position, survey.width))
    ]
    categorical, dropped, kept = (
        set(survey.find(each)) for each in (roles.categorical, roles.drop, roles.keep)
    )
    if not (doubtful or categorical or dropped or survey.names):
        return {}
    if both := dropped & kept:
        raise InputError(f"Column {survey.name(min(both))!r} is both dropped and kept.")
    known = dict.fromkeys(survey.index, reasons.SAVED_INDEX) | (
        layout.reasons(survey.names or ()) if layout else {}
    )
    known = {position: why for position, why in known.items() if position not in kept}
    known |= dict.fromkeys(dropped, reasons.DROPPED)
    suggestive = [] if roles.as_written or survey.is_indexed else vocabulary.suggestive(survey.names)
    in_traffic = layout is not None or vocabulary.is_traffic(list(map(survey.name, suggestive)))
    judge = _Judge(survey, roles, label, set(suggestive), in_traffic, notes, decisions)
    judged = (
        (position, judge.column(position, position in categorical, position in kept, known.get(position)))
        for position in sorted({*doubtful, *suggestive, *categorical, *known} - {own_label})
    )
    return {position: column for position, column in judged if column != ColumnSchema()}


def _is_plain(summary: Summary, rows: int, inner: bool) -> bool:
    """Whether a column is numbers, with no rule about its values anywhere near holding."""
    counts = summary.rows
    return (
        not (counts["texts"] or counts["codes"])
        and counts["numbers"] == summary.present
        and summary.screen.passes(rows, inner)
    )


def _label_position(survey: Survey, roles: Roles, layout: Layout | None) -> int | None:
    names = survey.names or ()
    if roles.label is not None:
        return find_column(roles.label, names)
    position = layout.label_position(names) if layout else None
    position = named_label(names) if position is None and not survey.is_indexed else position
    if position is None and survey.label is not None:
        return names.index(survey.label)
    is_unnamed = position is None and are_placeholders(names)
    if is_unnamed and survey.has_few_values(len(names) - 1) and not survey.has_few_values(0):
        return len(names) - 1
    return position


def _label(
    survey: Survey, position: int | None, roles: Roles, layout: Layout | None, notes: list[str]
) -> tuple[LabelSchema | None, list[Decision]]:
    if position is None:
        return None, []
    name = survey.y_name if position == GIVEN_LABEL else survey.name(position)
    label, decisions = find_label(survey.chunks, position, name, survey.summary(position), roles, notes)
    is_flag = layout and layout.label_is_flag and position == layout.label_position(survey.names or ())
    if is_flag and not label.benign:
        flag = tuple(each for each in label.classes or () if str(each).removesuffix(".0") in ("0", "1"))
        # A row of 0 or 1 that comes or goes could merge the other classes or part them.
        if flag != label.classes:
            decisions.append(Decision(name, "classes", "", 1))
        if len(flag) == 2:
            label = label._replace(classes=flag, closed=True)
    return label, decisions


@dataclass
class _Judge:
    survey: Survey
    roles: Roles
    label: LabelSchema | None
    suggestive: set[int]
    in_traffic: bool
    notes: list[str]
    decisions: list[Decision] = field(default_factory=list)

    def column(
        self, position: int, is_categorical: bool, is_kept: bool, reason: Reason | None
    ) -> ColumnSchema:
        """Decide how a column is read and, unless `reason` already sets it aside, whether it is a leak."""
        survey = self.survey
        name, summary = survey.name(position), survey.summary(position)
        typing = find_kind(name, summary, self.roles.day_first)
        column = typing.column
        if reason:
            return column._replace(set_aside=reason)
        if position in survey.unnamed and not is_kept:
            is_used, margin = above(summary.present, survey.rows / 16)
            self.decisions.append(Decision(name, "leak", "" if is_used else reasons.NAMELESS.kind, margin))
            if not is_used:
                return column._replace(set_aside=reasons.NAMELESS if summary.present else UNUSED)
        self.decisions += () if self.roles.as_written else typing.decisions
        if column.kind == Kind.NESTED:
            return column._replace(set_aside=reasons.NESTED)
        label_hashes = self.label and partial(_label_hashes, self.label)
        kind = Kind.DATE if 2 * summary.rows["dates"] > summary.present else column.kind
        evidence = Evidence(
            survey.chunks, survey.rows, position, summary, kind, column.second_reading, label_hashes
        )
        suspect = Suspect(
            name,
            evidence,
            self.in_traffic,
            self.label and self.label.name,
            is_inner(position, survey.width),
            position in self.suggestive,
        )
        if summary.present and not (is_kept or self.roles.as_written):
            reason, margin = find_leak(suspect)
            self.decisions.append(Decision(name, "leak", reason.kind if reason else "", margin))
            if reason:
                return column._replace(set_aside=reason)
        if is_categorical or (
            column.kind == Kind.NUMBER and not self.roles.as_written and self._holds_codes(suspect)
        ):
            return as_codes(summary, column)
        typing.check(self.notes)
        if column.kind == Kind.NAME and name != "history":  # In Zeek's history, case tells the direction.
            self.notes += _stray_spelling(name, summary.words or {})
        return column

    def _holds_codes(self, column: Suspect) -> bool:
        """Whether these are protocol numbers, or ports that were not scaled: 443 is no closer to 444 than to 80."""
        if column.named(vocabulary.PROTOCOL, vocabulary.PROTOCOL_IN_TRAFFIC).holds:
            return True
        if not column.named(vocabulary.DESTINATION_PORT, vocabulary.PORT_IN_TRAFFIC).holds:
            return False
        holds, margin = column.values.mostly_whole()
        self.decisions.append(Decision(column.name, "kind", Kind.CODE if holds else Kind.NUMBER, margin))
        return holds


def _label_hashes(label: LabelSchema, cells: Cells) -> np.ndarray:
    return value_hashes(read_label(label, cells, merge_attacks=False))


def _stray_spelling(name: Hashable, words: Mapping[str, int]) -> list[str]:
    """Note a rare spelling of a common word. It stays apart, since case can carry meaning."""
    commonest: dict[str, str] = {}
    for word in sorted(words, key=lambda word: (-words[word], word)):
        usual = commonest.setdefault(spelling_key(word), word)
        if words[word] <= max(1, words[usual] / 10) < words[usual]:
            return [
                f"Column {name!r}: {word!r} ({words[word]:,} row(s)) is kept apart from {usual!r} "
                f"({words[usual]:,}). Correct it if they are the same."
            ]
    return []
