"""What one pass shows about a column. The summaries of chunks add up to that of the table."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.io.arrow import from_numbers, matches, to_floats, to_numbers
from ironsieve.io.chunk import Chunk
from ironsieve.io.matrix import Matrix
from ironsieve.io.packed import NUMBER_TYPES, Packed
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.schema.cells import Cells, as_numbers, kind_of
from ironsieve.schema.schema import Kind
from ironsieve.schema.screen import Screen, doubtful_columns, is_inner, screen, screen_column, screen_columns
from ironsieve.schema.texts import IPV4, Form, Texts

_HEX = "[0-9a-fA-F]"
_IPV6 = rf"({_HEX}{{1,4}}:){{7}}{_HEX}{{1,4}}|({_HEX}|:)*::({_HEX}|[:.])*"
_ADDRESS = rf"\[?({IPV4}|{_IPV6})\]?(:\d+)?|({_HEX}{{2}}[:-]){{5}}{_HEX}{{2}}"
_FLOW_ID = rf".*({IPV4})\D.*({IPV4}).*"
_GAP = "no value: "
_MOST_WORDS = 1000
_PARSED, _NUMBERS, _SCREEN, _TYPES = 0, 1, slice(2, 5), 5


class Summary(NamedTuple):
    rows: Counter[str]
    """How many rows are of each sort, such as "numbers", "dates", "words" or "addresses"."""
    screen: Screen
    types: frozenset[Any]
    """The Arrow types that its chunks came in, without text."""
    words: Counter[str] | None = None
    """The rows of each word. None if there are too many."""
    doubt: str = ""
    """Where a comma stands that could mark decimals or thousands."""

    def merged(self, other: "Summary") -> "Summary":
        words = None if self.words is None or other.words is None else self.words + other.words
        return Summary(
            self.rows + other.rows,
            self.screen.merged(other.screen),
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
        count = self.rows.get
        return count("numbers", 0) + count("dates", 0) + count("words", 0) + count("nested", 0)


class Summaries(dict[int, Summary]):
    """By position, the summaries of the columns that may need a closer look.

    Packed numbers are only counted, in an array with a column for each column of the table. Its rows count the
    parsed cells, the numbers, the fields of a `Screen`, and the rows of each of `NUMBER_TYPES`.
    """

    counts: np.ndarray | None = None

    @staticmethod
    def of(columns: Sequence[Any], chunk: Chunk | None = None) -> "Summaries":
        """Summarise one chunk's prepared columns."""
        if not isinstance(columns, Packed):
            return Summaries({position: summarise(column, chunk) for position, column in enumerate(columns)})
        found = Summaries({position: summarise(column, chunk) for position, column in columns.others.items()})
        found.counts = counts = np.zeros((_TYPES + len(NUMBER_TYPES), len(columns)), np.int64)
        for positions, values, dtype, _ in columns.packs:
            rows = values.shape[1]
            counts[_PARSED, positions] = rows * bool(chunk and chunk.from_text)
            counts[_NUMBERS, positions] = (
                rows - np.isnan(values).sum(axis=1) if values.dtype.kind == "f" else rows
            )
            counts[_SCREEN, positions] = screen_columns(values)
            counts[_TYPES + NUMBER_TYPES.index(dtype), positions] = rows
        return found

    def merged(self, other: "Summaries") -> "Summaries":
        found = Summaries(self | other)
        found.update({position: self[position].merged(other[position]) for position in self.keys() & other})
        found.counts = (
            self.counts
            if other.counts is None
            else other.counts + (0 if self.counts is None else self.counts)
        )
        return found

    def placed(self, places: Sequence[int], width: int) -> "Summaries":
        """Move each column to its place in a table of this width. Columns with one place add up."""
        found = Summaries()
        for position, summary in self.items():
            place = places[position]
            found[place] = found[place].merged(summary) if place in found else summary
        if self.counts is not None:
            found.counts = np.zeros((len(self.counts), width), np.int64)
            np.add.at(found.counts.T, np.array(places), self.counts.T)
        return found

    def completed(self, rows: int, width: int) -> "Summaries":
        """Once all chunks are merged, give a summary to each column but the packed ones that the screen passes."""
        found = Summaries()
        found.counts = np.zeros((_TYPES, width), np.int64) if self.counts is None else self.counts
        passes = Screen(*found.counts[_SCREEN]).passes(rows, is_inner(np.arange(width), width))
        for position in sorted({*self, *np.flatnonzero(~passes).tolist()}):
            packed = found.of_packed(position)
            found[position] = self[position].merged(packed) if position in self else packed
        return found

    def of_packed(self, position: int) -> Summary:
        """Summarise the packed numbers of one column."""
        assert self.counts is not None
        counts = self.counts[:, position].tolist()
        types = frozenset(map(pa.from_numpy_dtype, compress(NUMBER_TYPES, counts[_TYPES:])))
        rows = Counter(parsed=counts[_PARSED], numbers=counts[_NUMBERS])
        return Summary(rows, Screen(*counts[_SCREEN]), types, Counter())


def summarise_all(chunks: Chunks[Cells], rows: int, width: int, screens: bool = True) -> Summaries:
    """Summarise the columns that may need a closer look. Without `screens`, no column of a matrix does."""
    doubtful = _doubtful_in_matrix(chunks, rows, width, screens)
    if doubtful == set():
        return Summaries()

    def of_chunk(cells: Cells) -> Summaries:
        if doubtful is None and not isinstance(cells.columns, Matrix):
            return Summaries.of(cells.columns)
        return Summaries(
            {position: summarise(cells.column(position)) for position in doubtful or range(width)}
        )

    found = chunks.map(of_chunk).reduce(Summaries.merged, "Checking types")
    return found if found.counts is None else found.completed(rows, width)


def _doubtful_in_matrix(chunks: Chunks[Cells], rows: int, width: int, screens: bool) -> set[int] | None:
    """Find the columns that are not plain numbers. None unless every chunk is a matrix."""
    if isinstance(chunks, LocalChunks) and chunks.count == 1:
        matrix = next(iter(chunks)).columns
        if not isinstance(matrix, Matrix):
            return None
        return {*matrix.levels, *(doubtful_columns(matrix.numbers).tolist() if screens else ())}

    def of_matrix(cells: Cells) -> tuple[set[int], Screen] | None:
        matrix = cells.columns
        if not isinstance(matrix, Matrix):
            return None
        return set(matrix.levels), screen(matrix.numbers) if screens else Screen()

    found = chunks.map(of_matrix).reduce(
        lambda a, b: a and b and (a[0] | b[0], a[1].merged(b[1])), "Checking types"
    )
    if not (found and screens):
        return found and found[0]
    passes = found[1].passes(rows, is_inner(np.arange(width), width))
    return found[0].union(np.flatnonzero(~passes).tolist())


def summarise(column: Any, chunk: Chunk | None = None, screens: bool = True) -> Summary:
    """Summarise a prepared column. `chunk` is the one that it was parsed in."""
    if isinstance(column, Texts):
        return _of_texts(column, chunk)
    kind, length = kind_of(column), len(column)
    rows: Counter[str] = Counter()
    if chunk and chunk.from_text:
        rows["parsed"] = length
    if kind in (Kind.DATE, Kind.NESTED) or column.null_count == length:
        rows["nested" if kind == Kind.NESTED else "dates"] = length - column.null_count
        types = [column.type] * (column.null_count < length)
        return Summary(rows, Screen(0, length, length), frozenset(types), Counter())
    rows["numbers"] = length - column.null_count
    if pa.types.is_floating(column.type):
        rows["numbers"] = length - int(np.count_nonzero(np.isnan(to_floats(column))))
    rows["measures"] = rows["numbers"] * pa.types.is_time(column.type)  # As when it is written 12:30.
    rows["codes"] = rows["numbers"] * (kind == Kind.CODE)
    if pa.types.is_integer(column.type) and column.type.byte_width == 8 and screens:
        rows["huge"] = int(np.count_nonzero(np.abs(to_numbers(column)[0]) >= 2**53))
    return Summary(
        rows,
        screen_column(as_numbers(column, Kind.NUMBER)) if screens else Screen(),
        frozenset([column.type]),
        Counter(),
    )


def _of_texts(column: Texts, chunk: Chunk | None) -> Summary:
    sizes, forms, texts = column.rows.sizes(), column.forms, column.texts
    is_word, is_date, is_number = forms == Form.WORD, forms == Form.DATE, forms >= Form.NUMERAL
    first, second = ~np.isnan(column.readings)
    is_ambiguous = first & second & (column.readings[0] != column.readings[1])
    sorts = {"texts": forms != Form.BLANK, "words": is_word, "dates": is_date, "numbers": is_number}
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
        values = column.values(False)
        is_numeral = forms == Form.NUMERAL
        sorts |= {
            "either mark": is_number & is_ambiguous,
            "own mark": is_number & first & ~is_ambiguous & (~second | (values != np.floor(values))),
            "other mark": is_number & ~first,
            "fractions": is_number
            & ((values != np.floor(values)) | np.isinf(values) | matches(texts, r".*[.,]0*")),
            "measures": forms == Form.MEASURE,
            "padded": is_numeral & matches(texts, r"\s*\+?0\d+\s*"),
            "huge": is_numeral & np.isfinite(values) & (np.abs(values) >= 2**53),
        }
    rows = Counter({sort: int(sizes[mask].sum()) for sort, mask in sorts.items()})
    for gap in np.flatnonzero((forms <= Form.MISSING) & (sizes > 0)).tolist():
        rows[f"{_GAP}{texts[gap].as_py() or ''}"] += int(sizes[gap])
    rows["declared"] = rows["texts"] * column.is_declared
    length = len(column.rows.codes)
    found = screen_column(as_numbers(column, Kind.NUMBER)) if rows["numbers"] else Screen(0, length, length)
    is_word &= sizes > 0
    fresh_words = int(np.count_nonzero(is_word))
    words = None
    if fresh_words <= _MOST_WORDS:
        words = Counter[str]()
        for word, size in zip(
            texts.filter(from_numbers(is_word)).to_pylist(), sizes[is_word].tolist(), strict=True
        ):
            words[word] += size
    doubt = ""
    if rows["either mark"] and chunk and chunk.decimal_comma is None and chunk.line_of:
        row = int(sorts["either mark"][column.rows.codes].argmax())
        doubt = f"{chunk.file}: Line {chunk.line_of(row):,}: {texts[int(column.rows.codes[row])].as_py()!r}"
    return Summary(rows, found._replace(stale=max(0, found.stale - fresh_words)), frozenset(), words, doubt)
