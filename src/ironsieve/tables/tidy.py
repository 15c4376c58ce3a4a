"""Undo what saving a table as text does to it: blank rows, repeated headers, padding, numbers as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.tables.arrow import from_numbers, from_texts, is_text, to_dictionary, to_numbers
from ironsieve.tables.dialect import MISSING
from ironsieve.tables.escapes import unescape
from ironsieve.tables.sheet import Sheet

_PLAIN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", re.ASCII)
_SWAP_MARKS = str.maketrans(".,", ",.")


def clean_text(text: str) -> str:
    text = text.strip()
    if text[:1] == text[-1:] == '"' and len(text) > 1:  # Quotes after `, ` were not taken as quotes.
        text = text[1:-1].replace('""', '"').strip()
    return unescape(unicodedata.normalize("NFC", text))


def unique_names(names: list[str] | None, width: int) -> list[str]:
    """Unnamed columns become x0, x1, ... by position, and repeats get .1, .2, ..."""
    cleaned = [clean_text(name) or f"x{index}" for index, name in enumerate(names or [""] * width)]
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


def data_rows(sheet: Sheet) -> np.ndarray | None:
    """The rows that are neither blank nor the header again; None if that is all of them."""
    rows = len(sheet.columns[0])
    blank, header = np.ones(rows, bool), np.full(rows, sheet.names is not None)
    if any(not is_text(column) and not column.null_count for column in sheet.columns):
        return None
    for column, name in zip(sheet.columns, sheet.names or [""] * len(sheet.columns), strict=True):
        if is_text(column):
            codes, texts = to_dictionary(column)
            texts = [*(text.strip("\ufeff").strip() for text in texts), ""]
            blank &= np.array([not text for text in texts])[codes]
            header &= np.array([text == name for text in texts])[codes]
        else:
            missing = to_numbers(column.is_null())[0].view(bool)
            blank &= missing
            header &= missing & (not name)
        if not (blank.any() or header.any()):
            return None
    for kind, count in (("blank row", blank.sum()), ("repeated header", (header & ~blank).sum())):
        sheet.notes += [f"Skipped {count:,} {kind}(s)."] if count else []
    return np.flatnonzero(~blank & ~header)


def typed(
    column: Any, missing: tuple[str, ...], decimal_comma: bool, place: Callable[[int], str] | None
) -> Any:
    """A text column, trimmed, and as numbers if that is what it holds.

    `place` names a row for errors. Without it, text that is only partly numbers is accepted as text.
    """
    codes, raw = to_dictionary(column)
    texts = [clean_text(text) for text in raw]
    absent = {*MISSING, *missing}
    present = [index for index, text in enumerate(texts) if text not in absent]
    readings = [_numbers([texts[index] for index in present], comma) for comma in (False, True)]
    unread = [reading.count(None) for reading in readings]
    if unread == [0, 0] and readings[0] != readings[1] and decimal_comma and place:
        first = next(index for index, a, b in zip(present, *readings, strict=True) if a != b)
        if "," in texts[first]:
            raise InputError(
                f"{place(int(np.argmax(codes == first)))}: the comma in {texts[first]!r} could mark "
                "decimals or thousands. Save the file with decimal points and no thousands marks."
            )
    reading = readings[unread[1] < unread[0]]
    if present and min(unread) == 0:
        whole = all(isinstance(number, int) for number in reading)
        if not whole or -(2**63) <= min(reading) <= max(reading) < 2**63:  # type: ignore[type-var, operator]
            values, is_missing = (
                np.zeros(len(texts) + 1, np.int64 if whole else float),
                np.ones(len(texts) + 1, bool),
            )
            values[present], is_missing[present] = reading, False
            return from_numbers(values[codes], is_missing[codes])
    elif place and len(present) - min(unread) > 9:
        stray = np.isin(
            codes, [index for index, number in zip(present, reading, strict=True) if number is None]
        )
        if stray.sum() <= 0.1 * np.isin(codes, present).sum():
            row = int(stray.argmax())
            raise InputError(
                f"{place(row)}: {texts[codes[row]]!r} is text among numbers. Correct it, or read it as "
                "missing with --missing TEXT, or the column as names with --categorical COLUMN."
            )
    cleaned = [None if not text or text in missing else text for text in texts]
    return (
        column
        if cleaned == raw
        else from_texts(cleaned).take(from_numbers(codes, codes < 0)).cast(pa.string())
    )


def _numbers(texts: list[str], decimal_comma: bool) -> list[int | float | None]:
    def number(text: str) -> int | float | None:
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
        text = text.translate(_SWAP_MARKS) if decimal_comma else text
        text = text.replace(",", "") if _GROUPED.fullmatch(text) else text
        if not _PLAIN.fullmatch(text):
            return None
        return int(text) if len(text) < 40 and text.lstrip("+-").isdecimal() else float(text)

    return list(map(number, texts))
