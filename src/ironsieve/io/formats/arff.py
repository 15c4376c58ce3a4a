"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import (
    ArrowColumn,
    blanked,
    from_codes,
    from_numbers,
    from_texts,
    is_among,
    is_text,
    to_dictionary,
)
from ironsieve.io.chunk import MISSING, Chunk, ReadOptions, TextReader
from ironsieve.io.cleaning import unique_names
from ironsieve.io.formats.csv_lines import whole_lines
from ironsieve.io.formats.delimited import parse
from ironsieve.io.formats.dialect import Dialect
from ironsieve.io.formats.sparse import sparse_matrix, unrounded
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix

_QUOTED = r"""'(?:[^'\\\r\n]|\\.)*'|"(?:[^"\\\r\n]|\\.)*\""""
_VALUE = rf"{_QUOTED}|[^,\s{{}}](?:[^,{{}}]*[^,\s{{}}])?"
_TOKEN = rf"{_QUOTED}|[^,\s{{}}]+|[{{}}]"
_CELL = rf",[ \t]*((?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)"
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+))\s*(.*)")
_PAIR = re.compile(rf"\s*(\d+)\s+({_VALUE})\s*(?:,|$)")
_NUMERIC = ("numeric", "real", "integer")
_JAVA_DATES = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "EEEE": "%A", "E": "%a", "d": "%d"},
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"},
}


@dataclass
class _Attribute:
    name: str
    kind: str
    """Empty for one that lists its `values`."""
    values: list[str]
    date_format: str

    @property
    def is_number(self) -> bool:
        """A flag reads the same as a number and as a name."""
        return self.kind in _NUMERIC or self.values == ["0", "1"]

    @cached_property
    def _python_format(self) -> str:
        return re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda found: _JAVA_DATES.get(found[0], _JAVA_DATES.get(found[2], found[0])).strip("'"),
            self.date_format,
        )

    def value(self, text: str) -> float | str:
        """Read a number, a date in microseconds, or a name."""
        try:
            if self.kind != "date":
                return float(text) if self.is_number else text
            instant = datetime.strptime(text.strip(), self._python_format)
        except (ValueError, re.error):
            raise InputError(
                f", column {self.name!r}: {text!r} is not a "
                f"{'number' if self.is_number else f'date of the form {self.date_format}'}. Correct it, or read "
                "it as missing with --missing TEXT."
            ) from None
        elapsed = instant.replace(tzinfo=instant.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
        return elapsed // timedelta(microseconds=1)

    def as_array(self, values: list[Any]) -> pa.Array:
        """Make an Arrow array of dates or names that `value` gave."""
        if self.kind == "date":
            return from_numbers(np.array(values, np.int64)).cast(pa.timestamp("us"))
        return from_texts(values).dictionary_encode()


def reader(head: bytes, options: ReadOptions) -> TextReader:
    data = re.search(rb"(?i)[\r\n][ \t]*@data\b(?:\s|%[^\r\n]*)*+(?=(.))", head)
    if not data:
        raise EOFError("This ARFF file has no @data line, or no rows after it.")
    declarations = _lines(head[: data.start()], 1).items()
    attributes = [
        _attribute(line, number) for number, line in declarations if line[:9].lower() != "@relation"
    ]
    if not attributes:
        raise InputError("This ARFF file has no @attribute line.")
    check_width(len(attributes), MOST_MATRIX_COLUMNS)
    names = unique_names([attribute.name for attribute in attributes], len(attributes))
    texts = frozenset(name for name, each in zip(names, attributes, strict=True) if not each.is_number)
    about = Chunk([], names, label=names[-1])  # As in Weka.
    dialect = Dialect(",", names, ["?", *options.missing], texts, about, keeps_rows=options.keeps_rows)
    read, whole_rows = (_read_sparse, None) if data[1] == b"{" else (_read_dense, whole_lines)
    return TextReader(partial(read, attributes, dialect), data.end(), whole_rows)


def _lines(text: bytes, first_line: int) -> dict[int, str]:
    """Give by number the lines that hold more than a comment, without it."""
    if b"%" in text:
        text = re.sub(rb"(%b)|%%[^\r\n]*" % _QUOTED.encode(), lambda found: found[1] or b"", text)
    numbered = enumerate(text.splitlines(), first_line)
    return {number: own for number, line in numbered if (own := line.decode().strip())}


def _attribute(line: str, number: int) -> _Attribute:
    if not (found := _ATTRIBUTE.fullmatch(line)):
        raise InputError(f"Line {number:,} is not an @attribute with a name and a type: {line[:60]!r}")
    name, listed, kind, date_format = found.groups("")
    if kind.lower() not in (*_NUMERIC, "string", "date", ""):
        raise InputError(f"Line {number:,}: attributes of type {kind!r} cannot be read.")
    values = list(map(_unquoted, re.findall(_VALUE if "," in listed else _TOKEN, listed)))
    return _Attribute(
        _unquoted(name), kind.lower(), values, _unquoted(date_format) or "yyyy-MM-dd'T'HH:mm:ss"
    )


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"":
        return text
    return re.sub(
        r"\\(.)", lambda found: {"n": "\n", "r": "\r", "t": "\t"}.get(found[1], found[1]), text[1:-1]
    )


def _read_dense(
    attributes: list[_Attribute], dialect: Dialect, text: bytes, first_line: int, _: Collection[str]
) -> Chunk:
    try:
        is_csv = not any(mark in text for mark in b"%'\"")
        chunk: Any = parse(dialect, text if is_csv else _as_csv(text, len(attributes)), first_line, ())
    except InputError:
        chunk = parse(dialect, _as_csv(text, len(attributes)), first_line, ())

    def declared(column: ArrowColumn, attribute: _Attribute) -> ArrowColumn:
        if attribute.is_number and not (attribute.kind and is_text(column)):
            return column
        gaps = [*dialect.missing, *(MISSING if attribute.is_number else [""] * (attribute.kind == "date"))]
        present = blanked(column, is_among(pc.utf8_trim_whitespace(column), gaps))
        codes, texts = to_dictionary(pc.utf8_rtrim(present, "\0"))
        values = []
        try:
            for each in texts:
                values.append(attribute.value(each))
        except InputError as error:
            raise InputError(f"Line {chunk.line_of((codes == len(values)).argmax()):,}{error}") from None
        return column if attribute.is_number else from_codes(codes, attribute.as_array(values))

    return replace(chunk, columns=list(map(declared, chunk.columns, attributes)))


def _as_csv(text: bytes, width: int) -> bytes:
    """Rewrite rows in the spelling of CSV, each on its line. Weka splits at any run of commas and white space."""
    split, split_at_commas, lines = re.compile(_TOKEN).findall, re.compile(_CELL).findall, _lines(text, 0)

    @cache
    def cell(token: str) -> str:
        value = _unquoted(token.strip())
        # A quoted ? is a value. The NUL keeps it so until the bare ones have been read as missing.
        return '"{}"'.format("?\0" if value == "?" != token.strip() else value.replace('"', '""'))

    def row(line: str) -> str:
        tokens = split_at_commas("," + (line if "," in line else line.replace("\t", ",")))
        if len(tokens) != width and len(words := split(line)) == width:
            tokens = words
        return ",".join(map(cell, tokens)) if line else ""

    return "\n".join(row(lines.get(number, "")) for number in range(max(lines, default=0) + 1)).encode()


def _read_sparse(
    attributes: list[_Attribute], dialect: Dialect, text: bytes, first_line: int, _: Collection[str]
) -> Chunk:
    """A value that is left out is 0, or the first that its attribute declares."""
    levels: dict[int, dict[Hashable, int]] = {
        index: {value: code for code, value in enumerate(each.values or [0 if each.kind == "date" else ""])}
        for index, each in enumerate(attributes)
        if not each.is_number
    }
    lines, cells, written = _lines(text, first_line), [], []
    for row, (number, line) in enumerate(lines.items()):
        try:
            if line[0] + line[-1] != "{}" or _PAIR.sub("", line[1:-1]).strip():
                raise InputError(f" is not {{index value, ...}}: {line[:60]!r}")
            for position, token in _PAIR.findall(line[1:-1]):
                if (index := int(position)) >= len(attributes):
                    raise InputError(f": there is no attribute {index}.")
                value = np.nan if token in dialect.missing else attributes[index].value(_unquoted(token))
                is_coded = index in levels and token not in dialect.missing
                cells.append(
                    (row, index, levels[index].setdefault(value, len(levels[index])) if is_coded else value)
                )
                written.append(token)
        except InputError as error:
            raise InputError(f"Line {number:,}{error}") from None
    rows, columns, values = np.array(cells, float).reshape(-1, 3).T
    found = rows.astype(int), columns.astype(int), values
    numbers = sparse_matrix(*found, list(lines), len(attributes), "attribute")
    matrix = Matrix(numbers, {index: attributes[index].as_array(list(own)) for index, own in levels.items()})
    return replace(dialect.about, columns=unrounded(matrix, *found, from_texts(written)))
