"""Names, classes and bin edges as JSON values, and back. Reading one never runs anything that the file names."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby
from typing import Any

import numpy as np

from ironsieve.io.limits import MOST_MATRIX_COLUMNS
from ironsieve.io.ranges import Ranges

JsonObject = dict[str, Any]
"""Fields by name, whose types are unknown until `field` has checked them."""


_SHORTEST_RUN = 100
_NUMBERED = re.compile(r"(.*?)(0|[1-9][0-9]{0,8})", re.DOTALL)
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, str, float),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, lambda value: value.isoformat(), datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "microseconds": (
        timedelta,
        lambda value: value // timedelta(microseconds=1),
        lambda count: timedelta(microseconds=count),
    ),
    "tuple": (tuple, lambda items: list(map(encoded, items)), lambda items: tuple(map(decoded, items))),
    "set": (
        frozenset,
        lambda items: sorted(map(encoded, items), key=repr),
        lambda items: frozenset(map(decoded, items)),
    ),
}
"""By its name in the file, each type that JSON lacks, with how it is written and how it is read."""


def encoded(value: object) -> object:
    """Give a value as JSON holds it. What JSON lacks becomes {type: text}, and an unknown type its text."""
    if isinstance(value, np.generic):
        value = (value.astype(f"{value.dtype.kind}8[us]") if value.dtype.kind in "mM" else value).item()
    if isinstance(value, int | str | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    is_no_time = isinstance(value, datetime) and value != value  # NaT of pandas.
    forms = ({name: write(value)} for name, (kind, write, _) in _TYPES.items() if isinstance(value, kind))
    return str(value) if is_no_time else next(forms, str(value))


def decoded(value: Any) -> Any:
    """Undo `encoded`."""
    if isinstance(value, list):
        raise ValueError("a list stands in the place of a single value")
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    return _TYPES[kind][2](content)


def encoded_names(names: Iterable[Hashable]) -> list[object]:
    """Give a table's names, with each long run such as x0, x1, x2 and so on as one entry."""
    entries: list[object] = []
    for prefix, first, run in _runs(names):
        is_long = first is not None and len(run) >= _SHORTEST_RUN
        entries += [{"prefix": prefix, "first": first, "count": len(run)}] if is_long else map(encoded, run)
    return entries


def _runs(names: Iterable[Hashable]) -> Iterator[tuple[str | None, int | None, Sequence[Hashable]]]:
    """Cut names into runs, each with its prefix and its first number, if it is numbered."""
    if isinstance(names, Ranges):
        yield from (("x", getattr(part, "start", None), Ranges([part], True)) for part in names.parts)
        return
    for (prefix, offset), group in groupby(enumerate(names), lambda pair: _numbering(*pair)):
        places, run = zip(*group, strict=True)
        yield prefix, None if offset is None else offset + places[0], run


def _numbering(place: int, name: Hashable) -> tuple[str | None, int | None]:
    """Give a name's prefix and how far its number is from its place, which stay the same along a run."""
    if parts := isinstance(name, str) and _NUMBERED.fullmatch(name):
        return parts[1], int(parts[2]) - place
    return None, name - place if type(name) is int else None


def decoded_names(entries: list[object], width: int) -> Sequence[Hashable]:
    """Undo `encoded_names`, for a table of this many columns."""
    runs = [_decoded_run(each) for each in entries]
    if sum(len(run) for _, run in runs) != width:
        raise ValueError("the number of names is not the number of columns")
    texts = [
        run[0] if prefix is None else run
        for prefix, run in runs
        if prefix is None or (prefix == "x" and run.start >= 0)
    ]
    if len(texts) == len(runs) <= 2 * _SHORTEST_RUN and set(map(type, texts)) - {str} == {range}:
        return Ranges(texts, as_names=True)  # Millions of x0, x1 and so on, among a few other texts.
    if width > MOST_MATRIX_COLUMNS:
        raise ValueError("it has more names than a table can have")
    return [each if prefix is None else f"{prefix}{each}" for prefix, run in runs for each in run]


def _decoded_run(entry: object) -> tuple[str | None, Any]:
    """Give a run's prefix and its range of numbers, or None and a list of one name."""
    if not (isinstance(entry, dict) and "count" in entry):
        return None, [decoded(entry)]
    first = field(entry, "first", int)
    return field(entry, "prefix", str, None), range(first, first + field(entry, "count", int))


def field(entry: Mapping[str, object], key: str, *kinds: type | None) -> Any:
    """Read one field of a JSON object, which must be of one of these types, if any are given."""
    return checked(entry[key], key, *kinds)


def fields(entry: Mapping[str, object], key: str, *kinds: type | None) -> tuple[Any, ...]:
    """Read a field that holds a list of such values."""
    return tuple(checked(item, key, *kinds) for item in field(entry, key, list))


def checked(value: object, key: str, *kinds: type | None) -> Any:
    """Decode a value, and refuse one of another type."""
    value = value if list in kinds or dict in kinds else decoded(value)
    kind = None if value is None else type(value)
    if kinds and kind not in kinds and not (kind is int and float in kinds):
        raise ValueError(f"{key!r} has a value of the wrong type")
    return value
