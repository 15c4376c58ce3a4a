"""A column of text, with what each of its distinct values can be read as."""

import re
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.counting.partition import Partition
from ironsieve.io.arrow import ArrowColumn, blanked, from_numbers, is_among, matches, to_codes, to_floats
from ironsieve.io.chunk import MISSING, Chunk
from ironsieve.io.cleaning import clean_texts
from ironsieve.io.missing import is_missing
from ironsieve.schema.dates import DATES
from ironsieve.schema.numerals import MEASURES, NUMERALS, bare_numerals

IPV4 = r"(\d{1,3}\.){3}\d{1,3}"


class Form(IntEnum):
    """How a value is written."""

    BLANK = 0
    MISSING = 1
    """A word such as NA, which among names is a name."""
    WORD = 2
    DATE = 3
    NUMERAL = 4
    MEASURE = 5
    """Any other way to write a number: with a unit, as a duration, as true or false."""


class Texts(NamedTuple):
    rows: Partition
    """Each row's position in `texts`."""
    texts: pa.Array
    forms: np.ndarray
    readings: np.ndarray
    """Two rows of numbers or NaN: each text's first reading, and its second, such as with the day first."""
    decimal_comma: bool = False
    is_declared: bool = False
    """Whether the format says that these are names, whatever they look like."""

    @staticmethod
    def of(column: ArrowColumn, chunk: Chunk, missing: tuple[str, ...], is_declared: bool) -> "Texts":
        """Read each distinct value of a column of this chunk."""
        codes, texts = to_codes(column)
        texts = pa.concat_arrays([texts.cast(pa.large_string()), pa.nulls(1, pa.large_string())])
        rows = Partition.of(
            np.where(codes < 0, len(texts) - 1, codes) if column.null_count else codes, len(texts)
        )
        texts = clean_texts(texts) if chunk.from_text else texts
        is_blank = is_among(texts, [None, "", *missing])
        forms = np.where(is_blank, Form.BLANK, Form.WORD).astype(np.uint8)
        found = Texts(
            rows,
            blanked(texts, is_blank),
            forms,
            np.full((2, len(texts)), np.nan),
            bool(chunk.decimal_comma),
            is_declared,
        )
        if not is_declared:
            found._read_values()
        if missing:  # Whoever gives -999 means -999.0 too.
            forms[(forms == Form.NUMERAL) & is_missing(found.values(False), missing)] = Form.MISSING
        return found

    def values(self, second: bool) -> np.ndarray:
        """Give each text the reading that is asked for or, if it has only the other, that one."""
        wanted, other = self.readings[int(second)], self.readings[int(not second)]
        return np.where(np.isnan(wanted), other, wanted)

    def numerals(self, second: bool) -> pa.Array:
        """Rewrite the numerals with a decimal point and no other marks. Other texts become null."""
        texts = _normalised(blanked(self.texts, self.forms != Form.NUMERAL))
        return pc.coalesce(
            *(bare_numerals(texts, self.decimal_comma ^ second ^ other) for other in (False, True))
        )

    def _read_values(self) -> None:
        """Give each text the form and the readings of the first spelling that fits it."""
        texts = pc.utf8_trim_whitespace(self.texts)
        self.forms[matches(texts, _NO_VALUE)] = Form.MISSING
        places = np.flatnonzero((self.forms == Form.WORD) & matches(texts, _MAY_BE_A_VALUE))
        texts, comma = texts.take(from_numbers(places)), self.decimal_comma
        with suppress(pa.ArrowInvalid):  # Most often a few words are all that kept it text.
            if not len(places) or not comma:
                self.readings[:, places], self.forms[places] = (
                    to_floats(texts.cast(pa.float64())),
                    Form.NUMERAL,
                )
                return
        # 192.168.100.200 is a number only where points group thousands.
        is_address = matches(texts, rf".*{IPV4}.*") & ~(comma & matches(texts, r"[\d.,-]*"))
        texts = _normalised(blanked(texts, is_address))
        for form, pattern, read in _SPELLINGS:
            if texts.null_count < len(texts) and (fits := matches(texts, pattern)).any():
                self.readings[:, places[fits]] = read(texts.filter(from_numbers(fits)), comma)
                fits &= ~np.isnan(self.readings[:, places]).all(axis=0)
                self.forms[places[fits]], texts = form, blanked(texts, fits)
        # The file's own decimal mark is never doubted, since a parser reads such numbers before we see them.
        is_sure = (self.forms >= Form.NUMERAL) & ~matches(self.texts, r".*\..*" if comma else ".*,.*")
        self.readings[1, is_sure] = self.values(False)[is_sure]


_SPELLINGS = [
    (form, pattern, read)
    for form, readers in ((Form.NUMERAL, NUMERALS), (Form.DATE, DATES), (Form.MEASURE, MEASURES))
    for pattern, read in readers.items()
]
_NO_VALUE = "|".join((*map(re.escape, MISSING), "NaT|<NA>|(?i:[+-]?nan)"))
_MAY_BE_A_VALUE = (
    r"(?is)([^a-z/#:_@<>]*|(usd|eur|gbp|chf|jpy|cny|inr|cad|aud)[^a-z]*|(us|r|c|a)[$][^a-z]*|pt?"
    r"|(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[^a-z].*)"
    "[0-9\N{FULLWIDTH DIGIT ZERO}-\N{FULLWIDTH DIGIT NINE}].{0,60}|[+-]?(inf|infinity)|true|false"
)


def _normalised(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
    return pc.replace_substring(texts, "\N{MINUS SIGN}", "-")
