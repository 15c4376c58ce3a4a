"""What goes into the reader of one format, and what comes out."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ironsieve.tables.dialect import Dialect


@dataclass(frozen=True)
class ReadOptions:
    label: Hashable = None
    header: bool | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    dialect: Dialect | None = None
    """For a piece of a delimited file, whose start has shown it."""
    texts: frozenset[int] = frozenset()
    """Columns not to parse as numbers."""


@dataclass
class Sheet:
    columns: Sequence[Any]
    """Arrow arrays, in a list or a `Matrix`."""
    names: list[str] | None
    notes: list[str] = field(default_factory=list)
    line_of: Callable[[int], int] = (1).__add__
    """Where a row stands in the file."""
    untyped: bool = False
    """The format has no types, so a text column may be numbers, untidily written."""
    decimal_comma: bool | None = False
    """Whether a comma that could mark decimals or thousands marks decimals. None if that is not known."""
    nominal: set[int] = field(default_factory=set)
    """Columns that the file declares to hold names."""
    omitted: Literal["missing", "zero"] | None = None
    """What a column holds if the file does not mention it, in formats that leave columns out."""
    file: str = ""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many rows of each kind were not data."""
    preamble: bytes | None = None
    """What must stand before a later piece of this file. None if the file cannot be read in pieces."""
    dialect: Dialect | None = None
    again: "Callable[[frozenset[int]], Sheet] | None" = None
    """Reads the file again, with these columns as text."""

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0
