"""Dates in their usual spellings, with or without a time of day."""

from functools import partial

import numpy as np
import pyarrow as pa

from ironsieve.io.arrow import captured, matches
from ironsieve.schema.numerals import Readers, hours_of_day, looked_up, number_in

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_WEEKDAY = r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?:[t _,:]+(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_EITHER_ORDER = rf"(?P<month>\d\d?)[-/](?P<day>\d\d?)[-/]{_YEAR}"
_SPELLINGS = (
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?|{_MONTH})[-/.](?P<day>\d\d?)",
    _EITHER_ORDER,
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # With fewer digits it is a version number.
    rf"{_DAY}[-/. ]*(?P<month>{_MONTH})[-/., ]*{_YEAR}",
    rf"(?P<month>{_MONTH})[-/. ]+{_DAY}[-/, ]+{_YEAR}",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)(?P<day>)",
    rf"(?P<month>{_MONTH}|\d\d?)[-/ ](?P<year>(?:19|20)\d\d)(?P<day>)",
)


def _dates(spelling: str, texts: pa.Array, _: bool) -> np.ndarray:
    """Read dates as microseconds since 1970, in two rows: with the month first, and with the day first.

    The rows are equal where the spelling leaves no choice. A day that does not exist gives NaN.
    """
    part = captured(texts, _WEEKDAY + spelling + _CLOCK)
    month = looked_up(
        part["month"], lambda word: int(word) if word.isdigit() else _MONTHS.index(word[:3]) + 1
    )
    day = np.nan_to_num(number_in(part["day"]), nan=1)
    first = _midnights(part["year"], month, day)
    second = _midnights(part["year"], day, month) if spelling == _EITHER_ORDER else first
    return np.array([first, second]) + _time_of_day(part)


DATES: Readers = {_WEEKDAY + spelling + _CLOCK: partial(_dates, spelling) for spelling in _SPELLINGS}


def _midnights(years: pa.Array, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    year = number_in(years)
    year = np.where(matches(years, ".."), year + np.where(year < 69, 2000, 1900), year)  # As POSIX has it.
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(exists, days.astype(np.int64) * 86_400e6, np.nan)


def _time_of_day(part: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, second, zone, zone_minutes = (
        np.nan_to_num(number_in(part[name])) for name in ("hour", "minute", "second", "zone", "zone_minutes")
    )
    minutes = 60 * (hours_of_day(hour, part["half"]) - zone) + minute - np.copysign(zone_minutes, zone)
    return np.rint((60 * minutes + second) * 1e6)
