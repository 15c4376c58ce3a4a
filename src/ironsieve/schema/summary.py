"""What one pass shows about a column. The summaries of chunks add up to that of the table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.io.arrow import from_numbers, matches, to_floats, to_numbers
from ironsieve.io.chunk import Chunk
from ironsieve.io.matrix import Matrix
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Cells, Prepared, as_numbers, kind_of
from ironsieve.schema.schema import Kind
from ironsieve.schema.screen import doubtful_columns, screen
from ironsieve.schema.texts import IPV4, Form, Texts

_IPV6 = r"([\da-f]{1,4}:){7}[\da-f]{1,4}|[\da-f:]*::[\da-f:.]*"
_ADDRESS = rf"(?i)\[?({IPV4}|{_IPV6})\]?(:\d+)?|([\da-f]{{2}}[:-]){{5}}[\da-f]{{2}}"
_MOST_WORDS = 1000
_LONG_INTEGERS = (pa.int64(), pa.uint64())


class ColumnSummary(NamedTuple):
    """What one column holds."""

    rows: Counter[str]
    """How many rows there are in "all", and of each sort, such as "numbers", "dates", "words" or "addresses"."""
    words: Counter[str] | None
    """The rows of each word. None if there are too many."""
    types: frozenset[pa.DataType] = frozenset()
    """The Arrow types that its chunks came in, without text."""
    gaps: frozenset[str | None] = frozenset()
    """The ways in which its text says "no value"."""
    doubt: str = ""
    """Where a comma stands that could mark decimals or thousands."""

    def merged(self, other: "ColumnSummary") -> "ColumnSummary":
        words = None if self.words is None or other.words is None else self.words + other.words
        return ColumnSummary(
            self.rows + other.rows,
            words if words is not None and len(words) <= _MOST_WORDS else None,
            self.types | other.types,
            self.gaps | other.gaps,
            self.doubt or other.doubt,
        )

    @property
    def present(self) -> int:
        """How many rows have a value."""
        return self.rows["present"]

    @property
    def is_numbers(self) -> bool:
        """Whether every value came as a number, and none as text or as a declared category."""
        return self.rows["numbers"] == self.present and not (self.rows["texts"] or self.rows["codes"])


class Summaries(dict[int, ColumnSummary]):
    """By position, the summaries of the columns that may need a closer look."""

    @staticmethod
    def of(columns: Sequence[Prepared], chunk: Chunk | None = None) -> "Summaries":
        """Summarise one chunk's prepared columns."""
        return Summaries({position: summarise(column, chunk) for position, column in enumerate(columns)})

    def merged(self, other: "Summaries") -> "Summaries":
        both = {position: self[position].merged(other[position]) for position in self.keys() & other}
        return Summaries(self | other | both)

    @staticmethod
    def gathered(parts: Iterable[tuple["Summaries", Sequence[int]]], rows: int, width: int) -> "Summaries":
        """Add up the summaries of files, each given with the places of its columns in the whole table."""
        found = Summaries({position: ColumnSummary(Counter(), Counter()) for position in range(width)})
        for summaries, places in parts:
            for position, summary in summaries.items():
                found[places[position]] = found[places[position]].merged(summary)
        for summary in found.values():
            summary.rows["all"] = rows  # Some files may lack the column.
        return found


def summarise_all(
    chunks: Chunks[Cells], rows: int, width: int, screens: bool = True, jobs: int | None = 1
) -> Summaries:
    """Summarise the columns that may need a closer look. Without `screens`, no column of a matrix does."""

    def doubtful(cells: Cells) -> set[int]:
        if not isinstance(matrix := cells.columns, Matrix):
            return set(range(width))
        return {*matrix.levels, *(doubtful_columns(matrix.numbers, rows, jobs) if screens else ())}

    positions = sorted(chunks.map(doubtful).reduce(set.union, "Checking types"))
    each = chunks.map(lambda cells: Summaries({own: summarise(cells.column(own)) for own in positions}))
    return each.reduce(Summaries.merged, "Checking types") if positions else Summaries()


def summarise(column: Prepared, chunk: Chunk | None = None, screens: bool = True) -> ColumnSummary:
    """Summarise a prepared column. `chunk` is the one that it was parsed in."""
    summary = _of_texts(column, chunk) if isinstance(column, Texts) else _of_array(column, chunk)
    if (rows := summary.rows)["numbers"] and screens:
        odd_steps, stale = screen(as_numbers(column, Kind.NUMBER)[:, None])[:, 0].tolist()
        rows["odd steps"], rows["stale"] = odd_steps, stale - rows["words"]  # Each word may be a new value.
    return summary


def _of_array(column: pa.Array, chunk: Chunk | None) -> ColumnSummary:
    kind, length, present = kind_of(column), len(column), len(column) - column.null_count
    types = frozenset([column.type] * (present > 0))
    if pa.types.is_floating(column.type):
        present = length - int(np.count_nonzero(np.isnan(to_floats(column))))
    rows = {
        "all": length,
        "parsed": length * bool(chunk and chunk.from_text),
        "present": present,
        {Kind.DATE: "dates", Kind.NESTED: "nested"}.get(kind, "numbers"): present,
        "measures": present * pa.types.is_time(column.type),  # As when it is written 12:30.
        "codes": present * (kind == Kind.CODE),
        "huge": _count_huge(to_numbers(column)[0]) if column.type in _LONG_INTEGERS else 0,
    }
    return ColumnSummary(Counter(rows), Counter(), types)


def _count_huge(integers: np.ndarray) -> int:
    is_small = max(-int(integers.min(initial=0)), int(integers.max(initial=0))) < 2**53
    return 0 if is_small else int(np.count_nonzero(np.abs(integers) >= 2**53))


def _of_texts(column: Texts, chunk: Chunk | None) -> ColumnSummary:
    sizes, texts, sorts = column.rows.sizes(), column.texts, _sorts_of_text(column)
    rows = Counter({sort: int(sizes[mask].sum()) for sort, mask in sorts.items()})
    rows["all"], rows["declared"] = len(column.rows.codes), rows["texts"] * column.is_declared
    gaps = frozenset(texts.filter(from_numbers(~sorts["present"] & (sizes > 0))).to_pylist())
    is_word, words, doubt = sorts["words"] & (sizes > 0), None, ""
    if np.count_nonzero(is_word) <= _MOST_WORDS:
        words = Counter[str]()
        for word, size in zip(
            texts.filter(from_numbers(is_word)).to_pylist(), sizes[is_word].tolist(), strict=True
        ):
            words[word] += size
    if rows["either mark"] and chunk and chunk.decimal_comma is None and chunk.line_of:
        row = int(sorts["either mark"][column.rows.codes].argmax())
        doubt = f"{chunk.file}: Line {chunk.line_of(row):,}: {texts[int(column.rows.codes[row])].as_py()!r}"
    return ColumnSummary(rows, words, frozenset(), gaps, doubt)


def _sorts_of_text(column: Texts) -> dict[str, np.ndarray]:
    """Tell which of a column's distinct texts are of each sort."""

    def spelled(among: np.ndarray, pattern: str) -> np.ndarray:
        return among & matches(column.texts, pattern) if among.any() else among

    forms, values, (first, second) = column.forms, column.values(False), ~np.isnan(column.readings)
    is_word, is_date, is_numeral, is_measure = (
        forms == each for each in (Form.WORD, Form.DATE, Form.NUMERAL, Form.MEASURE)
    )
    is_number, is_fraction, is_huge = (
        is_numeral | is_measure,
        values != np.floor(values),
        np.abs(values) >= 2**53,
    )
    is_ambiguous = first & second & (column.readings[0] != column.readings[1])
    is_hex = spelled(is_word | is_measure, r"(?i)0x[\da-f]+|([\da-f]{2})+")
    has_marks = spelled(is_word, r"[^.:-]*[.:-][^.:-]*[.:-].*")
    return {
        "texts": forms != Form.BLANK,
        "present": forms >= Form.WORD,
        "words": is_word,
        "hex": is_hex,
        "addresses": spelled(has_marks, _ADDRESS),
        "flow ids": spelled(has_marks, rf".*({IPV4})\D.*({IPV4}).*"),
        "dates": is_date,
        "either order": is_date & is_ambiguous,
        "month first": is_date & ~second,
        "day first": is_date & ~first,
        "numbers": is_number,
        "either mark": is_number & is_ambiguous,
        "own mark": is_number & first & ~is_ambiguous & (~second | is_fraction),
        "other mark": is_number & ~first,
        "fractions": is_number & (is_fraction | is_huge) | spelled(is_number, r".*[.,]0*"),
        "measures": is_measure,
        "plain measures": is_measure & ~is_hex,
        "padded": spelled(is_numeral, r"\s*\+?0\d+\s*"),
        "huge": spelled(is_numeral & is_huge, "[^a-zA-Z]*"),
    }
