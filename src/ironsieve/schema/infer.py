"""Infer a table's schema from the summaries of its columns."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from ironsieve.errors import InputError
from ironsieve.schema import set_aside as reasons
from ironsieve.schema import vocabulary
from ironsieve.schema.evidence import Suspect
from ironsieve.schema.kinds import as_codes
from ironsieve.schema.label_copies import label_copies
from ironsieve.schema.labels import find_label, named_label
from ironsieve.schema.layouts import Layout, find_layout
from ironsieve.schema.leaks import find_leak
from ironsieve.schema.names import are_placeholders, find_column, spelling_key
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
from ironsieve.schema.screen import may_be_numbered, passes
from ironsieve.schema.set_aside import UNUSED, Reason
from ironsieve.schema.survey import Survey


def infer_schema(survey: Survey, roles: Roles, notes: list[str]) -> Schema:
    """Take every decision about a table. What the user should know of them is added to `notes`."""
    judge = _Judge(survey, roles, None if roles.as_written else find_layout(survey.names), notes)
    own_label = judge.label_position() if survey.is_file else None
    position = GIVEN_LABEL if survey.has_y else own_label
    label = None if position is None else judge.label(position)
    columns = judge.columns(label, own_label)
    if own_label is not None and own_label != position:
        columns[own_label] = ColumnSchema(set_aside=reasons.SECOND_LABEL)
    # Nothing past the reach was examined, so what is firmer than that must not tell containers apart.
    firm = math.inf if roles.as_written else reach(survey.rows)
    decisions = judge.decisions + [SHORT_FILE] * survey.guessed_from_rows
    decisions += [Decision(None, "new columns", "", 1)] * survey.has_open_columns
    decisions = [each for each in decisions if each.margin < firm]
    decisions += [Decision(None, "other columns", "", firm)] * (not roles.as_written)
    layout = judge.layout.name if judge.layout else None
    if layout == "NSL-KDD" and label:
        words = survey.summary(label.position).words or ()
        layout = "KDD Cup 99" if any(word.endswith(".") for word in words) else layout
    return Schema(
        survey.names,
        survey.width,
        columns,
        label,
        layout,
        survey.missing,
        tuple(decisions),
        is_file=survey.is_file,
    )


@dataclass
class _Judge:
    """Takes the decisions about one table, and keeps a record of those that rest on its rows."""

    survey: Survey
    roles: Roles
    layout: Layout | None
    notes: list[str]
    decisions: list[Decision] = field(default_factory=list)

    def label_position(self) -> int | None:
        """Find the label among a file's columns."""
        survey, names = self.survey, self.survey.names or ()
        if self.roles.label is not None:
            return find_column(self.roles.label, names)
        position = self.layout.label_position(names) if self.layout else None
        position = named_label(names) if position is None and not survey.is_indexed else position
        if position is None and survey.label is not None:
            return names.index(survey.label)
        is_unnamed = position is None and are_placeholders(names)
        if is_unnamed and survey.has_few_values(len(names) - 1) and not survey.has_few_values(0):
            return len(names) - 1
        return position

    def label(self, position: int) -> LabelSchema:
        """Decide the task and the classes."""
        survey, layout = self.survey, self.layout
        label, decisions = find_label(
            survey.chunks, position, survey.name(position), survey.summary(position), self.roles, self.notes
        )
        self.decisions += decisions
        is_flag = layout and layout.label_is_flag and position == layout.label_position(survey.names or ())
        if label.benign or not is_flag:
            return label
        flag = tuple(each for each in label.classes or () if str(each).removesuffix(".0") in ("0", "1"))
        if flag != label.classes:  # A row of 0 or 1 that comes or goes could merge the others or part them.
            self.decisions.append(Decision(label.name, "classes", "", 1))
        return label._replace(classes=flag, closed=True) if len(flag) == 2 else label

    def columns(self, label: LabelSchema | None, own_label: int | None) -> dict[int, ColumnSchema]:
        """Judge the columns that their names, their values or the user single out. All others are plain numbers."""
        survey, roles = self.survey, self.roles
        categorical, dropped, kept = (
            set(survey.find(each)) for each in (roles.categorical, roles.drop, roles.keep)
        )
        if both := dropped & kept:
            raise InputError(f"Column {survey.name(min(both))!r} is both dropped and kept.")
        known = dict.fromkeys(survey.index, reasons.SAVED_INDEX)
        known |= self.layout.reasons(survey.names or ()) if self.layout else {}
        known = {position: why for position, why in known.items() if position not in kept}
        known |= dict.fromkeys(dropped, reasons.DROPPED)
        if label and label.regression and not roles.as_written:
            known |= self._label_copies(label, [*kept, *known] + ([] if own_label is None else [own_label]))
        names = None if roles.as_written or survey.is_indexed else survey.names
        named = vocabulary.suggestive(names, label and label.name)
        in_traffic = self.layout is not None or vocabulary.is_traffic(map(survey.name, named))
        doubtful = filter(self._is_doubtful, survey.summaries)
        columns = {}
        for position in sorted({*doubtful, *named, *categorical, *known} - {own_label, GIVEN_LABEL}):
            suspect = Suspect(survey, position, label, in_traffic, position in named, roles.day_first)
            if position in known:
                columns[position] = suspect.typing.column._replace(set_aside=known[position])
            elif (column := self._column(suspect, position in categorical, position in kept)) != NUMBERS:
                columns[position] = column
        return columns

    def _is_doubtful(self, position: int) -> bool:
        """Whether a column holds anything but numbers, or a rule about its values is anywhere near holding."""
        survey, summary = self.survey, self.survey.summaries[position]
        counts = summary.present, summary.rows["odd steps"], summary.rows["stale"]
        is_plain = passes(counts, survey.rows, may_be_numbered(position, survey.width, survey.rows))
        return not (is_plain and summary.is_numbers and not summary.rows.get("huge"))

    def _label_copies(self, label: LabelSchema, exempt: list[int]) -> dict[int, Reason]:
        rulings = dict(label_copies(self.survey.chunks, label, exempt))
        for position, (is_copy, margin) in rulings.items():
            self._decide_leak(position, reasons.LABEL_COPY if is_copy else None, margin)
        return {position: reasons.LABEL_COPY for position, ruling in rulings.items() if ruling.holds}

    def _decide_leak(self, position: int, reason: Reason | None, margin: float) -> None:
        self.decisions.append(
            Decision(self.survey.name(position), "leak", reason.kind if reason else "", margin)
        )

    def _column(self, suspect: Suspect, is_categorical: bool, is_kept: bool) -> ColumnSchema:
        """Decide how a column is read, and whether it is set aside."""
        summary, typing, looks_closer = suspect.summary, suspect.typing, not self.roles.as_written
        column = typing.column
        if suspect.position in self.survey.unnamed and not is_kept:
            is_used, margin = above(summary.present, suspect.rows / 16)
            self._decide_leak(suspect.position, None if is_used else reasons.NAMELESS, margin)
            if not is_used:
                return column._replace(set_aside=reasons.NAMELESS if summary.present else UNUSED)
        self.decisions += typing.decisions * looks_closer
        if column.kind == Kind.NESTED:
            return column._replace(set_aside=reasons.NESTED)
        if summary.present and looks_closer and not is_kept:
            reason, margin = find_leak(suspect)
            self._decide_leak(suspect.position, reason, margin)
            if reason:
                return column._replace(set_aside=reason)
        if is_categorical or (column.kind == Kind.NUMBER and looks_closer and self._holds_codes(suspect)):
            return as_codes(summary, column)
        typing.check(self.notes)
        # In Zeek's history, case tells the direction.
        if column.kind == Kind.NAME and suspect.name != "history":
            self.notes += _stray_spelling(suspect.name, summary.words or {})
        is_huge = column.kind == Kind.NUMBER and 2 * summary.rows["huge"] > summary.present
        return column._replace(has_words=True) if is_huge else column

    def _holds_codes(self, column: Suspect) -> bool:
        """Whether these are protocol numbers, or ports that were not scaled: 443 is no closer to 444 than to 80."""
        if not column.named(vocabulary.DESTINATION_PORT, vocabulary.PORT_IN_TRAFFIC).holds:
            return column.named(vocabulary.PROTOCOL, vocabulary.PROTOCOL_IN_TRAFFIC).holds
        holds, margin = column.mostly_whole()
        self.decisions.append(Decision(column.name, "kind", Kind.CODE if holds else Kind.NUMBER, margin))
        return holds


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
