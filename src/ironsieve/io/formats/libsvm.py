"""LIBSVM and SVMlight: a label, then index:value for each value that is not zero.

The NIPS 2003 challenge leaves out the label and, where every value is 1, the values too.
"""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_texts, matches, to_numbers
from ironsieve.io.chunk import NUMBER, Chunk, ReadOptions, TextReader
from ironsieve.io.formats import delimited
from ironsieve.io.formats.dialect import SAMPLE_LINES
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix, first_repeat, sparse_matrix, unrounded

_PAIR = rf"\d{{1,15}}:{NUMBER}"
_LINES = {
    "one label and index:value pairs": rf"\s*{NUMBER}(\s+{_PAIR})*\s*",
    "index:value pairs": rf"\s*({_PAIR}(\s+|$))*",
    "a list of indices": r"\s*(\d{1,15}(\s+|$))*",
}
_LABELLED, _PAIRS, _INDICES = _LINES


def reader(head: bytes, options: ReadOptions) -> TextReader:
    lines = [words for line in head.splitlines()[:SAMPLE_LINES] if (words := line.split(b"#")[0].split())]
    if any(b":" in word for words in lines for word in words[:2]):
        return TextReader(partial(_parse, _PAIRS if b":" in lines[0][0] else _LABELLED))
    if 2 * len(set(map(len, lines))) > min(len(lines), 4) > 1 and all(map(_rises, lines)):
        return TextReader(partial(_parse, _INDICES))
    return delimited.reader(head, options)


def _rises(words: list[bytes]) -> bool:
    return all(map(bytes.isdigit, words)) and bool((np.diff(list(map(float, words))) > 0).all())


def _parse(form: str, text: bytes, first_line: int, _: object) -> Chunk:
    has_label = form == _LABELLED
    numbered = {
        number: re.sub(r"qid:\d+|#.*", "", line) if "#" in line or "q" in line else line
        for number, line in enumerate(map(bytes.decode, text.splitlines()), first_line)
        if line.lstrip()[:1] != "#"
        and (line.strip() or not has_label)  # Without labels, a blank row is zeros.
    }
    numbers, lines = list(numbered), list(numbered.values())
    sound = matches(from_texts(lines), _LINES[form])
    if not sound[row := int(sound.argmin())]:
        raise InputError(f"Line {numbers[row]:,} is not {form}: {lines[row][:60]!r}")
    if form == _INDICES:
        lines = [":1 ".join([*line.split(), ""]) for line in lines]
    # With a made-up index before it, the label is one more pair.
    words = (" -1 " if has_label else " -1 0 ").join(["", *lines]).encode()
    pairs = _numbers(words).reshape(-1, 2)
    indices, is_label = pairs[:, 0].astype(np.int64), pairs[:, 0] < 0
    first, last = int((indices != 0).all()), int(indices.max())
    check_width(width := last - first + 2, MOST_MATRIX_COLUMNS)
    rows, columns = is_label.cumsum() - 1, np.where(is_label, 0, indices - first + 1)
    if (repeat := first_repeat(rows, columns, width)) is not None:
        raise InputError(f"Line {numbers[repeat]:,} gives an index twice.")
    matrix = sparse_matrix(pairs[:, 1], rows, columns, (len(lines), width))
    large = np.flatnonzero(np.abs(pairs[:, 1]) >= 2**53)
    values = words.decode().replace(":", " ").split()[1::2] if len(large) else []
    written = {(rows[cell], columns[cell] - (not has_label)): values[cell] for cell in large}
    notes = ["Left out the query ids (qid)."] if b"qid:" in text else []
    names = [*["label"] * has_label, *(f"x{index}" for index in range(first, last + 1))]
    cells = unrounded(Matrix(matrix if has_label else matrix[:, 1:]), written)
    return Chunk(cells, names, notes=notes, label="label" if has_label else None, omitted="zero")


def _numbers(text: bytes) -> np.ndarray:
    """Arrow reads a number on each line several times as fast as NumPy reads them from one."""
    lines = pa.py_buffer(text.translate(bytes.maketrans(b": \t\f", b"\n" * 4), b"+"))
    conversion = pa.csv.ConvertOptions(column_types={"": pa.float64()}, null_values=[])
    return to_numbers(pa.csv.read_csv(lines, pa.csv.ReadOptions(column_names=[""]), None, conversion)[0])[0]
