"""Parse files block by block, match their columns by name, and add up what each block shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any, NamedTuple, cast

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
from ironsieve.schema.infer import Survey
from ironsieve.schema.names import name_key
from ironsieve.schema.summary import Summaries, summarise_all

Header = tuple[str, Sequence[str]]
"""A file and its column names. In JSON they can differ from block to block."""


class _Parsed(NamedTuple):
    header: Header
    cells: Cells
    report: "_Report"


@dataclass
class _Report:
    """What some blocks showed."""

    about: dict[Header, Chunk] = field(default_factory=dict)
    """One chunk with each header, if possible one that had rows, without its columns."""
    summaries: dict[Header, Summaries] = field(default_factory=dict)
    rows: list[int] = field(default_factory=list)
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    matrices: int = 0

    def merged(self, other: "_Report") -> "_Report":
        summaries = self.summaries | other.summaries
        for header in self.summaries.keys() & other.summaries.keys():
            summaries[header] = self.summaries[header].merged(other.summaries[header])
        return _Report(
            self.about | other.about | {header: self.about[header] for header in self.summaries},
            summaries,
            self.rows + other.rows,
            self.skipped + other.skipped,
            self.matrices + other.matrices,
        )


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
    report = chunks.map(lambda chunk: chunk.report).reduce(_Report.merged, "Checking types")
    files = list(dict.fromkeys(file for file, _ in report.about))
    filled = {file for file, _ in report.summaries}
    if not filled:
        raise InputError(f"{files[0] + ': ' if files else ''}The table has no rows.")
    notes += [f"Skipped {file}: it has no rows." for file in files if file not in filled]
    about = {header: report.about[header] for header in report.summaries}
    names, places = _matched(about, known, needed)
    notes += _notes(files, about, report.skipped)
    rows, first = sum(report.rows), next(iter(about.values()))
    chunks = chunks.only(report.rows)
    cells, summaries = chunks.map(partial(_aligned, places, about, len(names))), None
    if report.matrices == len(report.rows):
        matrices = [(chunk.cells.columns, places[chunk.header]) for chunk in chunks]
        if (matrix := joined_matrices(matrices, len(names))) is not None:
            cells = LocalChunks.of([Cells(matrix, rows)])
    elif not report.matrices:
        placed = (own.placed(places[header], len(names)) for header, own in report.summaries.items())
        summaries = reduce(Summaries.merged, placed).completed(rows, len(names))
    return Survey(
        cells,
        rows,
        len(names),
        names,
        summarise_all(cells, rows, len(names)) if summaries is None else summaries,
        missing,
        is_file=True,
        label=first.label,
        index=_positions(places, {header: chunk.index for header, chunk in about.items()}),
        unnamed=_positions(places, {header: chunk.unnamed for header, chunk in about.items()}),
        has_open_columns=all(chunk.omitted for chunk in about.values()),
        is_indexed=all(chunk.omitted == "zero" for chunk in about.values()),
        guessed_from_rows=any(chunk.guessed_from_rows for chunk in about.values()),
    )


def _positions(places: dict[Header, Sequence[int]], names: dict[Header, Collection[Any]]) -> set[int]:
    """Find where in the table some columns of each header stand."""
    return {
        position
        for header, own in zip(names, map(set, names.values()), strict=True)
        if own
        for name, position in zip(header[1], places[header], strict=True)
        if name in own
    }


def _parse(
    missing: tuple[str, ...], plain: frozenset[str], as_text: Collection[str], block: Block
) -> _Parsed:
    chunk = parsed(block, as_text)
    names = chunk.names if isinstance(chunk.names, Ranges) else tuple(chunk.names or ())
    written = names if plain and not isinstance(names, Ranges) else ()
    if respelled := {name for name in written if name not in as_text and name_key(name) in plain}:
        chunk = parsed(block, {*as_text, *respelled})
    header, columns = (block.file, names), without_missing(chunk.columns, missing)
    skipped = Counter({(block.file, kind): count for kind, count in chunk.skipped.items()})
    report = _Report({header: replace(chunk, columns=[], line_of=None)}, {}, [chunk.rows], skipped)
    if isinstance(columns, Matrix):
        report.matrices = 1
    else:
        columns = [prepared(column, chunk, missing) for column in columns]
    if chunk.rows:
        report.summaries[header] = Summaries() if report.matrices else Summaries.of(columns, chunk)
    return _Parsed(header, Cells(columns, chunk.rows), report)


def _matched(
    about: dict[Header, Chunk], known: Sequence[Any], needed: Sequence[int]
) -> tuple[Sequence[Any], dict[Header, Sequence[int]]]:
    """List all names, and where each header's columns go. Order, case and punctuation do not matter."""
    places: dict[Header, Sequence[int]] = {}
    is_nested = all(chunk.omitted == "missing" for chunk in about.values())
    if len(about) == 1 and not known and not is_nested:
        ((_, own),) = about
        if isinstance(own, Ranges) or len(set(own)) == len(own):
            return own if isinstance(own, Ranges) else list(own), dict.fromkeys(
                about, Ranges([range(len(own))])
            )
    numbered: Any = known or Ranges([], as_names=True)
    if all(isinstance(each, Ranges) for each in (numbered, *(own for _, own in about))):
        spelling = {name_key(part): part for part in numbered.parts if isinstance(part, str)}
        for header in about:
            parts = cast(Ranges, header[1]).parts
            numbered, places[header] = numbered.extended(
                Ranges(map(spelling.get, parts, parts), as_names=True)
            )
        return numbered, places
    positions = {name: position for position, name in enumerate(known)}
    in_file = defaultdict[str, set[str]](set)  # Two names in one file are two columns, in whichever blocks.
    for file, own in about:
        in_file[file].update(own)
    for header in about:
        new = set(header[1]).difference(positions)
        unused = {name_key(name): name for name in positions if name not in in_file[header[0]]} if new else {}
        own = (
            [unused.pop(name_key(name), name) if name in new else name for name in header[1]]
            if unused
            else header[1]
        )
        places[header] = [positions.setdefault(name, len(positions)) for name in own]
    names = list(positions)
    if is_nested:
        names[len(known) :] = _in_tree_order(names[len(known) :])
        moved = {positions[name]: position for position, name in enumerate(names)}
        places = {header: [moved[position] for position in place] for header, place in places.items()}
    required = set(needed if known else positions.values())
    for (file, _), place in places.items():
        if not about[file, _].omitted and (absent := sorted(required.difference(place))):
            other = next(
                (each for (each, _), own in places.items() if absent[0] in own), "the training table"
            )
            more = f" (nor {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            raise InputError(f"{file} has no column {names[absent[0]]!r}{more}, but {other} has.")
    return names, places


def _in_tree_order(names: list[str]) -> list[str]:
    """Put the inner fields of each JSON record together, wherever in the file each first appears."""
    ranks: dict[str, int] = {}

    def path(name: str) -> list[int]:
        return [
            ranks.setdefault(prefix, len(ranks)) for prefix in accumulate(name.split("."), "{}.{}".format)
        ]

    return sorted(names, key=path)


def _aligned(
    places: dict[Header, Sequence[int]], about: dict[Header, Chunk], width: int, chunk: _Parsed
) -> Cells:
    cells, place = chunk.cells, places[chunk.header]
    if Ranges([range(width)]) == place and not isinstance(cells.columns, Matrix):
        return cells
    is_zero = about[chunk.header].omitted == "zero"
    columns = [from_numbers(np.zeros(cells.rows, np.int8)) if is_zero else pa.nulls(cells.rows)] * width
    for own, position in reversed(list(enumerate(place))):  # Of a name that comes twice, the first counts.
        columns[position] = cells.column(own)
    return Cells(columns, cells.rows)


def _notes(files: list[str], about: dict[Header, Chunk], skipped: Counter[tuple[str, str]]) -> list[str]:
    own = [(file, note) for (file, _), chunk in about.items() for note in chunk.notes]
    own += [(file, f"Skipped {count:,} {kind}(s).") for (file, kind), count in skipped.items() if count]
    if len(files) == 1:
        return [note for _, note in dict.fromkeys(own)]
    return [
        *(f"{file}: {note}" for file, note in dict.fromkeys(own)),
        f"Read {len(files):,} files as one table.",
    ]
