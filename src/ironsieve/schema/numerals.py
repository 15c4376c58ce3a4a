"""Numbers as people write them: with grouped thousands, decimal commas, percent signs, currencies and units."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.io.arrow import blanked, captured, from_numbers, from_texts, matches, to_dictionary, to_floats

Readers = dict[str, Callable[[pa.Array, bool], np.ndarray | list[np.ndarray]]]
"""For each pattern, what reads the texts that match it, given whether the file has decimal commas.

It gives each text a number or NaN, in one row or, if the texts can be read in two ways, in two.
"""

_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"
_CURRENCY = r"(?:us|r|c|a)?[$¢-¥₠-₿฿]|usd|eur|gbp|chf|jpy|cny|inr|cad|aud"
_MEASURE = (
    rf"(?i)(?P<sign>[(+-]?) ?(?P<money>{_CURRENCY})? ?(?P<minus>-?)(?P<digits>[\d.,' ]*\d) ?"
    rf"(?P<unit>%|\+|[kmgt]?b|(?-i:[kKMGT])|bn)? ?(?:{_CURRENCY})?(?P<end>[)-]?)"
)
_POWERS = {"%": -2, "k": 3, "kb": 3, "m": 6, "mb": 6, "g": 9, "gb": 9, "bn": 9, "t": 12, "tb": 12}
_SECONDS = {
    "y|yrs?|years?": 31_557_600,
    "mos?|months?": 2_629_800,
    "w|wks?|weeks?": 604_800,
    "d|days?": 86_400,
    "h|hrs?|hours?": 3600,
    "m|mins?|minutes?": 60,
    "s|secs?|seconds?": 1,
    "ms|msecs?": 1e-3,
    "us|\N{GREEK SMALL LETTER MU}s": 1e-6,
    "ns": 1e-9,
}
_AMOUNTS = "".join(
    rf"(?:t?(?P<amount{place}>-?\d+(?:\.\d+)?) ?(?:{units}),? ?)?" for place, units in enumerate(_SECONDS)
)
_DURATION = (
    rf"(?i)(?P<sign>-?)p?{_AMOUNTS}"
    r"(?:\+?(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?)?"
)


def bare_numerals(texts: pa.Array, decimal_comma: bool) -> pa.Array:
    """Rewrite numerals with a decimal point and no other marks. Any other text becomes null."""
    point, group = (",", ".") if decimal_comma else (".", ",")
    plain = rf"(\d+[{point}]?\d*|[{point}]\d+)(e[+-]?\d+)?"
    grouped = (
        rf"[1-9]\d{{0,2}}(([{group} '{_APOSTROPHE}]\d{{3}})+|([{group}]\d\d)+[{group}]\d{{3}})([{point}]\d*)?"
    )
    numerals = blanked(texts, ~matches(texts, rf"(?i)[+-]?({plain}|{grouped}|inf|infinity)"))
    bare = pc.replace_substring_regex(numerals, rf"^\+|[{group} '{_APOSTROPHE}]", "")
    return pc.replace_substring(bare, ",", ".")


def _numerals(texts: pa.Array, decimal_comma: bool) -> list[np.ndarray]:
    return [
        to_floats(bare_numerals(texts, each).cast(pa.float64()))
        for each in (decimal_comma, not decimal_comma)
    ]


def _measures(texts: pa.Array, decimal_comma: bool) -> np.ndarray:
    """Read percentages, money, sizes such as 2.1 M, "3+", and a ledger's "144.48-"."""
    part = captured(texts, _MEASURE)
    powers = looked_up(part["unit"], lambda unit: _POWERS.get(unit, 0))
    powers[matches(part["unit"], "[bB]") & matches(part["money"], ".+")] = 9
    # As an exponent, so that 12.3% is exactly the number 0.123.
    exponents, mark = from_numbers(powers).cast(pa.large_string()), from_texts(["e"])[0]
    values = np.array(
        [
            to_floats(pc.binary_join_element_wise(digits, exponents, mark).cast(pa.float64()))
            for digits in (bare_numerals(part["digits"], each) for each in (decimal_comma, not decimal_comma))
        ]
    )
    is_negative = matches(part["sign"], "[(-]") | matches(part["minus"], "-") | matches(part["end"], "-")
    return np.where(is_negative, -values, values)


def _durations(texts: pa.Array, _: bool) -> np.ndarray:
    """Read durations and times of day, in seconds."""
    part = captured(texts, _DURATION)
    names = [*(f"amount{place}" for place in range(len(_SECONDS))), "hours", "minutes", "seconds"]
    amounts = np.array([number_in(part[name]) for name in names])
    amounts[-3] = hours_of_day(amounts[-3], part["half"])
    is_negative = np.tile(matches(part["sign"], "-"), (len(names), 1))
    is_negative[-3:] &= np.isnan(amounts[:-3]).all(axis=0)  # Python's "-1 day, 23:00:00" is an hour ago.
    amounts = np.where(is_negative, -np.abs(amounts), amounts)
    seconds = np.nansum(amounts * np.array([*_SECONDS.values(), 3600, 60, 1])[:, None], axis=0)
    return np.where(np.isnan(amounts).all(axis=0), np.nan, seconds)


NUMERALS: Readers = {rf"(?i)[-+\d.,e '{_APOSTROPHE}]+|[+-]?inf(inity)?": _numerals}
MEASURES: Readers = {
    "(?i)true|false": lambda texts, _: matches(texts, "(?i)true"),
    _MEASURE: _measures,
    _DURATION: _durations,
}


def looked_up(words: pa.Array, number_of: Callable[[str], int]) -> np.ndarray:
    """Turn a captured group into numbers, by asking once about each word, in lower case."""
    codes, distinct = to_dictionary(words)
    return np.array([number_of(word.lower()) for word in distinct])[codes]


def number_in(digits: pa.Array) -> np.ndarray:
    """Read a captured group as numbers, with NaN where it is empty."""
    return to_floats(blanked(digits, matches(digits, "")).cast(pa.float64()))


def hours_of_day(hours: np.ndarray, half: pa.Array) -> np.ndarray:
    """Turn hours with "am" or "pm" into hours from midnight."""
    return np.where(matches(half, "(?i)[ap]m"), hours % 12 + 12 * matches(half, "(?i)pm"), hours)
