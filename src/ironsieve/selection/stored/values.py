"""Names, classes and bin edges as JSON values, and back. Reading one never runs anything that the file names."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, groupby
from typing import Any

import numpy as np

from ironsieve.io.limits import MOST_MATRIX_COLUMNS
from ironsieve.io.ranges import Ranges

_SHORTEST_RUN = 100
_NUMBERED = re.compile(r"(.*?)(0|[1-9][0-9]{0,8})", re.DOTALL)
_READERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "decimal": Decimal,
    "bytes": bytes.fromhex,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "microseconds": lambda count: timedelta(microseconds=count),
    "tuple": lambda items: tuple(map(decoded, items)),
    "set": lambda items: frozenset(map(decoded, items)),
}


def encoded(value: Any) -> Any:
    """Give a value as JSON holds it. What JSON lacks becomes {type: text}, and an unknown type its text."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    match value := value.item() if isinstance(value, np.generic) else value:
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case Decimal():
            return {"decimal": str(value)}
        case bytes():
            return {"bytes": value.hex()}
        case datetime() if value != value:  # NaT of pandas.
            return str(value)
        case datetime():
            return {"datetime": value.isoformat()}
        case date() | time():
            return {"date" if isinstance(value, date) else "time": value.isoformat()}
        case timedelta():
            return {"microseconds": value // timedelta(microseconds=1)}
        case tuple():
            return {"tuple": list(map(encoded, value))}
        case frozenset():
            return {"set": sorted(map(encoded, value), key=repr)}
    return str(value)


def decoded(value: Any) -> Any:
    """Undo `encoded`."""
    if isinstance(value, list):
        raise ValueError("a list stands in the place of a single value")
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    return _READERS[kind](content)


def encoded_names(names: Iterable[Hashable]) -> list[Any]:
    """Give a table's names, with each long run such as x0, x1, x2 and so on as one entry."""

    def run_of(place: int, name: Any) -> tuple[str | None, int] | None:
        if type(name) is int:
            return None, name - place
        parts = _NUMBERED.fullmatch(name) if isinstance(name, str) else None
        return (parts[1], int(parts[2]) - place) if parts else None

    entries: list[Any] = []
    if isinstance(names, Ranges):
        for part in names.parts:
            is_long = isinstance(part, range) and len(part) >= _SHORTEST_RUN
            entries += (
                [{"prefix": "x", "first": part.start, "count": len(part)}]
                if is_long
                else Ranges([part], True)
            )
        return entries
    for run, group in groupby(enumerate(names), lambda pair: run_of(*pair)):
        members = list(group)
        if run and len(members) >= _SHORTEST_RUN:
            entries.append({"prefix": run[0], "first": run[1] + members[0][0], "count": len(members)})
        else:
            entries += (encoded(name) for _, name in members)
    return entries


def decoded_names(entries: list[Any], width: int) -> Sequence[Hashable]:
    """Undo `encoded_names`, for a table of this many columns."""
    counts = [
        field(each, "count", int) if isinstance(each, dict) and "count" in each else None for each in entries
    ]
    if sum(1 if count is None else max(0, count) for count in counts) != width:
        raise ValueError("the number of names is not the number of columns")
    parts = [
        [decoded(each)] if count is None else _decoded_run(each)
        for each, count in zip(entries, counts, strict=True)
    ]
    is_numbered = [isinstance(part, Ranges) for part in parts]
    is_text = (
        isinstance(part, Ranges) or (isinstance(part, list) and type(part[0]) is str) for part in parts
    )
    if len(parts) <= 2 * _SHORTEST_RUN and any(is_numbered) and all(is_text):
        return Ranges(chain.from_iterable(getattr(part, "parts", part) for part in parts), as_names=True)
    if width > MOST_MATRIX_COLUMNS:
        raise ValueError("it has more names than a table can have")
    return list(chain.from_iterable(parts))


def _decoded_run(entry: dict[str, Any]) -> Iterable[Any]:
    prefix, first = field(entry, "prefix", str, None), field(entry, "first", int)
    numbers = range(first, first + field(entry, "count", int))
    if prefix == "x" and first >= 0:
        return Ranges([numbers], as_names=True)
    return numbers if prefix is None else (f"{prefix}{number}" for number in numbers)


def field(entry: Mapping[str, Any], key: str, *kinds: type | None) -> Any:
    """Read one field of a JSON object, which must be of one of these types, if any are given."""
    return checked(entry[key], key, *kinds)


def fields(entry: Mapping[str, Any], key: str, *kinds: type | None) -> tuple[Any, ...]:
    """Read a field that holds a list of such values."""
    return tuple(checked(item, key, *kinds) for item in field(entry, key, list))


def checked(value: Any, key: str, *kinds: type | None) -> Any:
    """Decode a value, and refuse one of another type."""
    value = value if list in kinds or dict in kinds else decoded(value)
    kind = None if value is None else type(value)
    if kinds and kind not in kinds and not (kind is int and float in kinds):
        raise ValueError(f"{key!r} has a value of the wrong type")
    return value
