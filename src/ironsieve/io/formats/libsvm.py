"""LIBSVM and SVMlight: a label, then index:value for each value that is not zero.

The NIPS 2003 challenge leaves out the label and, where every value is 1, the values too.
"""

import io
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_numbers, from_texts, matches, to_numbers
from ironsieve.io.chunk import NUMBER, Chunk, ReadOptions, TextReader
from ironsieve.io.formats import delimited
from ironsieve.io.formats.dialect import SAMPLE_LINES
from ironsieve.io.formats.sparse import sparse_matrix, unrounded
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix
from ironsieve.io.ranges import Ranges

_LABELLED = "one label and index:value pairs"
_PAIRS = "index:value pairs"
_INDICES = "a list of indices"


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
    written = {
        number: own.decode()
        for number, line in enumerate(text.splitlines(), first_line)
        # Without labels, a blank line is a row of zeros.
        if (own := line.partition(b"#")[0].strip()) or not (has_label or b"#" in line)
    }
    # Each row is made to start with a label, whose index is -1, so that indices and values alternate.
    texts = from_texts([f"-1:{row}" if has_label else f"-1:0 {row}".rstrip() for row in written.values()])
    if has_queries := b"qid:" in text:
        texts = pc.replace_substring_regex(texts, r"\sqid:\d*", "")
    if form == _INDICES:
        texts = pc.replace_substring_regex(texts, r"(\s\S+)", r"\1:1")
    lines = list(written)
    if not (is_sound := matches(texts, rf"-1:{NUMBER}(\s+\d{{1,15}}:{NUMBER})*")).all():
        line = lines[is_sound.argmin()]
        raise InputError(f"Line {line:,} is not {form}: {written[line][:60]!r}")
    words = pc.ascii_split_whitespace(pc.replace_substring(texts, ":", " "))
    numerals = pc.ascii_ltrim(words.values, "+") if b"+" in text else words.values
    indices, values = to_numbers(numerals.cast(pa.float64()))[0].reshape(-1, 2).T
    rows, cells = np.cumsum(indices < 0) - 1, np.flatnonzero((indices >= 0) | has_label)
    first, last = int(indices.all()), int(indices.max())
    check_width(last - first + 2, MOST_MATRIX_COLUMNS)
    names = Ranges([*["label"] * has_label, range(first, last + 1)], as_names=True)
    found = rows[cells], np.maximum(indices[cells] - first + has_label, 0).astype(int), values[cells]
    matrix = Matrix(sparse_matrix(*found, lines, len(names), "index"))
    columns = unrounded(matrix, *found, numerals.take(from_numbers(2 * cells + 1)))
    notes = ["Left out the query ids (qid)."] * has_queries
    return Chunk(columns, names, notes=notes, label="label" if has_label else None, omitted="zero")
