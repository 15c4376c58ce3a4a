"""What goes into the reader of a format, and what comes out."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from ironsieve.io.arrow import ArrowColumn


MISSING = ("", *"? - NA N/A n/a na NaN nan -nan NAN NULL null None #N/A".split())
"""The words that mean "no value" among numbers."""
NUMBER = r"(?i:[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan))"
"""A number in the formats that have a specification."""
LABEL_NAMES = ("label", "labels", "class", "classes", "target")


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read` that say how bytes become cells."""

    label: Hashable = None
    header: bool | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    label_file_column: str = "label"
    """The name of the column that a file of labels gives."""
    keeps_rows: bool = False
    """Whether every line that could be a row is one, even if it looks like a total or a remark."""
    rename: Mapping[str, str] = field(default_factory=dict)
    """From a column's name in the files to the name that it is to have."""


@dataclass
class Chunk:
    """Some rows of a table, and what their format declares about them."""

    columns: Sequence["ArrowColumn"]
    """Arrow arrays, in a list or a `Matrix`. A dictionary array declares that its values are names."""
    names: Sequence[Any] | None
    """A name that comes again holds only those values of its column that are nested, so that they are counted."""
    file: str = ""
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """How many rows of each kind were not data."""
    line_of: Callable[[int], int] | None = None
    """Finds the line of the file on which a row stands."""
    from_text: bool = False
    """Whether the cells were text, so that they may be padded and their types are the parser's guess."""
    decimal_comma: bool | None = False
    """Whether the file marks decimals with a comma. None if it does not show that."""
    omitted: Literal["missing", "zero"] | None = None
    """What a column holds if the file does not mention it, in formats that leave columns out."""
    label: Hashable = None
    """The column that the format takes as the label."""
    index: Collection[Hashable] = ()
    """The columns that hold a saved index."""
    unnamed: Collection[Hashable] = ()
    """The columns that may only come of spare delimiters."""
    guessed_from_rows: bool = False
    """Whether the file is so short that appended rows would take part in the guess at its layout."""

    @property
    def rows(self) -> int:
        numbers = getattr(self.columns, "numbers", None)
        return numbers.shape[0] if numbers is not None else len(self.columns[0]) if self.columns else 0

    def with_column(self, name: str, values: "ArrowColumn") -> "Chunk":
        """Add a last column."""
        columns: Any = self.columns
        names: Any = self.names or []
        columns = [*columns, values] if isinstance(columns, list) else columns.appended(values)
        return replace(self, columns=columns, names=names + [name])  # noqa: RUF005  Ranges stay ranges.


class Block(NamedTuple):
    """A stretch of a file that can be parsed by itself, on any thread or machine."""

    file: str
    parse: Callable[[Collection[str]], Chunk]
    """Takes the names of the columns to leave as text."""
    carried_bytes: int = 0
    """How much of the file it holds, rather than points to."""


class TextReader(NamedTuple):
    """What the start of a text file showed about how to read the rest."""

    parse: Callable[[bytes, int, Collection[str]], Chunk]
    """Takes whole rows, the number of their first line, and the names of the columns to leave as text."""
    start: int = 0
    """The offset of the first row."""
    whole_rows: Callable[[bytes], int] | None = None
    """Finds how many bytes at the start are whole rows. Without it, the file is parsed in one piece."""
