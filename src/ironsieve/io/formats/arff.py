"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import (
    blanked,
    from_codes,
    from_numbers,
    from_texts,
    is_among,
    is_text,
    matches,
    to_dictionary,
)
from ironsieve.io.chunk import MISSING, NUMBER, Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import clean_texts, unique_names
from ironsieve.io.formats.csv_lines import whole_lines
from ironsieve.io.formats.delimited import parse
from ironsieve.io.formats.dialect import Dialect
from ironsieve.io.formats.sparse import sparse_matrix, unrounded
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix

_QUOTED = r"""'(?:[^'\\\r\n]|\\.)*'|"(?:[^"\\\r\n]|\\.)*\""""
_VALUE = rf"{_QUOTED}|[^,\s{{}}](?:[^,{{}}]*[^,\s{{}}])?"
_TOKEN = rf"{_QUOTED}|[^,\s{{}}]+|[{{}}]"
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*(.*)", re.IGNORECASE)
_PAIR = re.compile(rf"\s*(\d+)\s+({_VALUE})\s*(?:,|$)")
_QUESTION_MARK = "?\0"
"""Stands for a quoted ?, which is a value, until the bare ones have been read as missing."""
_JAVA_DATES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "EEEE": "%A",
    "E": "%a",
    "M": "%m",
    "d": "%d",
}
_JAVA_TIMES = {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"}


@dataclass
class _Attribute:
    name: str
    kind: str
    """One of numeric, nominal, string and date."""
    values: list[str]
    date_format: str

    @property
    def is_number(self) -> bool:
        """A flag reads the same as a number and as a name."""
        return self.kind == "numeric" or self.values == ["0", "1"]


def reader(head: bytes, options: ReadOptions) -> TextReader:
    data = re.search(rb"(?i)[\r\n][ \t]*@data\b(?:\s|%[^\r\n]*)*+(?=(.))", head)
    if not data:
        raise EOFError("This ARFF file has no @data line, or no rows after it.")
    attributes = _attributes(_without_comments(head[: data.start()]))
    check_width(len(attributes), MOST_MATRIX_COLUMNS)
    names = unique_names([attribute.name for attribute in attributes], len(attributes))
    is_sparse = data[1] == b"{"
    texts = frozenset(name for name, each in zip(names, attributes, strict=True) if not each.is_number)
    dialect = Dialect(",", names, ["?", *options.missing], texts, keeps_rows=options.keeps_rows)

    def read(text: bytes, first_line: int, as_text: Collection[str]) -> Chunk:
        chunk = (_read_sparse if is_sparse else _read_dense)(
            _without_comments(text), first_line, attributes, dialect
        )
        return replace(chunk, label=names[-1])  # As in Weka.

    return TextReader(read, data.end(), None if is_sparse else whole_lines)


def _without_comments(text: bytes) -> bytes:
    if b"%" not in text:
        return text
    return re.sub(rb"(%b)|%%[^\r\n]*" % _QUOTED.encode(), lambda found: found[1] or b"", text)


def _attributes(header: bytes) -> list[_Attribute]:
    attributes = []
    for number, raw in enumerate(header.splitlines(), 1):
        line = raw.decode().strip()
        if not line or line.lower().startswith("@relation"):
            continue
        if not (found := _ATTRIBUTE.fullmatch(line)):
            raise InputError(f"Line {number:,} is not an @attribute with a name and a type: {line[:60]!r}")
        name, kind = _unquoted(found[1]), found[2].lower()
        listed = found[2][1:-1] if kind[0] == "{" else ""
        values = list(map(_unquoted, re.findall(_VALUE if "," in listed else _TOKEN, listed)))
        kind = "nominal" if kind[0] == "{" else "numeric" if kind in ("real", "integer") else kind
        if kind not in ("numeric", "nominal", "string", "date"):
            raise InputError(f"Line {number:,}: attributes of type {kind!r} cannot be read.")
        attributes.append(_Attribute(name, kind, values, _unquoted(found[3]) or "yyyy-MM-dd'T'HH:mm:ss"))
    if not attributes:
        raise InputError("This ARFF file has no @attribute line.")
    return attributes


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"":
        return text
    return re.sub(
        r"\\(.)", lambda found: {"n": "\n", "r": "\r", "t": "\t"}.get(found[1], found[1]), text[1:-1]
    )


def _read_dense(body: bytes, first_line: int, attributes: list[_Attribute], dialect: Dialect) -> Chunk:
    @cache
    def as_csv(quoted: bytes) -> bytes:
        value = _unquoted(quoted.decode().strip())
        return b'"%b"' % (_QUESTION_MARK if value == "?" else value).replace('"', '""').encode()

    def with_commas(line: bytes) -> bytes:
        tokens = re.findall(_TOKEN.encode(), line)
        if len(tokens) == len(attributes):
            return b",".join(tokens)
        return line if b"," in line else line.replace(b"\t", b",")

    def parsed(rows: bytes) -> Chunk:
        if b"'" in rows or b'"' in rows:
            rows = re.sub(
                rb"(?<![^,\r\n])[ \t]*(?:%b)" % _QUOTED.encode(), lambda found: as_csv(found[0]), rows
            )
        return parse(dialect, rows, first_line, ())

    try:
        chunk = parsed(body)
    except InputError:  # Weka splits at any run of commas and white space.
        chunk = parsed(b"\n".join(map(with_commas, body.splitlines())))
    line_of: Any = chunk.line_of

    def declared(column: Any, attribute: _Attribute) -> Any:
        if attribute.kind == "numeric" and is_text(column):
            trimmed = clean_texts(column.combine_chunks())
            sound = matches(trimmed, NUMBER) | is_among(trimmed, [*MISSING, *dialect.missing])
            if not sound[row := int(sound.argmin())]:
                raise _not_a_number(trimmed[row].as_py(), attribute, line_of(row))
        if attribute.is_number:
            return column
        column = blanked(column, is_among(pc.utf8_trim_whitespace(column), dialect.missing))
        if attribute.kind != "date":
            return pc.utf8_rtrim(column, "\0").dictionary_encode()
        codes, dates = to_dictionary(column)
        return from_codes(
            codes, _dates(dates, attribute, lambda code: line_of(int((codes == code).argmax())))
        )

    return replace(chunk, columns=list(map(declared, chunk.columns, attributes)))


def _read_sparse(body: bytes, first_line: int, attributes: list[_Attribute], dialect: Dialect) -> Chunk:
    """A value that is left out is 0, or the first that its attribute declares."""
    levels = {
        index: {value: code for code, value in enumerate(each.values or [""])}
        for index, each in enumerate(attributes)
        if not each.is_number
    }
    lines = {
        number: own.decode()
        for number, line in enumerate(body.splitlines(), first_line)
        if (own := line.strip())
    }
    cells: list[tuple[int, int, float]] = []
    written = []
    for row, (number, line) in enumerate(lines.items()):
        if line[0] + line[-1] != "{}" or _PAIR.sub("", line[1:-1]).strip():
            raise InputError(f"Line {number:,} is not {{index value, ...}}: {line[:60]!r}")
        for position, text in _PAIR.findall(line[1:-1]):
            if (index := int(position)) >= len(attributes):
                raise InputError(f"Line {number:,}: there is no attribute {index}.")
            if text in dialect.missing:
                value = np.nan
            elif index in levels:
                value = levels[index].setdefault(_unquoted(text), len(levels[index]))
            else:
                value = _number(text, attributes[index], number)
            cells.append((row, index, value))
            written.append(text)
    rows, columns, values = np.array(cells, float).reshape(-1, 3).T
    found = rows.astype(int), columns.astype(int), values

    def values_of(index: int) -> Any:
        if attributes[index].kind != "date":
            return from_texts(list(levels[index])).dictionary_encode()
        return _dates(
            levels[index],
            attributes[index],
            lambda code: list(lines)[int(rows[(columns == index) & (values == code)][0])],
        )

    numbers = sparse_matrix(*found, list(lines), len(attributes), "attribute")
    matrix = Matrix(numbers, {index: values_of(index) for index in levels})
    return Chunk(unrounded(matrix, *found, from_texts(written)), dialect.names)


def _number(text: str, attribute: _Attribute, line: int) -> float:
    with suppress(ValueError):
        return float(_unquoted(text))
    raise _not_a_number(text, attribute, line)


def _not_a_number(text: str, attribute: _Attribute, line: int) -> InputError:
    return InputError(
        f"Line {line:,}, column {attribute.name!r}: {text!r} is not a number. Correct it, or read it as "
        "missing with --missing TEXT."
    )


def _dates(texts: Iterable[str], attribute: _Attribute, line_of: Callable[[int], int]) -> Any:
    def directive(found: re.Match[str]) -> str:
        known = _JAVA_DATES | _JAVA_TIMES
        return found[1] if found[1] is not None else known.get(found[0], known.get(found[2], found[0]))

    pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*", directive, attribute.date_format)
    instants = []
    for code, text in enumerate(texts):
        try:
            instant = datetime.strptime(text.strip(), pattern) if text else datetime(1970, 1, 1)
        except (ValueError, re.error) as error:
            raise InputError(
                f"Line {line_of(code):,}, column {attribute.name!r}: {text!r} is not a date of the form "
                f"{attribute.date_format}."
            ) from error
        instants.append(instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant)
    return from_numbers(np.array(instants, "M8[us]").view(np.int64)).cast(pa.timestamp("us"))
