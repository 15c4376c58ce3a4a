"""A chunk's columns once their text is read, and their values once the schema says what they hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.counting.factors import Factor, as_factor, from_dictionary
from ironsieve.counting.partition import Partition
from ironsieve.io.arrow import (
    ArrowColumn,
    blanked,
    decoded,
    from_numbers,
    is_number,
    is_text,
    matches,
    narrowed,
    plain,
    to_dictionary,
    to_floats,
    to_numbers,
    whole,
)
from ironsieve.io.chunk import Chunk
from ironsieve.io.frames import fits_float
from ironsieve.io.matrix import Matrix
from ironsieve.lazy import memoised
from ironsieve.schema.schema import GIVEN_LABEL, NUMBERS, ColumnSchema, Kind
from ironsieve.schema.texts import Form, Texts

Column = np.ndarray | Factor
"""An array holds numbers that float64 represents exactly, with NaN for missing."""
Prepared: TypeAlias = Texts | pa.Array
"""A column as `prepared` gives it: its text is read, but the schema has not yet said what it holds."""

_DAY = 86_400_000_000
_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_NO_FILE = Chunk([], None)


@dataclass(frozen=True)
class Cells:
    """Some rows of a table, in its order of columns."""

    columns: Sequence[Prepared]
    """`Texts` and Arrow arrays in a list, or a `Matrix`."""
    rows: int
    y: Any = None
    """The label, if it was given beside the table."""

    def column(self, position: int) -> Prepared:
        if position == GIVEN_LABEL:
            return self.y
        column = self.columns[position]
        return prepared(column) if isinstance(self.columns, Matrix) else column

    def distinct(self, position: int, schema: ColumnSchema) -> Factor:
        """Number the distinct values of a label. They are kept, since it is first judged and then read."""
        column = self.column(position)
        if schema.kind == Kind.CODE and not (schema.has_words or isinstance(column, Texts)):
            schema = ColumnSchema(Kind.NUMBER, schema.second_reading)
        return self._numbered(position, schema)

    @memoised
    def _numbered(self, position: int, schema: ColumnSchema) -> Factor:
        return _distinct(self.column(position), schema)

    def take(self, rows: np.ndarray) -> "Cells":
        """Keep the rows at these positions."""

        def taken(column: Prepared | None) -> Prepared | None:
            if isinstance(column, Texts):
                return column._replace(rows=Partition.of(column.rows.codes[rows], column.rows.levels))
            return None if column is None else column.take(from_numbers(rows))

        if isinstance(self.columns, Matrix):
            return Cells(Matrix(self.columns.numbers[rows], self.columns.levels), len(rows), taken(self.y))
        return Cells(list(map(taken, self.columns)), len(rows), taken(self.y))


def prepared(
    column: ArrowColumn, chunk: Chunk = _NO_FILE, missing: tuple[str, ...] = (), as_written: bool = False
) -> Prepared:
    """Turn a column of text into `Texts`, and pack any other into one small array."""
    is_declared = pa.types.is_dictionary((column := plain(column)).type)
    if is_text(column.dictionary if is_declared else column):
        return Texts.of(column, chunk, missing, is_declared or as_written)
    return narrowed(column) if chunk.file else whole(column)


def kind_of(array: ArrowColumn) -> Kind:
    """Tell what an Arrow array holds by its type."""
    if pa.types.is_nested(kind := array.type):
        return Kind.NESTED
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return Kind.DATE
    return Kind.CODE if pa.types.is_dictionary(kind) else Kind.NUMBER


def typed(column: Prepared, schema: ColumnSchema) -> ArrowColumn:
    """Give a prepared column's values as the schema reads them, with null for those that do not fit.

    Names and codes come as a dictionary array. Numbers that no Arrow type holds exactly come as text.
    """
    if isinstance(column, Texts):
        values = _typed_texts(column, schema)
        return (values.dictionary_encode() if schema.is_category else values).take(
            from_numbers(column.rows.codes)
        )
    if schema.kind == Kind.NUMBER and is_number(column):
        return column
    column = _as_quantities(decoded(column))
    if schema.is_category and kind_of(column) != Kind.NESTED:
        return (_spelled if schema.is_text else _whole_as_integers)(_without_nan(column)).dictionary_encode()
    return column if kind_of(column) == schema.kind != Kind.NESTED else pa.nulls(len(column))


def in_fixed_type(column: Prepared, schema: ColumnSchema) -> ArrowColumn:
    """Do as `typed`, in a type that depends on the schema alone: text, a timestamp or float64."""
    values = _without_nan(decoded(typed(column, schema)))
    if schema.is_text:
        return _spelled(values)
    return _undated(values).cast(pa.timestamp("us") if schema.kind == Kind.DATE else pa.float64(), safe=False)


def _typed_texts(column: Texts, schema: ColumnSchema) -> pa.Array:
    forms = column.forms
    if schema.kind == Kind.NAME:  # One file may have saved as 3.0 what another saved as 3.
        return (
            pc.replace_substring_regex(column.texts, r"^(-?\d+)\.0$", r"\1")
            if (forms >= Form.NUMERAL).any()
            else column.texts
        )
    values = column.values(schema.second_reading)
    if schema.kind == Kind.DATE:
        instants = np.where(forms == Form.DATE, values, 0).astype(np.int64)
        dates = from_numbers(instants, forms != Form.DATE).cast(pa.timestamp("us"))
        return dates if (instants % _DAY).any() else dates.cast(pa.date32())
    is_read = forms == Form.NUMERAL if schema.kind == Kind.CODE else forms >= Form.NUMERAL
    numbers = from_numbers(values, ~is_read)
    is_huge = (forms == Form.NUMERAL) & np.isfinite(values) & (np.abs(values) >= 2**53)
    # Plain codes stay numbers in all chunks.
    if is_huge.any() and (schema.kind == Kind.NUMBER or schema.has_words):
        numerals = blanked(column.numerals(schema.second_reading), ~is_huge)
        numbers = pc.coalesce(numerals, _spelled(numbers))
    elif schema.kind == Kind.CODE or not matches(column.texts, r".*[.,]0*").any():
        numbers = _whole_as_integers(numbers)
    if schema.kind == Kind.CODE and schema.has_words:
        return pc.coalesce(_spelled(numbers), blanked(column.texts, forms <= Form.MISSING))
    return numbers


def _as_quantities(column: ArrowColumn) -> ArrowColumn:
    """Turn durations and times of day into seconds, and instants into microseconds in UTC."""
    kind = column.type
    if pa.types.is_duration(kind) or pa.types.is_time(kind):
        ticks = whole(column).view(pa.int64() if kind.byte_width == 8 else pa.int32())
        return from_numbers(to_floats(ticks) / _TICKS_PER_SECOND[kind.unit])
    return column.cast(pa.timestamp("us"), safe=False) if pa.types.is_timestamp(kind) else column


def _without_nan(column: ArrowColumn) -> ArrowColumn:
    return blanked(column, np.isnan(to_floats(column))) if pa.types.is_floating(column.type) else column


def _spelled(values: ArrowColumn) -> ArrowColumn:
    """Write each value as text, and a whole number in the same way whether it is held as a float or not."""
    texts = values.cast(pa.large_string())
    if not pa.types.is_floating(values.type):
        return texts
    is_whole = _is_whole(numbers := to_floats(values))
    integers = from_numbers(np.where(is_whole, numbers, 0).astype(np.int64), ~is_whole)
    return pc.coalesce(integers.cast(texts.type), texts)


def _whole_as_integers(values: ArrowColumn) -> ArrowColumn:
    """Hold floats as integers, if all are whole."""
    if not pa.types.is_floating(values.type):
        return values
    numbers = np.nan_to_num(to_floats(values), posinf=0.5, neginf=0.5)
    return values.cast(pa.int64()) if _is_whole(numbers).all() else values


def _is_whole(numbers: np.ndarray) -> np.ndarray:
    return (numbers == np.rint(numbers)) & (np.abs(numbers) < 2**53)


def as_numbers(column: Prepared, kind: Kind, second_reading: bool = False) -> np.ndarray:
    """Give a prepared column's numbers, or its dates in microseconds, as floats. Anything else is NaN."""
    if isinstance(column, Texts):
        is_read = column.forms == Form.DATE if kind == Kind.DATE else column.forms >= Form.NUMERAL
        return np.where(is_read, column.values(second_reading), np.nan)[column.rows.codes]
    return to_floats(_undated(typed(column, ColumnSchema(kind))))


def read_column(column: Prepared, schema: ColumnSchema) -> Column:
    """Do as `to_column` after `typed`, but read each distinct name only once."""
    if isinstance(column, Texts) and schema.is_category:
        return from_dictionary(column.rows.codes, _typed_texts(column, schema).to_pylist(), ordered=False)
    return to_column(typed(column, schema))


def _distinct(column: Prepared, schema: ColumnSchema) -> Factor:
    if schema == NUMBERS and not isinstance(column, Texts) and is_number(column) and not column.null_count:
        return as_factor(to_numbers(column)[0])  # The label of a NumPy matrix, in the fewest passes.
    if schema.kind != Kind.CODE or schema.has_words:
        return as_factor(read_column(column, schema))
    # Among numbered classes a word is one more class, and leaves the numbers as they are.
    numbers = as_factor(read_column(column, schema._replace(kind=Kind.NUMBER)))
    is_word = (column.forms == Form.WORD) | (column.forms == Form.DATE)
    values = [*blanked(column.texts, ~is_word).to_pylist(), *numbers.values.tolist(), None]
    rows = column.rows.codes
    return from_dictionary(
        np.where(is_word[rows], rows, numbers.partition.codes + np.int64(len(is_word))), values
    )


def to_column(array: ArrowColumn) -> Column:
    """Convert what `typed` gave to plain numbers, or to numbered distinct values."""
    if pa.types.is_dictionary(array.type):
        return from_dictionary(*to_dictionary(array), ordered=False)
    if pa.types.is_null(array.type):
        return np.full(len(array), np.nan)
    if not is_text(array):
        numbers, missing = to_numbers(array := _undated(array))
        if not missing.any() and fits_float(numbers):
            return numbers.view(bool) if pa.types.is_boolean(array.type) else numbers
        if missing.any() and fits_float(numbers[~missing]):
            return np.where(missing, np.nan, numbers)
    codes, values = to_dictionary(array)
    return from_dictionary(codes, values if is_number(array) else list(map(_exact_number, values)), True)


def _undated(array: ArrowColumn) -> ArrowColumn:
    return array.cast(pa.timestamp("us")).cast(pa.int64()) if kind_of(array) == Kind.DATE else array


def _exact_number(numeral: str) -> int | float:
    return int(numeral) if numeral.lstrip("-").isdecimal() and len(numeral) < 300 else float(numeral)
