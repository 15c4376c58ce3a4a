"""Undo what saving a table as text does to its names and cells: padding, stray quotes and rounding."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.io.arrow import (
    ArrowColumn,
    from_numbers,
    from_texts,
    matches,
    to_floats,
)
from ironsieve.io.escapes import unescape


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
    taken, repeats = set(cleaned), defaultdict[str, Iterator[int]](count)
    for index, name in enumerate(cleaned if len(taken) < len(cleaned) else ()):
        numbered = (f"{name}.{number}" if number else name for number in repeats[name])
        cleaned[index] = next(each for each in numbered if each == name or each not in taken)
    return cleaned


def clean_texts(texts: pa.Array) -> pa.Array:
    """Apply `clean_text` to an Arrow array."""
    texts = pc.utf8_trim_whitespace(pc.utf8_rtrim(texts, "\0"))
    odd = matches(texts, r"""(?s)["'].*|.*[^\x00-\x7f].*""")
    if not odd.any():
        return texts
    mask = from_numbers(odd)
    cleaned = from_texts(list(map(clean_text, texts.filter(mask).to_pylist())))
    return pc.replace_with_mask(texts, mask, cleaned.cast(texts.type))


def bracketed(lists: ArrowColumn) -> ArrowColumn:
    """Put brackets around the texts of lists that have no letter, so that 2,10 is no number."""
    return pc.replace_substring_regex(lists, "^([^A-Za-z]+)$", r"[\1]")


def rounded_columns(columns: Sequence[pa.ChunkedArray]) -> list[int]:
    """Find the columns with a parsed float so large that it may have been a whole number with more digits."""
    floats = {place: column for place, column in enumerate(columns) if column.type == pa.float64()}
    pieces = list(chain.from_iterable(column.chunks for column in floats.values()))
    extremes = (
        pc.min_max(pa.chunked_array(pieces)).as_py() if pieces else {}
    )  # One call rules most tables out.
    doubtful = floats if any(abs(each or 0) >= 2**53 for each in extremes.values()) else {}
    sizes = ((place, np.abs(to_floats(column))) for place, column in doubtful.items())
    return [place for place, own in sizes if ((own >= 2.0**53) & (own < np.inf)).any()]
