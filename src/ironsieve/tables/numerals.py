"""Columns of text that hold numbers, however they are written."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.tables.arrow import blanked, from_codes, is_among, is_text, matches, to_codes
from ironsieve.tables.dialect import MISSING
from ironsieve.tables.tidy import clean_texts

_INTEGER = r"-?\d+"
_PADDED = r"\+?0\d+"


def _numeral(point: str, group: str) -> str:
    plain = rf"(\d+[{point}]?\d*|[{point}]\d+)(e[+-]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}([{group} '\x{{2019}}]\d{{3}})+([{point}]\d*)?"
    return rf"(?i)[+-]?({plain}|{grouped}|inf|infinity)"


NUMERAL = _numeral(".", ",")
_WITH_COMMA = _numeral(",", ".")


def typed(
    column: Any, missing: tuple[str, ...], decimal_comma: bool | None, place: Callable[[int], str] | None
) -> Any:
    """A text column, trimmed, and as numbers if that is what it holds. Leading zeros keep it text.

    `place` names a row for errors. Without it, text that is only partly numbers is accepted as text.
    """
    codes, raw = to_codes(column)
    texts = clean_texts(raw)
    present = ~is_among(texts, [*MISSING, *missing])
    numerals = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\N{MINUS SIGN}", "-")
    with_point, with_comma = matches(numerals, NUMERAL), matches(numerals, _WITH_COMMA)
    lead = int((with_comma & present).sum()) - int((with_point & present).sum())
    by_comma = lead > 0 or (lead == 0 and bool(decimal_comma))
    stray = present & ~(with_comma if by_comma else with_point)

    def refuse(values: np.ndarray, cause: str) -> None:
        if place and values.any():
            row = int(np.append(values, False)[codes].argmax())
            raise InputError(f"{place(row)}: {texts[int(codes[row])].as_py()!r} {cause}")

    if not present.any() and place:
        return pa.nulls(len(column))
    if present.any() and not stray.any():
        if decimal_comma is None and not by_comma and with_comma[present].all():
            refuse(
                present & matches(numerals, ".*,.*"),
                "has a comma that could mark decimals or thousands. Save the file with decimal points "
                "and no thousands marks.",
            )
        numerals = blanked(numerals, ~present)
        if matches(numerals, _PADDED).any() and matches(numerals, r"\+?\d+")[present].all():
            return from_codes(codes, numerals)
        return from_codes(codes, _as_numbers(numerals, by_comma))
    if (present & ~stray).sum() > 9:
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        if counts[stray].sum() <= 0.1 * counts[present].sum():
            refuse(
                stray,
                "is text among numbers. Correct it, or read it as missing with --missing TEXT, or the "
                "column as names with --categorical COLUMN.",
            )
    cleaned = blanked(texts, is_among(texts, ["", *missing]))
    return column if cleaned.equals(raw) else from_codes(codes, cleaned)


def unpadded(column: Any) -> Any:
    """As numbers, if only its leading zeros kept the column text."""
    if not is_text(column) or not matches(column[:50].drop_null(), r"\+?\d+").all():
        return column
    codes, texts = to_codes(column)
    if matches(texts, _PADDED).any() and matches(texts, r"\+?\d+").all():
        return from_codes(codes, _as_numbers(texts, by_comma=False))
    return column


def _as_numbers(numerals: Any, by_comma: bool) -> Any:
    bare = pc.replace_substring_regex(numerals, rf"^\+|[{'.' if by_comma else ','} '\x{{2019}}]", "")
    bare = pc.replace_substring(bare, ",", ".")
    if not matches(bare.drop_null(), _INTEGER).all():
        return bare.cast(pa.float64())
    try:
        return bare.cast(pa.int64())
    except pa.ArrowInvalid:
        return bare.cast(pa.decimal256(76)) if matches(bare.drop_null(), r"-?\d{1,76}").all() else bare
