"""Read files as a table in parts. A sample of the rows decides which part each column plays."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import (
    decoded,
    from_codes,
    from_numbers,
    from_texts,
    is_text,
    to_codes,
    to_dictionary,
)
from ironsieve.io.files import Inputs
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.parallel.memory import most_threads
from ironsieve.tables import pieces as cutting
from ironsieve.tables.draft import Choices, Draft, drafted, finished
from ironsieve.tables.label_column import Labels, as_labels
from ironsieve.tables.layouts import find_layout
from ironsieve.tables.loading import file_notes
from ironsieve.tables.numerals import Texts
from ironsieve.tables.settling import Parsed, Schema, Settled, settle
from ironsieve.tables.sheet import ReadOptions
from ironsieve.tables.table import Stream, Table

SAMPLE_CELLS = 2**22
_RUN = 64  # Rows are sampled in runs, so that a counter still looks like one.
_MOST_SAMPLED_CLASSES = 1000
_MOST_CARRIED_BYTES = 2**28


def read_in_parts(
    inputs: Inputs,
    options: ReadOptions,
    choices: Choices,
    scheduler: str | None,
    load: Callable[[str], Table],
) -> Stream:
    settled = settle(_numbered_pieces(inputs, options, choices, scheduler), options.missing, choices)
    schema, rows, notes = settled.schema, sum(settled.rows), [*inputs.notes, *file_notes(settled.notes)]
    cells = _sample(settled, None, {})
    label = choices.label_position(schema.names, cells, find_layout(schema.names, cells))
    classes = None if label is None else _count_classes(settled, label)
    if classes and len(classes.rows) <= _MOST_SAMPLED_CLASSES:
        # A second label shows only in a sample that has the rare classes too.
        cells = _sample(settled, label, classes.first_piece)
    in_sample: list[str] = []
    resolved = choices._replace(label=None if label is None else f"index:{label}", benign=None)
    draft, known = drafted(schema.names, cells, settled.sheets, resolved, rows, []), None
    if label is not None and (choices.benign is not None or is_text(decoded(cells[label][:0]))):
        if classes is None:
            raise too_many_classes()
        counts = np.array(list(classes.rows.values()))
        known = as_labels(pa.array(list(classes.rows)), draft.suffix, notes, counts)
        draft.benign = None if choices.benign is None else known.find_benign(choices.benign, draft.suffix)
        draft.labels = draft.labels and draft.labels.spelled_as(known)
    sample = finished(draft, False, options.missing, in_sample)
    notes.append(f"Read in {np.count_nonzero(settled.rows):,} part(s).")
    notes += [f"In a sample of the rows: {note}" for note in in_sample] if len(cells[0]) < rows else in_sample
    roles = _Roles(schema, replace(draft, cells=(), labels=None), known)
    return Stream(
        replace(sample, notes=tuple(notes)),
        rows=rows,
        parts=settled.pieces.map(roles.rows),
        sources=partial(_sources, settled),
        _load=load,
    )


def _numbered_pieces(
    inputs: Inputs, options: ReadOptions, choices: Choices, scheduler: str | None
) -> Chunks[tuple[int, cutting.Piece]]:
    _check_names(inputs, options, choices)
    if scheduler is None:
        count = int(cutting.table_bytes(inputs) // cutting.PIECE_BYTES) + 1
        return LocalChunks(
            (), lambda: enumerate(cutting.pieces(inputs, options, by_path=False)), count, most_threads()
        )
    from ironsieve.parallel.cluster import DaskChunks, connect

    client, found, carried = connect(scheduler), [], 0
    for piece in cutting.pieces(inputs, options, by_path=True):
        if (carried := carried + piece.carried_bytes) > _MOST_CARRIED_BYTES:
            raise InputError(
                f"{piece.file}: Workers cannot read parts of a packed, piped or UTF-16 file, and it is past the "
                f"limit of {_MOST_CARRIED_BYTES >> 20} MiB to send them. Save it as plain UTF-8 or as Parquet."
            )
        found.append(piece)
    return DaskChunks.of(enumerate(found), client)


def _check_names(inputs: Inputs, options: ReadOptions, choices: Choices) -> None:
    """A mistyped name should not wait for the whole file."""
    piece = next(cutting.pieces(inputs, options, by_path=False), None)
    if piece is None:
        raise InputError("Found no rows to read.")
    with piece.locating():
        sheet = piece.parse(())
    if sheet.names and not sheet.omitted:
        choices.positions(sheet.names)
        choices.label_position(sheet.names, sheet.columns, None)


class _Classes(NamedTuple):
    rows: Counter[Any]
    first_piece: dict[Any, int]


def _count_classes(settled: Settled, label: int) -> _Classes | None:
    """None if there are too many."""
    schema = settled.schema

    def count(piece: Parsed) -> _Classes | None:
        codes, values = to_codes(schema.packed(piece, label))
        if len(values) > MOST_CLASSES:
            return None
        sizes = np.bincount(codes + 1, minlength=len(values) + 1)[1:].tolist()
        rows = +Counter(dict(zip(values.to_pylist(), sizes, strict=True)))
        return _Classes(rows, dict.fromkeys(rows, piece.number))

    def combine(first: _Classes | None, second: _Classes | None) -> _Classes | None:
        if first is None or second is None or len(first.rows.keys() | second.rows.keys()) > MOST_CLASSES:
            return None
        return _Classes(first.rows + second.rows, second.first_piece | first.first_piece)

    nested = pa.types.is_nested(schema.types[label])
    return None if nested else settled.pieces.map(count).reduce(combine, "Counting classes")


def _sample(settled: Settled, label: int | None, first_piece: dict[Any, int]) -> list[Any]:
    schema, starts = settled.schema, list(accumulate(settled.rows, initial=0))
    stride = -(-starts[-1] // max(4 * _RUN, SAMPLE_CELLS // len(schema.names)))

    def take(piece: Parsed) -> list[Any]:
        rows = np.arange(*starts[piece.number : piece.number + 2])
        chosen = (rows // _RUN % stride == 0) | (rows == starts[-1] - 1)
        if label is not None and piece.number in first_piece.values():
            codes, values = to_dictionary(schema.packed(piece, label))
            for code, value in enumerate(values):
                if first_piece.get(value) == piece.number:
                    chosen[np.flatnonzero(codes == code)[:_RUN]] = True
        if not chosen.any():
            return []
        positions = from_numbers(np.flatnonzero(chosen))
        taken = piece._replace(columns=[column.take(positions) for column in piece.columns])
        return [[schema.column(taken, position) for position in range(len(schema.names))]]

    runs = settled.pieces.map(take).reduce(list.__add__, "Sampling")
    return [pa.chunked_array(column) for column in zip(*runs, strict=True)]


@dataclass(frozen=True)
class _Roles:
    schema: Schema
    draft: Draft
    known: Labels | None
    """How the whole table spells its classes."""

    def rows(self, piece: Parsed) -> tuple[Any, Any]:
        draft = self.draft
        X = pa.Table.from_arrays(
            [self._feature(piece, index) for index in draft.features],
            [draft.names[index] for index in draft.features],
        )
        if draft.label is None or self.known is None:
            return X, None if draft.label is None else decoded(self.schema.packed(piece, draft.label))
        labels = as_labels(self.schema.packed(piece, draft.label), draft.suffix, []).spelled_as(self.known)
        labels = labels if draft.benign is None else labels.against(draft.benign)
        return X, from_codes(labels.codes, from_texts(labels.values))

    def _feature(self, piece: Parsed, index: int) -> Any:
        column = self.schema.packed(piece, index)
        if index in self.draft.categories:
            return column.dictionary_encode()
        return Texts(decoded(column), ()).read_as("point", None) if index in self.schema.padded else column


def _sources(settled: Settled, positions: list[int]) -> Iterable[Any]:
    schema = settled.schema

    def columns(piece: Parsed) -> Any:
        names = [schema.names[position] for position in positions]
        return pa.Table.from_arrays([schema.column(piece, each) for each in positions], names)

    return settled.pieces.map(columns)
