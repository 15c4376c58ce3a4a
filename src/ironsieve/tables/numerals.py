"""Columns of text that hold numbers, however they are written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.errors import InputError
from ironsieve.io.arrow import blanked, from_codes, from_numbers, is_among, is_text, matches, to_codes
from ironsieve.tables.dialect import MISSING
from ironsieve.tables.tidy import clean_texts

_INTEGER = r"-?\d+"
_DIGITS = r"\+?\d+"
_PADDED = r"\+?0\d+"
_EXAMPLES = 10


def _numeral(point: str, group: str) -> str:
    plain = rf"(\d+[{point}]?\d*|[{point}]\d+)(e[+-]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}([{group} '\x{{2019}}]\d{{3}})+([{point}]\d*)?"
    return rf"(?i)[+-]?({plain}|{grouped}|inf|infinity)"


NUMERAL = _numeral(".", ",")
_WITH_COMMA = _numeral(",", ".")

Verdict = Literal["empty", "point", "comma", "padded", "text", "ambiguous", "stray point", "stray comma"]
"""How to read a column. Leading zeros ("padded") keep it text, and the last three are errors."""


@dataclass(frozen=True)
class Census:
    """How many rows of a column are written in each way. The parts of a file add up to the whole."""

    present: int = 0
    with_point: int = 0
    with_comma: int = 0
    commas: int = 0
    digits: int = 0
    padded: int = 0
    examples: frozenset[str] = frozenset()
    """A few distinct numerals."""

    @staticmethod
    def of_numbers(column: Any) -> "Census":
        rows, examples = len(column) - column.null_count, column[:200].drop_null().unique()[:_EXAMPLES]
        whole = rows * pa.types.is_integer(column.type)
        digits = whole and whole * (pc.min(column).as_py() >= 0)
        return Census(rows, rows, whole, 0, digits, 0, frozenset(map(str, examples.to_pylist())))

    def __add__(self, other: "Census") -> "Census":
        counts = {name: own + vars(other)[name] for name, own in vars(self).items() if name != "examples"}
        enough = len(self.examples) >= _EXAMPLES
        return Census(**counts, examples=self.examples if enough else self.examples | other.examples)

    def verdict(self, decimal_comma: bool | None, strict: bool) -> Verdict:
        """Unless `strict`, text that is only partly numbers is accepted as text."""
        numerals = max(self.with_point, self.with_comma)
        by_comma = self.with_comma > self.with_point or (self.with_comma == numerals and bool(decimal_comma))
        if not self.present:
            return "empty" if strict else "text"
        if numerals == self.present:
            if strict and decimal_comma is None and self.commas and self.with_point == self.with_comma:
                return "ambiguous"
            return "padded" if self.padded and self.digits == numerals else "comma" if by_comma else "point"
        if strict and len(self.examples) >= _EXAMPLES and numerals >= 0.9 * self.present:
            return "stray comma" if by_comma else "stray point"
        return "text"


class Texts:
    """A text column, judged by its distinct values."""

    def __init__(self, column: Any, missing: tuple[str, ...]) -> None:
        self._column, self._missing = column, missing
        self._codes, self._raw = to_codes(column)
        self._texts = clean_texts(self._raw)
        self._present = ~is_among(self._texts, [*MISSING, *missing])
        self._numerals = pc.replace_substring(pc.utf8_normalize(self._texts, "NFKC"), "\N{MINUS SIGN}", "-")
        self._with_point, self._with_comma = self._matching(NUMERAL), self._matching(_WITH_COMMA)

    def _matching(self, pattern: str) -> np.ndarray:
        return matches(self._numerals, pattern) & self._present

    def census(self) -> Census:
        numeric = self._with_point | self._with_comma
        if not numeric.any():
            return Census(
                int(self._present.any()) and int(np.append(self._present, False)[self._codes].sum())
            )
        rows = np.bincount(self._codes + 1, minlength=len(self._texts) + 1)[1:]
        ways = (
            self._present,
            self._with_point,
            self._with_comma,
            *map(self._matching, (".*,.*", _DIGITS, _PADDED)),
        )
        examples = self._numerals.take(from_numbers(np.flatnonzero(numeric)[:_EXAMPLES])).to_pylist()
        counts: list[Any] = [int(rows[way].sum()) for way in ways]
        return Census(*counts, frozenset(examples))  # type: ignore[call-arg]

    def read_as(self, verdict: Verdict, place: Callable[[int], str] | None) -> Any:
        """`place` names a row for errors."""
        if verdict == "empty":
            return pa.nulls(len(self._column))
        if verdict in ("point", "comma", "padded"):
            numerals = blanked(self._numerals, ~self._present)
            return from_codes(
                self._codes, numerals if verdict == "padded" else _as_numbers(numerals, verdict == "comma")
            )
        if place and verdict == "ambiguous":
            self._refuse(
                self._matching(".*,.*"),
                place,
                "has a comma that could mark decimals or thousands. Save the file with decimal points and no "
                "thousands marks.",
            )
        elif place and verdict != "text":
            self._refuse(
                self._present & ~(self._with_comma if verdict == "stray comma" else self._with_point),
                place,
                "is text among numbers. Correct it, or read it as missing with --missing TEXT, or the column "
                "as names with --categorical COLUMN.",
            )
        cleaned = blanked(self._texts, is_among(self._texts, ["", *self._missing]))
        return self._column if cleaned.equals(self._raw) else from_codes(self._codes, cleaned)

    def _refuse(self, values: np.ndarray, place: Callable[[int], str], cause: str) -> None:
        if values.any():
            row = int(np.append(values, False)[self._codes].argmax())
            raise InputError(f"{place(row)}: {self._texts[int(self._codes[row])].as_py()!r} {cause}")


def typed(
    column: Any, missing: tuple[str, ...], decimal_comma: bool | None, place: Callable[[int], str] | None
) -> Any:
    """A text column, trimmed, and as numbers if that is what it holds. Only with `place` is it strict."""
    texts = Texts(column, missing)
    return texts.read_as(texts.census().verdict(decimal_comma, place is not None), place)


def unpadded(column: Any) -> Any:
    """As numbers, if only its leading zeros kept the column text."""
    if not is_text(column) or not matches(column[:50].drop_null(), _DIGITS).all():
        return column
    codes, texts = to_codes(column)
    if matches(texts, _PADDED).any() and matches(texts, _DIGITS).all():
        return from_codes(codes, _as_numbers(texts))
    return column


def _as_numbers(numerals: Any, by_comma: bool = False) -> Any:
    bare = pc.replace_substring_regex(numerals, rf"^\+|[{'.' if by_comma else ','} '\x{{2019}}]", "")
    bare = pc.replace_substring(bare, ",", ".")
    if not matches(bare.drop_null(), _INTEGER).all():
        return bare.cast(pa.float64())
    try:
        return bare.cast(pa.int64())
    except pa.ArrowInvalid:
        return bare.cast(pa.decimal256(76)) if matches(bare.drop_null(), r"-?\d{1,76}").all() else bare
