"""LIBSVM and SVMlight: a label, then index:value for each value that is not zero."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_texts, matches, to_numbers
from ironsieve.io.chunk import Chunk, ReadOptions, TextReader
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix, first_repeat, sparse_matrix

_NUMBER = r"(?i:[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|nan))"


def reader(head: bytes, options: ReadOptions) -> TextReader:
    return TextReader(_parse)


def _parse(text: bytes, first_line: int, _: object) -> Chunk:
    bare = re.sub(rb"qid:\d+", b"", re.sub(rb"#[^\r\n]*", b"", text))
    numbered = {
        number: line.decode() for number, line in enumerate(bare.splitlines(), first_line) if line.strip()
    }
    numbers, lines = list(numbered), list(numbered.values())
    sound = matches(from_texts(lines), rf"\s*{_NUMBER}(\s+\d{{1,15}}:{_NUMBER})*\s*")
    if not sound.all():
        row = int(sound.argmin())
        raise InputError(f"Line {numbers[row]:,} is not one label and index:value pairs: {lines[row][:60]!r}")
    # With a made-up index before it, the label is one more pair.
    pairs = _numbers(" -1 ".join(["", *lines]).encode()).reshape(-1, 2)
    indices, is_label = pairs[:, 0].astype(np.int64), pairs[:, 0] < 0
    first, last = int((indices != 0).all()), int(indices.max())
    check_width(width := last - first + 2, MOST_MATRIX_COLUMNS)
    rows, columns = is_label.cumsum() - 1, np.where(is_label, 0, indices - first + 1)
    if (repeat := first_repeat(rows, columns, width)) is not None:
        raise InputError(f"Line {numbers[repeat]:,} gives an index twice.")
    matrix = sparse_matrix(pairs[:, 1], rows, columns, (len(lines), width))
    notes = ["Left out the query ids (qid)."] if b"qid:" in text else []
    names = ["label", *(f"x{index}" for index in range(first, last + 1))]
    return Chunk(Matrix(matrix), names, notes=notes, omitted="zero")


def _numbers(text: bytes) -> np.ndarray:
    """Arrow reads a number on each line several times as fast as NumPy reads them from one."""
    lines = pa.py_buffer(text.translate(bytes.maketrans(b": \t\f", b"\n" * 4), b"+"))
    conversion = pa.csv.ConvertOptions(column_types={"": pa.float64()}, null_values=[])
    return to_numbers(pa.csv.read_csv(lines, pa.csv.ReadOptions(column_names=[""]), None, conversion)[0])[0]
