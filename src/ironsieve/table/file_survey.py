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
from ironsieve.parallel.scratch import PickledApart
from ironsieve.schema.cells import Cells, prepared
from ironsieve.schema.names import name_key
from ironsieve.schema.summary import Summaries, summarise_all
from ironsieve.schema.survey import Survey
from ironsieve.table.headers import Header, Places, matched_headers

WIDE = 1000
"""More columns take so many passes that none can afford to unpickle them all. Fewer are mapped without a copy."""


class _Parsed(NamedTuple):
    """One block, with its columns as its file has them."""

    header: Header
    about: Chunk
    """What the format declares about it, without the columns and their names."""
    cells: Cells
    summaries: Sequence[Summaries]
    """Just one, in a list so that later passes need not unpickle it."""


_Seen = dict[Header, tuple[Chunk, Summaries]]
"""For each header, what its first block declares and what all its blocks show."""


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
    chunks = blocks.map(partial(_parse, missing, as_text)).stored("Reading")
    outlines = chunks.map(lambda own: (own.about, own.cells.rows, isinstance(own.cells.columns, Matrix)))
    declared, sizes, are_matrices = zip(*outlines.listed("Checking types"), strict=True)
    if not (rows := sum(sizes)):
        raise InputError(f"{declared[0].file}: The table has no rows.")
    chunks = chunks.only(sizes)
    seen = chunks.map(lambda own: {own.header: (own.about, own.summaries[0])}).reduce(
        _merged, "Checking types"
    )
    about = {header: chunk for header, (chunk, _) in seen.items()}
    names, places = matched_headers(about, known, needed)
    notes += _notes(about.values(), declared, sizes)
    cells = chunks.map(partial(_aligned, places, width := len(names)))
    if all(are_matrices):
        matrix = joined_matrices([(chunk.cells.columns, places[chunk.header]) for chunk in chunks], width)
        cells = cells if matrix is None else LocalChunks.of([Cells(matrix, rows)])
    by_header = ((summaries, places[header]) for header, (_, summaries) in seen.items())
    return Survey(
        cells,
        rows,
        width,
        names,
        summarise_all(cells, rows, width)
        if any(are_matrices)
        else Summaries.gathered(by_header, rows, width),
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


def _parse(missing: tuple[str, ...], as_text: Collection[str], block: Block) -> _Parsed:
    chunk, keys = parsed(block, as_text), set(map(name_key, as_text))
    names = chunk.names if isinstance(chunk.names, Ranges) else tuple(chunk.names or ())
    written = names if keys and not isinstance(names, Ranges) else ()
    if respelled := {name for name in written if name not in as_text and name_key(name) in keys}:
        chunk = parsed(block, {*as_text, *respelled})
    columns, summaries = without_missing(chunk.columns, missing), Summaries()
    if chunk.rows and not isinstance(columns, Matrix):
        columns = [prepared(column, chunk, missing) for column in columns]
        columns = PickledApart(columns) if len(columns) > WIDE else columns
        summaries = Summaries.of(columns, chunk)
    about = replace(chunk, file=block.file, columns=[], names=None, line_of=None)
    return _Parsed((block.file, names), about, Cells(columns, chunk.rows), PickledApart([summaries]))


def _merged(first: _Seen, second: _Seen) -> _Seen:
    both = {each: (first[each][0], first[each][1].merged(second[each][1])) for each in first.keys() & second}
    return first | second | both


def _aligned(places: Places, width: int, block: _Parsed) -> Cells:
    """Put a block's columns where they stand in the whole table, and fill in those that it lacks."""
    cells, place = block.cells, places[block.header]
    if Ranges([range(width)]) == place and not isinstance(cells.columns, Matrix):
        return cells
    is_zero = block.about.omitted == "zero"
    columns = [from_numbers(np.zeros(cells.rows, np.int8)) if is_zero else pa.nulls(cells.rows)] * width
    for own, position in reversed(list(enumerate(place))):  # Of a name that comes twice, the first counts.
        columns[position] = cells.column(own)
    return Cells(columns, cells.rows)


def _notes(firsts: Collection[Chunk], blocks: Sequence[Chunk], sizes: Sequence[int]) -> list[str]:
    """Word what the first block of each header noticed, and what all the blocks skipped."""
    rows, skipped = Counter[str](), Counter[tuple[str, str]]()
    for block, size in zip(blocks, sizes, strict=True):
        rows[block.file] += size
        skipped += Counter({(block.file, kind): count for kind, count in block.skipped.items()})
    own = [(block.file, note) for block in firsts for note in block.notes]
    own += [(file, f"Skipped {count:,} {kind}(s).") for (file, kind), count in skipped.items()]
    if len(rows) == 1:
        return [note for _, note in dict.fromkeys(own)]
    return [
        *(f"Skipped {file}: it has no rows." for file, count in rows.items() if not count),
        *(f"{file}: {note}" for file, note in dict.fromkeys(own)),
        f"Read {len(rows):,} files as one table.",
    ]
