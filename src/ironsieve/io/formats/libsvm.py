"""LIBSVM and SVMlight: a label, then index:value for each value that is not zero.

The NIPS 2003 challenge leaves out the label and, where every value is 1, the values too.
"""

import io
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from ironsieve.counting.compiled import helper, kernel
from ironsieve.errors import InputError
from ironsieve.io.arrow import matches, to_numbers
from ironsieve.io.chunk import NUMBER, Chunk, ReadOptions, TextReader
from ironsieve.io.formats import delimited
from ironsieve.io.formats.csv_lines import count_lines
from ironsieve.io.formats.dialect import SAMPLE_LINES
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix, first_repeat, sparse_matrix, unrounded
from ironsieve.io.ranges import Ranges

_LABELLED = "one label and index:value pairs"
_PAIRS = "index:value pairs"
_INDICES = "a list of indices"
_MOST_DIGITS = 15
_LINE_FEED, _RETURN, _SPACE, _HASH, _PLUS, _MINUS, _ZERO, _NINE, _COLON, _Q, _I, _D = b"\n\r #+-09:qid"


def reader(head: bytes, options: ReadOptions) -> TextReader:
    sample = b"".join(islice(io.BytesIO(head), SAMPLE_LINES)).splitlines()[:SAMPLE_LINES]
    lines = [own for line in sample if (own := line.partition(b"#")[0].strip())]
    if any(b":" in word for line in lines for word in line.split(maxsplit=2)[:2]):
        return TextReader(partial(_parse, _PAIRS if b":" in lines[0].split()[0] else _LABELLED))
    rows = list(map(bytes.split, lines))
    if 2 * len(set(map(len, rows))) > min(len(rows), 4) > 1 and all(map(_rises, rows)):
        return TextReader(partial(_parse, _INDICES))
    return delimited.reader(head, options)


def _rises(words: list[bytes]) -> bool:
    return all(map(bytes.isdigit, words)) and bool((np.diff(list(map(float, words))) > 0).all())


def _parse(form: str, text: bytes, first_line: int, _: object) -> Chunk:
    has_label = form == _LABELLED
    indices, starts, lines, numerals, bad_line = _words(text, form)
    values = np.ones(len(indices)) if form == _INDICES else _numbers(numerals)
    if values is None:
        bad_line = lines[starts.searchsorted(matches(numerals, NUMBER).argmin(), "right") - 1]
    if values is None or bad_line >= 0:
        written_line = text.splitlines()[bad_line].decode()
        raise InputError(f"Line {first_line + bad_line:,} is not {form}: {written_line[:60]!r}")
    first, last = int(indices.all()), int(indices.max())
    check_width(last - first + 2, MOST_MATRIX_COLUMNS)
    names = Ranges([*["label"] * has_label, range(first, last + 1)], as_names=True)
    columns = np.maximum(indices - first + has_label, 0)
    rows = np.arange(len(lines), dtype=np.int32).repeat(np.diff(starts))
    if (repeat := first_repeat(rows, columns, len(names))) is not None:
        raise InputError(f"Line {first_line + lines[repeat]:,} gives an index twice.")
    matrix = Matrix(sparse_matrix(values, rows, columns, (len(lines), len(names))))
    large = np.flatnonzero(np.abs(values) >= 2**53)
    cells = unrounded(matrix, {(rows[cell], columns[cell]): numerals[cell].as_py() for cell in large})
    notes = ["Left out the query ids (qid)."] if b"q" in text and b"qid:" in text else []
    return Chunk(cells, names, notes=notes, label="label" if has_label else None, omitted="zero")


def _words(text: bytes, form: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, pa.Array, int]:
    """Split the text as `_split` does. The numerals come as an Arrow array."""
    characters = np.frombuffer(text + b"\n" * (not text.endswith((b"\n", b"\r"))), np.uint8)
    most = np.count_nonzero(characters <= _SPACE) + count_lines(text) + 2  # What is not used takes no memory.
    indices, ends, starts, lines = np.empty((4, most), np.int64)
    numerals = np.empty(len(characters), np.uint8)
    rows, bad_line = _split(
        characters, form == _LABELLED, form != _INDICES, indices, ends, numerals, starts, lines
    )
    cells = starts[rows]
    texts = pa.Array.from_buffers(pa.large_string(), cells, [None, *map(pa.py_buffer, (ends, numerals))])
    return indices[:cells], starts[: rows + 1], lines[:rows], texts, bad_line


def _numbers(numerals: pa.Array) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        return to_numbers(numerals.cast(pa.float64()))[0]
    return None


@helper
def _is_in_word(character: int) -> bool:
    return (
        character > _SPACE or character < ord("\t") or _RETURN < character < _SPACE
    ) and character != _HASH


@kernel
def _split(
    text: np.ndarray,
    has_label: bool,
    has_values: bool,
    indices: np.ndarray,
    ends: np.ndarray,
    numerals: np.ndarray,
    starts: np.ndarray,
    lines: np.ndarray,
) -> tuple[int, int]:
    """Split lines into cells. Return the number of rows, and the first line that is malformed or else -1.

    Each cell gets its index, which is -1 for a label, and the end of its value's text in `numerals`. Each row
    gets its first cell and its line.
    """
    place = line = rows = cells = size = 0
    starts[0] = ends[0] = 0
    while place < len(text):
        is_comment = False
        while text[place] != _LINE_FEED and text[place] != _RETURN:
            is_comment |= text[place] == _HASH
            if is_comment or not _is_in_word(text[place]):
                place += 1
                continue
            is_query = text[place] == _Q and text[place + 1] == _I and text[place + 2] == _D
            if is_query and text[place + 3] == _COLON:
                place += 4
                while _ZERO <= text[place] <= _NINE:
                    place += 1
                continue
            index = -1
            if not has_label or cells > starts[rows]:
                index, first = 0, place
                while _ZERO <= text[place] <= _NINE:
                    index = 10 * index + text[place] - _ZERO
                    place += 1
                is_ended = text[place] == _COLON if has_values else not _is_in_word(text[place])
                if not (is_ended and 0 < place - first <= _MOST_DIGITS):
                    return rows, line
                place += has_values
            place += text[place] == _PLUS and text[place + 1] != _PLUS and text[place + 1] != _MINUS
            while _is_in_word(text[place]):
                if text[place] > 127:
                    return rows, line
                numerals[size] = text[place]
                size += 1
                place += 1
            indices[cells] = index
            cells += 1
            ends[cells] = size
        if cells > starts[rows] or not (has_label or is_comment):  # Without labels, a blank row is zeros.
            lines[rows] = line
            rows += 1
            starts[rows] = cells
        is_two = text[place] == _RETURN and place + 1 < len(text) and text[place + 1] == _LINE_FEED
        place += 1 + is_two
        line += 1
    return rows, -1
