"""Parse files block by block, match their columns by name, and add up what each block shows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_numbers
from ironsieve.io.blocks import parsed
from ironsieve.io.chunk import Block, Chunk
from ironsieve.io.matrix import Matrix, joined_matrices
from ironsieve.io.missing import without_missing
from ironsieve.io.ranges import Ranges
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.schema.cells import Cells, prepared
from ironsieve.schema.names import name_key
from ironsieve.schema.summary import Summaries, summarise_all
from ironsieve.schema.survey import Survey
from ironsieve.table.headers import Header, Places, matched_headers


class _Seen(NamedTuple):
    """What the blocks with one header showed."""

    about: Chunk
    """One of their chunks, without its columns. If possible it is one that had rows."""
    summaries: Summaries
    rows: int


class _Report(NamedTuple):
    """What some blocks showed. Reports add up."""

    seen: dict[Header, _Seen]
    rows: list[int]
    matrices: int

    def merged(self, other: "_Report") -> "_Report":
        seen = self.seen | other.seen
        for header in self.seen.keys() & other.seen.keys():
            first, second = self.seen[header], other.seen[header]
            about = replace(
                (first if first.rows else second).about, skipped=first.about.skipped + second.about.skipped
            )
            seen[header] = _Seen(about, first.summaries.merged(second.summaries), first.rows + second.rows)
        return _Report(seen, self.rows + other.rows, self.matrices + other.matrices)


class _Parsed(NamedTuple):
    header: Header
    cells: Cells
    report: _Report


def survey_files(
    blocks: Chunks[Block],
    missing: tuple[str, ...],
    as_text: Collection[str],
    known: Sequence[Any],
    needed: Sequence[int],
    notes: list[str],
) -> Survey:
    """Read every block once, leaving the columns in `as_text` as text.

    The table starts with the `known` columns, of which every file must have those at the `needed` positions.
    """
    chunks = blocks.map(partial(_parse, missing, frozenset(map(name_key, as_text)), as_text)).stored(
        "Reading"
    )
    report = chunks.map(lambda block: block.report).reduce(_Report.merged, "Checking types")
    about = {header: seen.about for header, seen in report.seen.items() if seen.rows}
    if not about:
        raise InputError(f"{next(iter(report.seen))[0]}: The table has no rows.")
    names, places = matched_headers(about, known, needed)
    notes += _notes(report.seen)
    rows, width, chunks = sum(report.rows), len(names), chunks.only(report.rows)
    cells = chunks.map(partial(_aligned, places, about, width))
    if report.matrices == len(report.rows):
        matrix = joined_matrices([(chunk.cells.columns, places[chunk.header]) for chunk in chunks], width)
        cells = cells if matrix is None else LocalChunks.of([Cells(matrix, rows)])
    by_header = ((report.seen[header].summaries, places[header]) for header in about)
    return Survey(
        cells,
        rows,
        width,
        names,
        summarise_all(cells, rows, width) if report.matrices else Summaries.gathered(by_header, rows, width),
        missing,
        is_file=True,
        label=next(iter(about.values())).label,
        index=_positions(places, {header: chunk.index for header, chunk in about.items()}),
        unnamed=_positions(places, {header: chunk.unnamed for header, chunk in about.items()}),
        has_open_columns=all(chunk.omitted for chunk in about.values()),
        is_indexed=all(chunk.omitted == "zero" for chunk in about.values()),
        guessed_from_rows=any(chunk.guessed_from_rows for chunk in about.values()),
    )


def _positions(places: Places, names: dict[Header, Collection[Any]]) -> set[int]:
    """Find where in the table some columns of each header stand."""
    return {
        position
        for header, own in zip(names, map(set, names.values()), strict=True)
        if own
        for name, position in zip(header[1], places[header], strict=True)
        if name in own
    }


def _parse(missing: tuple[str, ...], keys: frozenset[str], as_text: Collection[str], block: Block) -> _Parsed:
    chunk = parsed(block, as_text)
    names = chunk.names if isinstance(chunk.names, Ranges) else tuple(chunk.names or ())
    written = names if keys and not isinstance(names, Ranges) else ()
    if respelled := {name for name in written if name not in as_text and name_key(name) in keys}:
        chunk = parsed(block, {*as_text, *respelled})
    columns, summaries = without_missing(chunk.columns, missing), Summaries()
    if chunk.rows and not isinstance(columns, Matrix):
        columns = [prepared(column, chunk, missing) for column in columns]
        summaries = Summaries.of(columns, chunk)
    header, seen = (block.file, names), _Seen(replace(chunk, columns=[], line_of=None), summaries, chunk.rows)
    report = _Report({header: seen}, [chunk.rows], isinstance(columns, Matrix))
    return _Parsed(header, Cells(columns, chunk.rows), report)


def _aligned(places: Places, about: dict[Header, Chunk], width: int, chunk: _Parsed) -> Cells:
    cells, place = chunk.cells, places[chunk.header]
    if Ranges([range(width)]) == place and not isinstance(cells.columns, Matrix):
        return cells
    is_zero = about[chunk.header].omitted == "zero"
    columns = [from_numbers(np.zeros(cells.rows, np.int8)) if is_zero else pa.nulls(cells.rows)] * width
    for own, position in reversed(list(enumerate(place))):  # Of a name that comes twice, the first counts.
        columns[position] = cells.column(own)
    return Cells(columns, cells.rows)


def _notes(seen: dict[Header, _Seen]) -> list[str]:
    rows, skipped = Counter[str](), Counter[tuple[str, str]]()
    for (file, _), each in seen.items():
        rows[file] += each.rows
        skipped += Counter({(file, kind): count for kind, count in each.about.skipped.items()})
    own = [(file, note) for (file, _), each in seen.items() if each.rows for note in each.about.notes]
    own += [(file, f"Skipped {count:,} {kind}(s).") for (file, kind), count in skipped.items()]
    if len(rows) == 1:
        return [note for _, note in dict.fromkeys(own)]
    return [
        *(f"Skipped {file}: it has no rows." for file, count in rows.items() if not count),
        *(f"{file}: {note}" for file, note in dict.fromkeys(own)),
        f"Read {len(rows):,} files as one table.",
    ]
