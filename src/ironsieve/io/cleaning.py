"""Undo what saving a table as text does to it: blank rows, repeated headers, padding."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import (
    from_numbers,
    from_texts,
    is_among,
    is_number,
    is_text,
    matches,
    to_codes,
    to_floats,
    to_mask,
)
from ironsieve.io.chunk import NUMBER, Chunk
from ironsieve.io.escapes import unescape

BLANK_ROW = "blank row"


def clean_text(text: str) -> str:
    """Take the padding, stray quotes and escapes off a cell."""
    text = text.rstrip("\0").strip()
    if text[:1] == text[-1:] == '"' and len(text) > 1:  # Quotes after `, ` were not taken as quotes.
        text = text[1:-1].replace('""', '"').strip()
    return unescape(unicodedata.normalize("NFC", text))


def unique_names(names: list[str] | None, width: int) -> list[str]:
    """Give each column a name of its own: unnamed ones become x0, x1, ... by position, and repeats get .1, .2, ..."""
    cleaned = [
        name if name.isalnum() and name.isascii() else clean_text(name) or f"x{index}"
        for index, name in enumerate(names or [""] * width)
    ]
    if len(set(cleaned)) == len(cleaned):
        return cleaned
    taken, repeats, result = set(cleaned), Counter[str](), []
    for name in cleaned:
        unique = name
        while repeats[name] and unique in taken:
            unique = f"{name}.{repeats[name]}"
            repeats[name] += unique in taken
        repeats[name] += 1
        taken.add(unique)
        result.append(unique)
    return result


def clean_texts(texts: Any) -> Any:
    """Apply `clean_text` to an Arrow array."""
    texts = pc.utf8_trim_whitespace(pc.utf8_rtrim(texts, "\0"))
    odd = matches(texts, r"""(?s)["'].*|.*[^\x00-\x7f].*""")
    if not odd.any():
        return texts
    mask = from_numbers(odd)
    cleaned = from_texts(list(map(clean_text, texts.filter(mask).to_pylist())))
    return pc.replace_with_mask(texts, mask, cleaned.cast(texts.type))


def drop_filler_rows(chunk: Chunk, header: list[str] | None) -> None:
    """Take out the rows that are blank, or the header again."""
    names = header or [""] * len(chunk.columns)
    if any(
        not (is_text(column) or column.null_count or re.fullmatch(NUMBER, name))
        for column, name in zip(chunk.columns, names, strict=True)
    ):
        return
    blank = np.ones(chunk.rows, bool)
    repeated = np.full(chunk.rows, not all(re.fullmatch(NUMBER, name) for name in names if name))
    for column, name in zip(chunk.columns, names, strict=True):
        if is_text(column):
            codes, texts = to_codes(column)
            texts = clean_texts(pc.utf8_ltrim(texts, "\ufeff"))
            blank &= np.append(is_among(texts, [""]), True)[codes]
            repeated &= np.append(is_among(texts, [clean_text(name)]), not name)[codes]
        else:
            missing = to_mask(column.is_null())
            blank &= missing
            is_numbered = is_number(column) and re.fullmatch(NUMBER, name)
            repeated &= to_floats(column) == float(name) if is_numbered else missing & (not name)
        if not (blank.any() or repeated.any()):
            return
    found = {BLANK_ROW: blank, "repeated header": repeated & ~blank}
    drop_rows(chunk, {kind: np.flatnonzero(mask) for kind, mask in found.items()})


def check_one_order(chunk: Chunk, header: list[str]) -> None:
    """Refuse the header in another order, since the rows after it would go to the wrong columns."""
    if not (chunk.line_of and all(map(is_text, chunk.columns))):
        return
    names, rows = list(map(clean_text, header)), np.arange(chunk.rows)
    for column in chunk.columns:
        rows = rows[is_among(clean_texts(column.take(from_numbers(rows))), names)]
        if not len(rows):
            return
    for row, cells in cells_by_row(chunk, rows):
        if sorted(map(clean_text, cells)) == sorted(names):
            raise InputError(
                f"Line {chunk.line_of(row):,} repeats the header in another order. Give the files that were "
                "joined one by one, and their columns are matched by name."
            )


def cells_by_row(chunk: Chunk, rows: np.ndarray) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Pair each of these positions with the cells of its row."""
    lines = zip(*(column.take(from_numbers(rows)).to_pylist() for column in chunk.columns), strict=True)
    return zip(rows.tolist(), lines, strict=True)


def drop_rows(chunk: Chunk, unwanted: dict[str, np.ndarray]) -> None:
    """Take out the rows at these positions, and count them by kind."""
    if not any(map(len, unwanted.values())):
        return
    chunk.skipped.update({kind: len(rows) for kind, rows in unwanted.items()})
    rows = np.delete(np.arange(chunk.rows), np.concatenate(list(unwanted.values())))
    line_of = chunk.line_of
    chunk.columns = [column.take(from_numbers(rows)) for column in chunk.columns]
    chunk.line_of = line_of and (lambda row: line_of(int(rows[row])))


def rounded_columns(columns: Sequence[Any]) -> list[int]:
    """Find the columns with a parsed float so large that it may have been a whole number with more digits."""
    kind = pa.float64()
    floats = {place: column.chunks for place, column in enumerate(columns) if column.type == kind}
    extremes = (
        pc.min_max(pa.chunked_array(list(chain.from_iterable(floats.values())), kind)).as_py()
        if floats
        else {}
    )
    if not any(abs(each or 0) >= 2**53 for each in extremes.values()):
        return []

    def is_large(piece: Any) -> bool:
        sizes = np.abs(to_floats(piece))
        return bool(((sizes >= 2.0**53) & (sizes < np.inf)).any())

    return [place for place, pieces in floats.items() if any(map(is_large, pieces))]
