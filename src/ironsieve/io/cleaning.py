"""Undo what saving a table as text does to its names and cells: padding, stray quotes and rounding."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.io.arrow import (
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


def bracketed(lists: Any) -> Any:
    """Put brackets around the texts of lists that have no letter, so that 2,10 is no number."""
    return pc.replace_substring_regex(lists, "^([^A-Za-z]+)$", r"[\1]")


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
