"""Cut files into pieces of whole rows, each of which can be read by itself."""

import codecs
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ironsieve.errors import InputError
from ironsieve.io.arrow import is_text
from ironsieve.io.files import Inputs, Source, naming
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long
from ironsieve.tables.delimited import NoRows, as_utf8, decoding
from ironsieve.tables.dialect import SAMPLE_ROWS, find_dialect
from ironsieve.tables.formats import binary_format, parquet, read_as, text_format
from ironsieve.tables.loading import tidied
from ironsieve.tables.numerals import typed
from ironsieve.tables.records import line_at, whole_records
from ironsieve.tables.sheet import ReadOptions, Sheet

PIECE_CELLS = 2**22
PIECE_BYTES = 2**25
HEAD_BYTES = 2**20


class NotInPieces(Exception):
    """Workbooks, .mat files and the sparse formats are read whole."""


class Piece(NamedTuple):
    file: str
    parse: Callable[[Collection[str]], Sheet]
    """Takes the names of columns to leave as text."""
    lines_before: int = 0
    carried_bytes: int = 0
    """How much of the file it holds, rather than points to."""

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Make errors name the file, and count lines from its start."""

        def renumbered(line: re.Match[str]) -> str:
            return f"Line {int(line[1].replace(',', '')) + self.lines_before:,}"

        with naming(self.file):
            try:
                yield
            except InputError as error:
                raise InputError(re.sub(r"^Line (\d+(?:,\d+)*)", renumbered, str(error))) from error


def table_bytes(inputs: Inputs) -> float:
    """An estimate of the text in the files. A value in Parquet counts as two bytes."""
    total = 0.0
    for source in inputs:
        with naming(source.name):
            if source.starts_with(b"PAR1"):
                with parquet.opened(source.stream) as file:
                    total += max(source.size, 2 * file.metadata.num_rows * file.metadata.num_columns)
            else:
                total += source.size
    return total


def pieces(inputs: Inputs, options: ReadOptions, by_path: bool) -> Iterator[Piece]:
    """With `by_path`, pieces point into the files where they can, so that other machines can read them."""
    for source in inputs:
        source = source if by_path else replace(source, path=None)
        with naming(source.name):
            yield from (
                _parquet_pieces(source) if source.starts_with(b"PAR1") else _text_pieces(source, options)
            )


def _parquet_pieces(source: Source) -> Iterator[Piece]:
    with parquet.opened(source.stream) as file:
        if source.path:
            for group in range(file.num_row_groups):
                yield Piece(source.name, partial(_read_group, source.path, group))
        else:
            for batch in file.iter_batches(max(1, PIECE_CELLS // max(1, file.metadata.num_columns))):
                yield Piece(source.name, partial(_as_read, tidied(parquet.as_sheet(batch))), 0, batch.nbytes)


def _read_group(path: Path, group: int, _: object) -> Sheet:
    with parquet.opened(path) as file:
        return tidied(parquet.as_sheet(file.read_row_group(group)))


def _as_read(sheet: Sheet, _: object) -> Sheet:
    return sheet


@dataclass(frozen=True)
class _Reader:
    """What the start of a text file showed."""

    format: str
    options: ReadOptions
    names: list[str]
    preamble: bytes = b""

    def parse(self, content: Callable[[], bytes], as_text: Collection[str]) -> Sheet:
        texts = self.options.texts | {index for index, name in enumerate(self.names) if name in as_text}
        try:
            sheet = read_as(
                self.format, self.preamble + as_utf8(content(), None), replace(self.options, texts=texts)
            )
        except NoRows:
            return Sheet([], None)
        return tidied(sheet, self.names)


def _text_pieces(source: Source, options: ReadOptions) -> Iterator[Piece]:
    if binary_format(source.stream.read(8)):
        raise NotInPieces
    source.stream.seek(0)
    is_utf16 = source.starts_with(codecs.BOM_UTF16_LE) or source.starts_with(codecs.BOM_UTF16_BE)
    encoding = options.encoding or ("utf-16" if is_utf16 else None)
    take, path = (_transcoding(source, encoding), None) if encoding else (source.read, source.path)
    text, ended = _head(take)
    head = as_utf8(text if ended else text[: whole_records(text, None)], None)
    reader, later, size = _readers(head, ended, options)
    start = lines = 0
    while True:
        more = take(max(size - len(text), len(text)))
        text += more
        end = whole_records(text, reader.options.dialect) if more else len(text)
        if not end and len(text) >= MOST_LINE_BYTES:
            raise line_too_long(lines + 1)
        if end:
            content = partial(_read_span, path, start, end) if path else partial(bytes, text[:end])
            before = lines - line_at(reader.preamble, len(reader.preamble)) + 1
            yield Piece(source.name, partial(reader.parse, content), before, 0 if path else end)
            reader, start, lines, text = later, start + end, lines + line_at(text, end) - 1, text[end:]
        if not more:
            return


def _head(take: Callable[[int], bytes]) -> tuple[bytes, bool]:
    """Enough to show the layout, and whether that is all."""
    text = b""
    while more := take(max(HEAD_BYTES, len(text))):
        text += more
        lines = line_at(text, len(text))
        if lines == 1 and len(text) >= MOST_LINE_BYTES:
            raise line_too_long(1)
        in_header = text_format(text.removeprefix(codecs.BOM_UTF8)) == "arff" and not re.search(
            rb"(?is)@data.{9999}", text
        )
        if len(text) >= 2 * MOST_LINE_BYTES or (
            lines > SAMPLE_ROWS and not in_header and len(more) >= HEAD_BYTES
        ):
            return text, False
    return text, True


def _readers(head: bytes, ended: bool, options: ReadOptions) -> tuple[_Reader, _Reader, int]:
    """For the first piece and for the others, and how many bytes each should take."""
    name = text_format(head)
    if name == "delimited" and not ended:
        head = head[: whole_records(head, find_dialect(head, options.header, options.label))]
    sheet = tidied(read_as(name, head, options))
    if sheet.preamble is None:
        raise NotInPieces
    # Where a whole piece of such a column is "-" or "1", it must not pass for missing values or numbers.
    texts = frozenset(
        index
        for index, column in enumerate(sheet.columns)
        if is_text(column) and is_text(typed(column, options.missing, sheet.decimal_comma, None))
    )
    first = _Reader(name, replace(options, dialect=sheet.dialect, texts=texts), sheet.names or [])
    dialect = sheet.dialect and replace(sheet.dialect, start=0, skipped_lines=0)
    later = replace(first, options=replace(first.options, dialect=dialect), preamble=sheet.preamble)
    return first, later, min(PIECE_BYTES, PIECE_CELLS * len(head) // max(1, sheet.rows * len(sheet.columns)))


def _transcoding(source: Source, encoding: str) -> Callable[[int], bytes]:
    blocks = codecs.iterdecode(iter(partial(source.read, HEAD_BYTES), b""), encoding)

    def take(size: int) -> bytes:
        text = bytearray()
        with decoding(encoding):
            while len(text) < size and (block := next(blocks, None)):
                text += block.encode()
        return bytes(text)

    return take


def _read_span(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)
