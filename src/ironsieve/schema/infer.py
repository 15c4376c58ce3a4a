"""Infer a table's schema from the summaries of its columns."""

import math
from collections.abc import Hashable, Mapping

import numpy as np

from ironsieve.errors import InputError
from ironsieve.schema import set_aside as reasons
from ironsieve.schema import vocabulary
from ironsieve.schema.evidence import Suspect, named
from ironsieve.schema.kinds import Typing, as_codes, find_kind
from ironsieve.schema.label_copies import label_copies
from ironsieve.schema.labels import find_label, label_position
from ironsieve.schema.layouts import Layout, find_layout
from ironsieve.schema.leaks import find_leak, is_doubtful
from ironsieve.schema.names import spelling_key
from ironsieve.schema.rulings import above
from ironsieve.schema.schema import (
    GIVEN_LABEL,
    NUMBERS,
    SHORT_FILE,
    ColumnSchema,
    Decision,
    Kind,
    LabelSchema,
    Roles,
    Schema,
    reach,
)
from ironsieve.schema.set_aside import Reason
from ironsieve.schema.survey import Survey


def infer_schema(survey: Survey, roles: Roles, notes: list[str]) -> Schema:
    """Take every decision about a table. What the user should know of them is added to `notes`."""
    decisions: list[Decision] = []
    layout = None if roles.as_written else find_layout(survey.names)
    own_label = label_position(survey, roles.label, layout) if survey.is_file else None
    position = GIVEN_LABEL if survey.has_y else own_label
    label = None if position is None else find_label(survey, position, roles, layout, decisions, notes)
    known = _known_reasons(survey, roles, layout, label, own_label, decisions)
    columns = _columns(survey, roles, layout, label, known, decisions, notes)
    decisions += [SHORT_FILE] * survey.guessed_from_rows
    decisions += [Decision(None, "new columns", "", 1)] * survey.has_open_columns
    # Nothing past the reach was examined, so what is firmer than that must not tell containers apart.
    firm = math.inf if roles.as_written else reach(survey.rows)
    decisions = [each for each in decisions if each.margin < firm]
    decisions += [Decision(None, "other columns", "", firm)] * (not roles.as_written)
    name = layout.name if layout else None
    if (
        name == "NSL-KDD"
        and label
        and any(word[-1] == "." for word in survey.summary(label.position).words or ())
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


def _known_reasons(
    survey: Survey,
    roles: Roles,
    layout: Layout | None,
    label: LabelSchema | None,
    own_label: int | None,
    decisions: list[Decision],
) -> dict[int, Reason]:
    """Find what the format, the data set or the user sets aside, and the copies of the label."""
    dropped, kept = set(survey.find(roles.drop)), set(survey.find(roles.keep))
    if both := dropped & kept:
        raise InputError(f"Column {survey.name(min(both))!r} is both dropped and kept.")
    known = dict.fromkeys(survey.index, reasons.SAVED_INDEX)
    known |= layout.reasons(survey.names or ()) if layout else {}
    known = {position: why for position, why in known.items() if position not in kept}
    known |= dict.fromkeys(dropped, reasons.DROPPED)
    known |= {} if own_label is None else {own_label: reasons.SECOND_LABEL}  # If another was given beside it.
    if label and label.regression and not roles.as_written:
        for position, (is_copy, margin) in label_copies(survey.chunks, label, [*kept, *known]):
            decisions.append(_on_leak(survey.name(position), reasons.LABEL_COPY if is_copy else None, margin))
            known |= {position: reasons.LABEL_COPY} if is_copy else {}
    return known


def _columns(
    survey: Survey,
    roles: Roles,
    layout: Layout | None,
    label: LabelSchema | None,
    known: dict[int, Reason],
    decisions: list[Decision],
    notes: list[str],
) -> dict[int, ColumnSchema]:
    """Judge the columns that their names, their values or the user single out. All others are plain numbers."""
    categorical, kept = set(survey.find(roles.categorical)), set(survey.find(roles.keep))
    names = () if roles.as_written or survey.is_indexed else survey.names or ()
    suggestive = vocabulary.suggestive(names)
    suggestive += [position for position, name in enumerate(names) if label and name == label.name]
    in_traffic = layout is not None or vocabulary.is_traffic(list(map(survey.name, set(suggestive))))
    doubtful = (
        position
        for position, summary in survey.summaries.items()
        if not summary.is_numbers or summary.rows["huge"] or is_doubtful(survey, position)
    )
    columns = {}
    for position in sorted({*doubtful, *suggestive, *categorical, *known} - {label and label.position}):
        name, summary = survey.name(position), survey.summary(position)
        typing = find_kind(name, summary, roles.day_first)
        if position in known:
            columns[position] = typing.column._replace(set_aside=known[position])
            continue
        suspect = Suspect(survey, position, name, summary, typing.column, label, in_traffic)
        if reason := _reason(suspect, typing, not roles.as_written, position in kept, decisions):
            columns[position] = typing.column._replace(set_aside=reason)
        elif position in categorical or (not roles.as_written and _holds_codes(suspect, decisions)):
            columns[position] = as_codes(summary, typing.column)
        else:
            typing.check(notes)
            notes += _stray_spelling(name, summary.words or {}) if typing.column.kind == Kind.NAME else []
            is_long = typing.column.kind == Kind.NUMBER and 2 * summary.rows["huge"] > summary.present
            columns[position] = typing.column._replace(has_words=True) if is_long else typing.column
    return {position: column for position, column in columns.items() if column != NUMBERS}


def _reason(
    column: Suspect, typing: Typing, looks_closer: bool, is_kept: bool, decisions: list[Decision]
) -> Reason | None:
    """Decide whether a column is set aside, and why."""
    present = column.summary.present
    if column.position in column.survey.unnamed and not is_kept:
        is_used, margin = above(present, column.survey.rows / 16)
        decisions.append(_on_leak(column.name, None if is_used else reasons.NAMELESS, margin))
        if not is_used:
            return reasons.NAMELESS if present else reasons.UNUSED
    decisions += typing.decisions * looks_closer
    if column.schema.kind == Kind.NESTED:
        return reasons.NESTED
    reason, margin = find_leak(column) if present and looks_closer and not is_kept else (None, math.inf)
    decisions.append(_on_leak(column.name, reason, margin))
    return reason


def _on_leak(name: Hashable, reason: Reason | None, margin: float) -> Decision:
    return Decision(name, "leak", reason.kind if reason else "", margin)


def _holds_codes(column: Suspect, decisions: list[Decision]) -> bool:
    """Whether these are protocol numbers, or ports that were not scaled: 443 is no closer to 444 than to 80."""
    is_numbers = column.schema.kind == Kind.NUMBER
    if not (is_numbers and named("destination port")(column).holds):
        return is_numbers and named("protocol")(column).holds
    whole = column.count(lambda value, _: value == np.floor(value))
    holds, margin = above(whole, column.summary.rows["numbers"] / 2)
    decisions.append(Decision(column.name, "kind", Kind.CODE if holds else Kind.NUMBER, margin))
    return holds


def _stray_spelling(name: Hashable, words: Mapping[str, int]) -> list[str]:
    """Note a rare spelling of a common word. It stays apart, since case can carry meaning, as in Zeek's history."""
    commonest: dict[str, str] = {}
    for word in sorted(words, key=lambda word: (-words[word], word)):
        usual = commonest.setdefault(spelling_key(word), word)
        if words[word] <= max(1, words[usual] / 10) < words[usual] and name != "history":
            return [
                f"Column {name!r}: {word!r} ({words[word]:,} row(s)) is kept apart from {usual!r} "
                f"({words[usual]:,}). Correct it if they are the same."
            ]
    return []
