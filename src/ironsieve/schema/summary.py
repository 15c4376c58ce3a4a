"""What one pass shows about a column. The summaries of chunks add up to that of the table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.io.arrow import from_numbers, matches, to_floats, to_numbers
from ironsieve.io.chunk import Chunk
from ironsieve.io.matrix import Matrix
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Cells, as_numbers, kind_of
from ironsieve.schema.schema import Kind
from ironsieve.schema.screen import doubtful_columns, screen
from ironsieve.schema.texts import IPV4, Form, Texts

_HEX = "[0-9a-fA-F]"
_IPV6 = rf"({_HEX}{{1,4}}:){{7}}{_HEX}{{1,4}}|({_HEX}|:)*::({_HEX}|[:.])*"
_ADDRESS = rf"\[?({IPV4}|{_IPV6})\]?(:\d+)?|({_HEX}{{2}}[:-]){{5}}{_HEX}{{2}}"
_HEX_CODE = rf"0[xX]{_HEX}+|({_HEX}{{2}})+"
_FLOW_ID = rf".*({IPV4})\D.*({IPV4}).*"
_GAP = "no value: "
_MOST_WORDS = 1000


class ColumnSummary(NamedTuple):
    """What one column holds."""

    rows: Counter[str]
    """How many rows there are in "all", and of each sort, such as "numbers", "dates", "words" or "addresses"."""
    types: frozenset[Any]
    """The Arrow types that its chunks came in, without text."""
    words: Counter[str] | None
    """The rows of each word. None if there are too many."""
    doubt: str = ""
    """Where a comma stands that could mark decimals or thousands."""

    def merged(self, other: "ColumnSummary") -> "ColumnSummary":
        words = None if self.words is None or other.words is None else self.words + other.words
        return ColumnSummary(
            self.rows + other.rows,
            self.types | other.types,
            words if words is not None and len(words) <= _MOST_WORDS else None,
            self.doubt or other.doubt,
        )

    @property
    def gap_spellings(self) -> int:
        """In how many ways its text says "no value"."""
        return sum(sort.startswith(_GAP) for sort in self.rows)

    @property
    def present(self) -> int:
        """How many rows have a value."""
        count = self.rows.get
        return count("numbers", 0) + count("dates", 0) + count("words", 0) + count("nested", 0)

    @property
    def is_numbers(self) -> bool:
        """Whether every value came as a number, and none as text or as a declared category."""
        count = self.rows.get
        return count("numbers", 0) == self.present and not (count("texts") or count("codes"))


class Summaries(dict[int, ColumnSummary]):
    """By position, the summaries of the columns that may need a closer look."""

    @staticmethod
    def of(columns: Sequence[Any], chunk: Chunk | None = None) -> "Summaries":
        """Summarise one chunk's prepared columns."""
        return Summaries({position: summarise(column, chunk) for position, column in enumerate(columns)})

    def merged(self, other: "Summaries") -> "Summaries":
        both = {position: self[position].merged(other[position]) for position in self.keys() & other}
        return Summaries(self | other | both)

    @staticmethod
    def gathered(parts: Iterable[tuple["Summaries", Sequence[int]]], rows: int, width: int) -> "Summaries":
        """Add up the summaries of files, each given with the places of its columns in the whole table."""
        found = Summaries(dict.fromkeys(range(width), ColumnSummary(Counter(), frozenset(), Counter())))
        for summaries, places in parts:
            for position, summary in summaries.items():
                found[places[position]] = found[places[position]].merged(summary)
        for summary in found.values():
            summary.rows["all"] = rows  # Some files may lack the column.
        return found


def summarise_all(chunks: Chunks[Cells], rows: int, width: int, screens: bool = True) -> Summaries:
    """Summarise the columns that may need a closer look. Without `screens`, no column of a matrix does."""

    def doubtful(cells: Cells) -> set[int]:
        if not isinstance(matrix := cells.columns, Matrix):
            return set(range(width))
        return {*matrix.levels, *(doubtful_columns(matrix.numbers, rows) if screens else ())}

    if not (positions := chunks.map(doubtful).reduce(set.union, "Checking types")):
        return Summaries()
    return chunks.map(partial(_summaries, sorted(positions))).reduce(Summaries.merged, "Checking types")


def _summaries(positions: list[int], cells: Cells) -> Summaries:
    return Summaries({position: summarise(cells.column(position)) for position in positions})


def summarise(column: Any, chunk: Chunk | None = None, screens: bool = True) -> ColumnSummary:
    """Summarise a prepared column. `chunk` is the one that it was parsed in."""
    summary = _of_texts(column, chunk) if isinstance(column, Texts) else _of_array(column, chunk)
    rows = summary.rows
    odd_steps = stale = rows["all"]
    if rows["numbers"] and screens:
        _, odd_steps, stale = screen(as_numbers(column, Kind.NUMBER)[:, None])[:, 0].tolist()
    rows["odd steps"], rows["stale"] = odd_steps, max(0, stale - rows.pop("distinct words", 0))
    return summary


def _of_array(column: Any, chunk: Chunk | None) -> ColumnSummary:
    kind, length, present = kind_of(column), len(column), len(column) - column.null_count
    types = frozenset([column.type] * (present > 0))
    if pa.types.is_floating(column.type):
        present = length - int(np.count_nonzero(np.isnan(to_floats(column))))
    rows = Counter[str]()
    rows["all"], rows["parsed"] = length, length * bool(chunk and chunk.from_text)
    rows[{Kind.DATE: "dates", Kind.NESTED: "nested"}.get(kind, "numbers")] = present
    rows["measures"] = present * pa.types.is_time(column.type)  # As when it is written 12:30.
    rows["codes"] = present * (kind == Kind.CODE)
    if pa.types.is_integer(column.type) and column.type.byte_width == 8:
        rows["huge"] = int(np.count_nonzero(np.abs(to_numbers(column)[0]) >= 2**53))
    return ColumnSummary(rows, types, Counter())


def _of_texts(column: Texts, chunk: Chunk | None) -> ColumnSummary:
    sizes, texts, sorts = column.rows.sizes(), column.texts, _sorts_of_text(column)
    rows = Counter({sort: int(sizes[mask].sum()) for sort, mask in sorts.items()})
    for gap in np.flatnonzero((column.forms <= Form.MISSING) & (sizes > 0)).tolist():
        rows[f"{_GAP}{texts[gap].as_py() or ''}"] += int(sizes[gap])
    rows["all"], rows["declared"] = len(column.rows.codes), rows["texts"] * column.is_declared
    is_word, words, doubt = sorts["words"] & (sizes > 0), None, ""
    rows["distinct words"] = int(np.count_nonzero(is_word))
    if rows["distinct words"] <= _MOST_WORDS:
        words = Counter[str]()
        listed = texts.filter(from_numbers(is_word)).to_pylist()
        for word, size in zip(listed, sizes[is_word].tolist(), strict=True):
            words[word] += size
    if rows["either mark"] and chunk and chunk.decimal_comma is None and chunk.line_of:
        row = int(sorts["either mark"][column.rows.codes].argmax())
        doubt = f"{chunk.file}: Line {chunk.line_of(row):,}: {texts[int(column.rows.codes[row])].as_py()!r}"
    return ColumnSummary(rows, frozenset(), words, doubt)


def _sorts_of_text(column: Texts) -> dict[str, np.ndarray]:
    """Tell which of a column's distinct texts are of each sort."""
    forms, texts = column.forms, column.texts
    is_word, is_date, is_number = forms == Form.WORD, forms == Form.DATE, forms >= Form.NUMERAL
    first, second = ~np.isnan(column.readings)
    is_ambiguous = first & second & (column.readings[0] != column.readings[1])
    sorts = {"texts": forms != Form.BLANK, "words": is_word, "dates": is_date, "numbers": is_number}
    sorts["hex"] = (is_word | (forms == Form.MEASURE)) & matches(texts, _HEX_CODE)
    if is_word.any() and (has_marks := is_word & matches(texts, r"[^.:-]*[.:-][^.:-]*[.:-].*")).any():
        sorts["addresses"] = has_marks & matches(texts, _ADDRESS)
        sorts["flow ids"] = has_marks & matches(texts, _FLOW_ID)
    if is_date.any():
        sorts |= {
            "either order": is_date & is_ambiguous,
            "month first": is_date & ~second,
            "day first": is_date & ~first,
        }
    if is_number.any():
        values, is_numeral = column.values(False), forms == Form.NUMERAL
        is_fraction, is_measure = values != np.floor(values), forms == Form.MEASURE
        sorts |= {
            "either mark": is_number & is_ambiguous,
            "own mark": is_number & first & ~is_ambiguous & (~second | is_fraction),
            "other mark": is_number & ~first,
            "fractions": is_number & (is_fraction | (np.abs(values) >= 2**53) | matches(texts, r".*[.,]0*")),
            "measures": is_measure,
            "plain measures": is_measure & ~sorts["hex"],
            "padded": is_numeral & matches(texts, r"\s*\+?0\d+\s*"),
            "huge": is_numeral & (np.abs(values) >= 2**53) & matches(texts, "[^a-zA-Z]*"),
        }
    return sorts
