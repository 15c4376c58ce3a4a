"""Cut files into blocks of whole rows. A small file is one block."""

import codecs
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_texts
from ironsieve.io.chunk import Block, Chunk, ReadOptions, TextReader
from ironsieve.io.files import InputFile, Inputs, naming
from ironsieve.io.formats import BINARY_FORMATS, TEXT_FORMATS, format_of
from ironsieve.io.formats.csv_lines import count_lines
from ironsieve.io.formats.dialect import SAMPLE_LINES
from ironsieve.io.label_files import labelled
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long
from ironsieve.parallel.limits import cores

LEAST_BLOCK_BYTES = 2**20
MOST_BLOCK_BYTES = 2**24


def blocks(inputs: Inputs, options: ReadOptions, by_path: bool = False) -> Iterator[Block]:
    """Yield every file's blocks. With `by_path` they point into the files, so that other machines can read them."""
    for file in inputs:
        file = file if by_path else file._replace(path=None)
        with _reading(file.name):
            binary = format_of(file.stream.peek(), BINARY_FORMATS)
            found = binary.blocks(file, options) if binary else _text_blocks(file, options)
            for labels in file.labels() if file.labels else ():
                text = _Utf8(labels, options.encoding).read(-1).decode()
                found = labelled(found, text, labels.name, options.label_file_column)
            for block in found:
                yield block._replace(parse=partial(_completed, block, file.partition, options.rename))


def parsed(block: Block, as_text: Collection[str]) -> Chunk:
    """Parse a block. Any error names the file."""
    with _reading(block.file):
        return replace(block.parse(as_text), file=block.file)


def table_bytes(inputs: Inputs) -> float:
    """Estimate how much text the files amount to."""
    total = 0.0
    for file in inputs:
        with _reading(file.name):
            measure = getattr(format_of(file.stream.peek(), BINARY_FORMATS), "text_bytes", None)
            total += measure(file) if measure else file.size
    return total


@contextmanager
def _reading(file: str) -> Iterator[None]:
    """Do as `naming`, and also for whatever Arrow finds wrong, in any format."""
    with naming(file):
        try:
            yield
        except (pa.ArrowException, UnicodeError) as error:
            if isinstance(error, MemoryError) or "launch worker thread" in str(error):
                raise MemoryError from error
            raise InputError(f"Cannot be read as a table: {error}") from error


def _completed(
    block: Block, partition: Mapping[str, str | None], rename: Mapping[str, str], as_text: Collection[str]
) -> Chunk:
    """Parse a block, add the columns that its folders give, and rename columns."""
    chunk = block.parse({*as_text, *(old for old, new in rename.items() if new in as_text)})
    for name, value in partition.items():
        if chunk.rows and isinstance(chunk.columns, list) and name not in (chunk.names or ()):
            chunk = chunk.with_column(name, pa.repeat(from_texts([value])[0], chunk.rows))
    if not rename:
        return chunk
    names, index, unnamed, (label,) = (
        [rename.get(name, name) for name in each]  # type: ignore[arg-type]
        for each in (chunk.names or (), chunk.index, chunk.unnamed, [chunk.label])
    )
    if len(set(names)) < len(set(chunk.names or ())):
        raise InputError("--rename gives two columns the same name.")
    return replace(chunk, names=names, index=index, unnamed=unnamed, label=label)


class _Utf8:
    """A file's text as UTF-8. The first line that is not ASCII shows how it is encoded, whatever follows."""

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self._stream, self._encoding = file.stream, encoding
        self._decoder: codecs.IncrementalDecoder | None = None

    def read(self, size: int) -> bytes:
        """Read this many bytes and on to the end of the line, so that most blocks need no further cutting."""
        raw = self._stream.read(size) + self._stream.readline(MOST_LINE_BYTES)
        if not self._encoding and raw.isascii():
            return raw
        encoding = self._encoding = self._encoding or _encoding_of(raw)
        try:
            " ".encode(encoding)  # Refuses the codecs that are not for text, such as "hex".
            self._decoder = self._decoder or codecs.getincrementaldecoder(encoding)()
            return self._decoder.decode(raw, final=size < 0 or not raw).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read it as {encoding}: {error}. Check --encoding.") from error


def _encoding_of(raw: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    line = next(re.finditer(rb"[\x80-\xff][^\r\n]*", raw))[0]
    in_pairs = line + b" " * (len(line) % 2)  # As UTF-16 comes.
    return str(UnicodeDammit(in_pairs, user_encodings=["utf-8", "cp1252"]).original_encoding)


def _text_blocks(file: InputFile, options: ReadOptions) -> Iterator[Block]:
    stream = _Utf8(file, options.encoding)
    text, reader = _opened(stream, options)
    text, offset, line = text[reader.start :], reader.start, 1 + count_lines(text[: reader.start])
    least = LEAST_BLOCK_BYTES * max(1, text.find(b"\n") // 512)  # Each block costs some time for each column.
    size, more = min(max(int(file.size) // (2 * cores()), least), MOST_BLOCK_BYTES), b"?"
    while more:
        text += (more := stream.read(max(size - len(text), len(text))))
        end = len(text) if not more else reader.whole_rows(text) if reader.whole_rows else 0
        if not end and reader.whole_rows and len(text) >= MOST_LINE_BYTES:
            raise line_too_long(line)
        if end or not more:
            rows, text = text[:end], text[end:]
            in_file = partial(_read_span, file.path, offset, end) if file.path else bytes
            content = in_file if in_file() == rows else rows.__bytes__  # Decoding may have changed them.
            yield Block(file.name, partial(_parse, reader, content, line), end * (content is not in_file))
            offset, line = offset + end, line + count_lines(rows)


def _opened(stream: _Utf8, options: ReadOptions) -> tuple[bytes, TextReader]:
    """Read enough of a text to see how it is laid out."""
    text = b""
    while True:
        text += (more := stream.read(max(LEAST_BLOCK_BYTES, len(text))))
        if not (lines := count_lines(text)) and len(text) >= MOST_LINE_BYTES:
            raise line_too_long(1)
        if not more or lines > SAMPLE_LINES or len(text) >= 2 * MOST_LINE_BYTES:
            head = text.removeprefix(codecs.BOM_UTF8)
            with suppress(*[EOFError] * bool(more)):  # A long header needs more text.
                reader = format_of(head, TEXT_FORMATS).reader(head, options)
                return text, reader._replace(start=reader.start + len(text) - len(head))


def _parse(reader: TextReader, content: Callable[[], bytes], line: int, as_text: Collection[str]) -> Chunk:
    return reader.parse(content(), line, as_text)


def _read_span(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)
