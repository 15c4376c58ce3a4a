"""Give each column of a file its part: label, candidate or set aside."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import (
    decoded,
    from_numbers,
    in_threads,
    is_number,
    is_text,
    packed,
    to_codes,
    to_numbers,
)
from ironsieve.results.set_aside import SetAside
from ironsieve.schema.names import Columns, find_column, find_columns, is_placeholder
from ironsieve.tables.duplicates import count_duplicates, distinct_rows
from ironsieve.tables.joining import shared_names
from ironsieve.tables.label_column import Labels, as_labels, clear_label
from ironsieve.tables.layouts import Layout, find_layout
from ironsieve.tables.leaks import find_leaks, is_category_name
from ironsieve.tables.loading import is_filler, typed_columns
from ironsieve.tables.matrix import Matrix, take_rows
from ironsieve.tables.numerals import unpadded
from ironsieve.tables.sheet import Sheet
from ironsieve.tables.spellings import stray_spelling_note
from ironsieve.tables.table import Table

_LONG_ROWS = 10_000


class Choices(NamedTuple):
    """What the user said about the columns."""

    label: Hashable
    benign: object
    categorical: Columns
    drop: Columns
    keep: Columns

    def positions(self, names: list[str]) -> tuple[list[int], list[int], list[int]]:
        categories, dropped, kept = (
            find_columns(each, names) for each in (self.categorical, self.drop, self.keep)
        )
        if both := set(dropped) & set(kept):
            raise InputError(f"Column {names[min(both)]!r} is both dropped and kept.")
        return categories, dropped, kept

    def lenient(self, names: list[str], sheets: Sequence[Sheet]) -> set[str]:
        """The columns that may mix text and numbers."""
        categories, dropped, _ = self.positions(names)
        return _declared(sheets) | {names[index] for index in categories + dropped}

    def label_position(self, names: list[str], cells: Sequence[Any], layout: Layout | None) -> int | None:
        if self.label is not None:
            return find_column(self.label, names)
        position = layout.label_position(names) if layout else None
        return clear_label(names, cells) if position is None else position


def _declared(sheets: Sequence[Sheet]) -> set[str]:
    return {(sheet.names or [])[index] for sheet in sheets for index in sheet.nominal}


@dataclass
class Draft:
    """The columns of the files, and the part that each plays."""

    names: list[str]
    cells: Sequence[Any]
    layout: Layout | None
    label: int | None = None
    labels: Labels | None = None
    benign: str | None = None
    features: list[int] = field(default_factory=list)
    categories: set[int] = field(default_factory=set)
    reasons: dict[int, str] = field(default_factory=dict)
    kept: Sequence[int] = ()

    @property
    def suffix(self) -> str:
        return self.layout.label_suffix if self.layout else ""

    def take_label(self, index: int | None, notes: list[str]) -> None:
        if index is not None:
            self.label, self.labels = index, as_labels(self.cells[index], self.suffix, notes)


def drafted(
    names: list[str],
    cells: Sequence[Any],
    sheets: Sequence[Sheet],
    choices: Choices,
    rows: int,
    notes: list[str],
) -> Draft:
    """`cells` may be a sample of the `rows`."""
    categories, dropped, kept = choices.positions(names)
    declared, layout = _declared(sheets), find_layout(names, cells)
    draft = Draft(names, cells, layout, kept=kept)
    draft.take_label(choices.label_position(names, cells, layout), notes)

    reasons = layout.reasons(names) if layout else {}
    passed = {*reasons, *kept, *dropped, draft.label}
    reasons |= find_leaks(
        names,
        cells,
        [index for index in range(len(names)) if index not in passed],
        "" if draft.label is None else names[draft.label],
        draft.labels.numbered() if draft.labels else None,
        rows,
    )
    reasons = {index: why for index, why in reasons.items() if index not in kept}
    draft.reasons = reasons | dict.fromkeys(dropped, "dropped on request")
    draft.features = [
        index
        for index, name in enumerate(names)
        if index not in draft.reasons
        and index != draft.label
        and (isinstance(cells, Matrix) or not is_filler(name, cells[index]))
    ]
    draft.categories = {*categories, *(cells.levels if isinstance(cells, Matrix) else ())} | {
        index
        for index in draft.features
        if (names[index] in declared and is_number(cells[index])) or _holds_codes(names[index], cells, index)
    }
    if choices.benign is not None and draft.labels:
        draft.benign = draft.labels.find_benign(choices.benign, draft.suffix)
    return draft


def _holds_codes(name: str, cells: Sequence[Any], index: int) -> bool:
    """Ports and protocol numbers, unless they were scaled."""
    if is_placeholder(name) or not is_category_name(name):
        return False
    column = unpadded(cells[index])
    if not is_number(column):
        return False
    numbers = to_numbers(column.drop_null())[0]
    return np.array_equal(numbers, np.rint(numbers))


def draft_like(like: Table, sheets: list[Sheet], missing: tuple[str, ...], notes: list[str]) -> Draft:
    names = shared_names(sheets, like.file_names, like.names)
    trained = {} if isinstance(like.cells, Matrix) else dict(zip(like.names, like.X.columns, strict=True))
    texts = {name for name, column in trained.items() if is_text(decoded(column[:0]))}
    lenient = set(names).difference(like.names) | set(like.categorical)
    cells = typed_columns(sheets, names, missing, lenient, texts, notes)
    position = {name: index for index, name in enumerate(names)}
    if trained:
        cells = list(cells)
        for name, column in trained.items():
            cells[position[name]] = _typed_like(column, cells[position[name]], name)
    draft = Draft(names, cells, find_layout(names, cells), benign=like.benign)
    draft.take_label(position.get(like.label or ""), notes)
    if draft.labels and like.labels and like.benign is None:
        draft.labels = draft.labels.spelled_as(like.labels)
    draft.features = [position[name] for name in like.names]
    draft.categories = {position[name] for name in like.categorical}
    draft.kept = [position[name.removeprefix("name:")] for name in like.kept]
    draft.reasons = {position[name]: why for name, why in like.set_aside if name in position}
    if extra := len(set(names).difference(like.file_names)):
        notes.append(f"Left out {extra:,} column(s) that the training table does not have.")
    return draft


def _typed_like(trained: Any, column: Any, name: str) -> Any:
    if is_text(decoded(trained[:0])):
        return column if is_text(decoded(column[:0])) else column.cast(pa.string())
    if is_number(trained) and is_text(unpadded(column)):
        raise InputError(
            f"Column {name!r} holds text, but numbers in the training table. Correct it, or read that text "
            "as missing with --missing TEXT."
        )
    return column


def finished(draft: Draft, dedupe: bool, missing: tuple[str, ...], notes: list[str]) -> Table:
    if not draft.features:
        raise InputError(
            "No column is left beside the label and those set aside. Bring one back with --keep."
        )
    names, cells, labels = draft.names, draft.cells, draft.labels
    if labels and draft.benign is not None:
        labels = labels.against(draft.benign)
    X = _candidates(draft, cells)
    compact = _compacted(X)
    encoded = X if isinstance(cells, Matrix) else _encoded(compact, draft.layout, notes)
    rows = X.shape[0]
    classes = labels.numbered() if labels else np.zeros(rows, int)
    if not dedupe:
        if count := count_duplicates(encoded, classes):
            notes.append(f"{count:,} of {rows:,} rows repeat an earlier row. --dedupe merges them.")
    elif len(distinct := distinct_rows(encoded, classes)) < rows:
        notes.append(
            f"Merged {rows - len(distinct):,} of {rows:,} rows into the earlier rows that they repeat."
        )
        cells = take_rows(cells, distinct)
        X, labels = _candidates(draft, cells), labels and replace(labels, codes=labels.codes[distinct])
        compact = _compacted(X)
    return Table(
        X=X,
        compact=compact,
        label=None if draft.label is None else names[draft.label],
        layout=draft.layout.name if draft.layout else None,
        set_aside=tuple(
            SetAside(names[index], why)
            for index, why in sorted(draft.reasons.items())
            if index != draft.label
        ),
        notes=tuple(notes),
        file_names=names,
        cells=cells,
        file_columns=tuple(draft.features),
        kept=tuple(f"name:{names[index]}" for index in draft.kept if index in draft.features),
        categorical=tuple(names[index] for index in draft.features if index in draft.categories),
        labels=labels,
        benign=draft.benign,
        missing=missing,
    )


def _candidates(draft: Draft, cells: Sequence[Any]) -> Any:
    if isinstance(cells, Matrix):
        return cells.numbers[:, draft.features]
    return pa.Table.from_arrays(
        [
            cells[index].dictionary_encode() if index in draft.categories else unpadded(cells[index])
            for index in draft.features
        ],
        [draft.names[index] for index in draft.features],
    )


def _compacted(X: Any) -> Any:
    if not isinstance(X, pa.Table) or X.num_rows < _LONG_ROWS:
        return X
    return pa.Table.from_arrays(in_threads(packed, X.columns, X.num_rows), X.column_names)


def _encoded(X: Any, layout: Layout | None, notes: list[str]) -> Any:
    """X with its text as numbers, noting stray spellings on the way."""
    columns = X.columns
    for index, name in enumerate(X.column_names):
        if not is_number(columns[index]) and is_text(decoded(columns[index][:0])):
            codes, values = to_codes(columns[index])
            columns[index] = from_numbers(codes)
            case_matters = layout and (layout.name, name) == ("Zeek", "history")
            if not case_matters and (note := stray_spelling_note(name, codes, values)):
                notes.append(note)
    return pa.Table.from_arrays(columns, X.column_names)
