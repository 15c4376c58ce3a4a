"""Parse each piece by itself, yet give every column the type that it would have if the file were read whole.

Each piece reports how its columns are written. If the sum of the reports overrules a piece, all are read again.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import decoded, is_number, is_text, packed, whole
from ironsieve.parallel.chunks import Chunks
from ironsieve.tables.draft import Choices
from ironsieve.tables.joining import common_type, shared_names
from ironsieve.tables.leaks import may_hold_text
from ironsieve.tables.numerals import Census, Texts, Verdict
from ironsieve.tables.pieces import Piece
from ironsieve.tables.sheet import Sheet

Header = tuple[str, tuple[str, ...]]
"""A file and its column names. In JSON they can differ from piece to piece."""
Verdicts = Mapping[str, Mapping[str, Verdict]]
"""By file and column."""

_NUMERIC = {"empty", "point", "comma"}


class _Seen(NamedTuple):
    """Of one column, in some pieces."""

    census: Census
    verdicts: frozenset[str]
    types: frozenset[Any]

    def plus(self, other: "_Seen") -> "_Seen":
        return _Seen(self.census + other.census, self.verdicts | other.verdicts, self.types | other.types)


@dataclass
class _Report:
    sheets: dict[Header, Sheet] = field(default_factory=dict)
    """Without their columns."""
    seen: dict[Header, list[_Seen]] = field(default_factory=dict)
    rows: list[int] = field(default_factory=list)

    def plus(self, other: "_Report") -> "_Report":
        sheets, seen = self.sheets | other.sheets, self.seen | other.seen
        for header in self.sheets.keys() & other.sheets.keys():
            first = self.sheets[header]
            sheets[header] = replace(first, skipped=first.skipped + other.sheets[header].skipped)
            seen[header] = list(map(_Seen.plus, self.seen[header], other.seen[header]))
        return _Report(sheets, seen, self.rows + other.rows)


class Parsed(NamedTuple):
    number: int
    header: Header
    columns: list[Any]
    """Packed: integers are narrow, and text is a dictionary."""
    report: _Report


@dataclass(frozen=True)
class Schema:
    names: list[str]
    types: list[Any]
    padded: set[int]
    """Columns of digits that only their leading zeros keep text."""
    places: dict[Header, dict[str, int]]

    def packed(self, piece: Parsed, position: int) -> Any:
        """A column with the right values, in any type that holds them."""
        place, kind = self.places[piece.header].get(self.names[position]), self.types[position]
        if place is None:
            return pa.nulls(len(piece.columns[0]), kind)
        column = piece.columns[place]
        as_good = (pa.types.is_integer(kind) and pa.types.is_integer(column.type)) or (
            kind == pa.string() and pa.types.is_dictionary(column.type) and is_text(column.dictionary)
        )
        return column if as_good or column.type == kind else _cast(column, kind)

    def column(self, piece: Parsed, position: int) -> Any:
        return _cast(self.packed(piece, position), self.types[position])


def _cast(column: Any, kind: Any) -> Any:
    return column if column.type == kind else decoded(column).cast(kind, safe=False)


class Settled(NamedTuple):
    pieces: Chunks[Parsed]
    """Only those that have rows."""
    schema: Schema
    rows: list[int]
    """Of every piece."""
    sheets: list[Sheet]
    notes: list[tuple[str, list[str], Counter[str]]]


def settle(pieces: Chunks[tuple[int, Piece]], missing: tuple[str, ...], choices: Choices) -> Settled:
    def parsed_by(verdicts: Verdicts, doing: str) -> tuple[Chunks[Parsed], _Report]:
        parsed = pieces.map(partial(_parse, missing, verdicts)).stored(doing)
        return parsed, parsed.map(lambda piece: piece.report).reduce(_Report.plus, "Checking types")

    parsed, report = parsed_by({}, "Reading")
    if not report.sheets:
        raise InputError("The table has no rows.")
    names = shared_names(sheets := list(report.sheets.values()))
    verdicts, overruled = _verdicts(report, choices.lenient(names, sheets))
    if overruled:
        del parsed  # Frees its scratch space.
        parsed, report = parsed_by(overruled, "Reading again")
        names = shared_names(sheets := list(report.sheets.values()))
    places = {
        header: {name: index for index, name in enumerate(sheet.names or ())}
        for header, sheet in report.sheets.items()
    }
    types = [
        _type_of(
            {
                kind
                for header, place in places.items()
                if name in place
                for kind in report.seen[header][place[name]].types
            }
        )
        for name in names
    ]
    padded = {position for position, name in enumerate(names) if verdicts[name] - {"empty"} == {"padded"}}
    notes: dict[str, tuple[str, list[str], Counter[str]]] = {}
    for sheet in sheets:
        notes.setdefault(sheet.file, (sheet.file, sheet.notes, Counter()))[2].update(sheet.skipped)
    return Settled(
        parsed.only(report.rows),
        Schema(names, types, padded, places),
        report.rows,
        sheets,
        list(notes.values()),
    )


def _type_of(kinds: set[Any]) -> Any:
    """Text, where nothing else holds them all."""
    if len(kinds) > 1:
        kinds = {kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds}
    try:
        return common_type(kinds)
    except pa.ArrowException:
        return pa.string()


def _verdicts(report: _Report, lenient: set[str]) -> tuple[dict[str, set[Verdict]], Verdicts]:
    """Each column's verdicts, one for each way its files are written, and those that some piece did not reach."""
    columns: dict[str, dict[str, tuple[Sheet, str, _Seen]]] = {}
    for header, sheet in report.sheets.items():
        for name, own_name, seen in zip(sheet.names or (), header[1], report.seen[header], strict=True):
            files = columns.setdefault(name, {})
            files[sheet.file] = (
                sheet,
                own_name,
                files[sheet.file][2].plus(seen) if sheet.file in files else seen,
            )
    reached, overruled = {}, dict[str, dict[str, Verdict]]()
    for name, files in columns.items():
        strict = name not in lenient and not may_hold_text(name)
        found = {file: _verdict(seen, sheet, strict) for file, (sheet, _, seen) in files.items()}
        if not set(found.values()) <= _NUMERIC and len(set(found.values())) > 1:
            total = reduce(_Seen.plus, (seen for _, _, seen in files.values()))
            found = {file: _verdict(total, sheet, strict) for file, (sheet, _, _) in files.items()}
        reached[name] = set(found.values())
        for file, (sheet, own_name, seen) in files.items():
            harmless = {found[file], "other"} if found[file] == "empty" else {found[file]}
            if sheet.untyped and not seen.verdicts <= harmless | (
                {"empty"} if found[file] != "text" else set()
            ):
                overruled.setdefault(file, {})[own_name] = found[file]
    return reached, overruled


def _verdict(seen: _Seen, sheet: Sheet, strict: bool) -> Verdict:
    """ "empty" also stands for dates and the like, which need no verdict as long as the pieces agree."""
    if "other" in seen.verdicts:
        return (
            "empty"
            if seen.verdicts <= {"other", "empty"} and _type_of(set(seen.types)) != pa.string()
            else "text"
        )
    return "empty" if seen.verdicts == {"empty"} else seen.census.verdict(sheet.decimal_comma, strict)


def _parse(missing: tuple[str, ...], verdicts: Verdicts, numbered: tuple[int, Piece]) -> Parsed:
    number, piece = numbered
    given = verdicts.get(piece.file, {})
    with piece.locating():
        sheet = piece.parse(given)
        header = piece.file, tuple(sheet.names or ())
        if not sheet.rows:
            return Parsed(number, header, [], _Report(rows=[0]))
        columns, seen = zip(
            *(
                _typed(column, name, sheet, missing, given.get(name))
                for name, column in zip(header[1], sheet.columns, strict=True)
            ),
            strict=True,
        )
    bare = replace(sheet, columns=[], line_of=(1).__add__, file=piece.file)
    return Parsed(
        number,
        header,
        [whole(packed(column)) for column in columns],
        _Report({header: bare}, {header: list(seen)}, [sheet.rows]),
    )


def _typed(
    column: Any, name: str, sheet: Sheet, missing: tuple[str, ...], given: Verdict | None
) -> tuple[Any, _Seen]:
    verdict: str
    if given and not pa.types.is_nested(column.type):
        column = column.cast(pa.string())
    if is_text(column):
        texts = Texts(column, missing)
        census = texts.census()
        verdict = reading = given or census.verdict(sheet.decimal_comma, strict=False)
        if sheet.untyped:
            column = texts.read_as(reading, lambda row: f"Line {sheet.line_of(row):,}, column {name!r}")
        column = column.cast(pa.string()) if is_text(column) else column
    elif is_number(column) and column.null_count < len(column):
        census = Census.of_numbers(column)
        verdict = census.verdict(sheet.decimal_comma, strict=False)
    else:
        census, verdict = Census(), "empty" if column.null_count == len(column) else "other"
    return column, _Seen(census, frozenset([verdict]), frozenset([column.type]))
