"""What goes into the reader of one format, and what comes out."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ReadOptions:
    label: Hashable = None
    header: bool | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()


@dataclass
class Sheet:
    columns: list[Any]
    """Arrow arrays."""
    names: list[str] | None
    notes: list[str] = field(default_factory=list)
    first_line: int | None = None
    """Where the first row stands in a text file."""
    untyped: bool = False
    """The format has no types, so a text column may be numbers, untidily written."""
    decimal_comma: bool = False
    """Commas in numbers may be decimal ones."""
