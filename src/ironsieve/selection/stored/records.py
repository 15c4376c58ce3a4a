"""Records as JSON objects, and back. Their type annotations say how each field is written, and what it may hold."""

from collections.abc import Hashable, Iterable, Mapping
from types import UnionType
from typing import Any, Literal, get_args, get_origin

from ironsieve.selection.stored.values import checked, encoded


def written(kind: Any, value: Any) -> Any:
    """Give a value of this type as JSON holds it: a named tuple as an object, and any other tuple as a list.

    >>> written(tuple[Hashable, ...] | None, ("a", ("b", 1)))
    ['a', {'tuple': ['b', 1]}]
    """
    if isinstance(kind, UnionType):
        return None if value is None else written(get_args(kind)[0], value)
    if hasattr(kind, "_fields"):
        return written_fields(kind, value, kind._fields)
    if get_origin(kind) is tuple:
        return [written(get_args(kind)[0], each) for each in value]
    return encoded(value)


def written_fields(kind: type, record: Any, names: Iterable[str]) -> dict[str, Any]:
    """Do that for some fields of a record."""
    return {name: written(kind.__annotations__[name], getattr(record, name)) for name in names}


def read(kind: Any, value: Any, key: str) -> Any:
    """Undo `written`, and refuse a value of another type. The error names the `key`."""
    if isinstance(kind, UnionType):
        return None if value is None else read(get_args(kind)[0], value, key)
    if hasattr(kind, "_fields"):
        return kind(**read_fields(kind, checked(value, key, dict), kind._fields))
    if get_origin(kind) is tuple:
        return tuple(read(get_args(kind)[0], each, key) for each in checked(value, key, list))
    if kind in (Hashable, Any):
        return checked(value, key)
    return checked(value, key, str if get_origin(kind) is Literal else kind)


def read_fields(kind: type, entry: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Undo `written_fields`. A field that may be None may also be absent, as it is from older files."""
    kinds = {name: kind.__annotations__[name] for name in names}
    return {
        name: read(own, entry.get(name) if isinstance(own, UnionType) else entry[name], name)
        for name, own in kinds.items()
    }
