"""Number the distinct values of a column."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import repeat
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import read_only
from ironsieve.counting.partition import Partition, code_type
from ironsieve.errors import InputError


class Factor(NamedTuple):
    partition: Partition
    """Level i holds the rows equal to values[i]. One more level follows if any row is missing."""
    values: np.ndarray
    """Distinct and sorted, so that the numbering does not depend on the order of the rows."""
    ordered: bool
    """Whether the values are quantities, which can be binned, rather than names."""

    @property
    def has_missing(self) -> bool:
        return self.partition.levels > len(self.values)

    def spelled_out(self) -> np.ndarray:
        """Give each row's quantity as a float, with NaN where it is missing."""
        return np.append(self.values.astype(float), np.nan)[self.partition.codes]

    def take(self, rows: np.ndarray) -> "Factor":
        return _without_unused(self.partition.codes[rows], self.values, self.ordered)


def as_array(values: object) -> np.ndarray:
    """np.asarray, except that a list does not have its numbers and NaNs turned into text."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows have unequal lengths: {error}") from error
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, array)  # type: ignore[call-overload]
    return (
        np.asarray(values, object) if array.dtype.kind in "US" and isinstance(values, list | tuple) else array
    )


def as_factor(column: np.ndarray | Factor) -> Factor:
    return column if isinstance(column, Factor) else factorise(column)


def factorise(column: np.ndarray) -> Factor:
    kind = column.dtype.kind
    if kind == "c":
        raise InputError("Complex data not supported.")
    if kind not in "biufmM":
        return _factorise_objects(column.tolist())
    if kind in "biuf" and len(column) and (kind != "f" or column[0] == np.rint(column[0])):
        low, high = column.min().item(), column.max().item()
        compact = high - low < max(len(column), 256) and max(-low, high) < 2**31
        if compact and (kind != "f" or np.array_equal(column, np.rint(column))):
            values = np.arange(int(low), int(high) + 1)
            offsets = column if low == 0 else np.subtract(column, low, dtype=np.int64, casting="unsafe")
            return _without_unused(offsets.astype(code_type(len(values))), values.astype(column.dtype), True)
    values, codes = np.unique(column, return_inverse=True)
    return Factor(Partition.of(codes, len(values)), values[values == values], True)


def from_dictionary(codes: np.ndarray, dictionary: list[Any], ordered: bool | None = None) -> Factor:
    """The column dictionary[codes], where -1 is missing. Entries may be unsorted, repeated or unused."""
    present, kinds = dict.fromkeys(dictionary), set(map(type, dictionary))
    present.pop(None, None)
    if not kinds <= {str, int, type(None)}:
        present = dict.fromkeys(value for value in present if not _is_missing(value))
    numeric = all(issubclass(kind, Real | Decimal | np.bool_) for kind in set(map(type, present)))
    try:
        distinct = sorted(present)
    except TypeError:
        distinct = sorted(present, key=lambda value: (type(value).__name__, str(value)))
    position, missing = dict(zip(distinct, range(len(distinct)), strict=True)), len(distinct)
    renumber = np.fromiter(map(position.get, [*dictionary, None], repeat(missing)), code_type(missing + 1))
    values = np.fromiter(distinct, object, len(distinct))
    if numeric and (native := np.array(distinct)).tolist() == distinct:
        values = native
    return _without_unused(renumber.take(codes), values, numeric if ordered is None else ordered)


def summed_by_value(values: list[Any], counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the sorted distinct values, and for each the sum of its counts."""
    places, distinct, _ = from_dictionary(np.arange(len(values)), values)
    return distinct, places.sizes(counts).astype(counts.dtype)


def joined_factors(factors: Sequence[Factor]) -> Factor:
    """Put columns end to end."""
    first = factors[0]
    if len(factors) == 1:
        return first
    ordered = all(each.ordered or not len(each.values) for each in factors)
    ordered &= any(each.ordered for each in factors)
    values, places = _union([each.values for each in factors])
    levels = len(values) + any(each.has_missing for each in factors)
    shares = np.split(places, np.cumsum([len(each.values) for each in factors[:-1]]))
    codes = [
        np.append(share, levels - 1).astype(code_type(levels))[each.partition.codes]
        for share, each in zip(shares, factors, strict=True)
    ]
    return Factor(Partition.of(np.concatenate(codes), levels), values, ordered)


def _union(lists: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Merge sorted lists of distinct values. Also give where each of their entries then stands."""
    if len({each.dtype for each in lists}) == 1:
        first, later = lists[0], np.concatenate(lists[1:])
        if first.dtype != object:
            return np.unique(np.append(first, later), return_inverse=True)
        with suppress(TypeError, IndexError):  # Sorting objects is slow, and needless if none of them is new.
            if (first[places := first.searchsorted(later)] == later).all():
                return first, np.append(np.arange(len(first)), places)
    dictionary = [value for each in lists for value in each.tolist()]
    (places, _), values, _ = from_dictionary(np.arange(len(dictionary)), dictionary)
    return values, places


def _factorise_objects(column: list[Hashable]) -> Factor:
    try:
        position = {value: code for code, value in enumerate(dict.fromkeys(column))}
    except TypeError as error:
        raise InputError(f"Each cell must hold one number, text or date, but found {error}.") from error
    return from_dictionary(
        np.fromiter(map(position.__getitem__, column), np.intp, len(column)), list(position)
    )


def _is_missing(value: object) -> bool:
    differs_from_itself = value != value  # For pandas.NA this is NA again, not a truth value.
    return value is None or not isinstance(differs_from_itself, bool | np.bool_) or bool(differs_from_itself)


def _without_unused(codes: np.ndarray, values: np.ndarray, ordered: bool) -> Factor:
    used = Partition(read_only(codes), len(values) + 1).sizes() > 0
    levels = int(np.count_nonzero(used))
    if not used[:-1].all():
        codes, values = (used.cumsum() - 1).astype(code_type(levels))[codes], values[used[: len(values)]]
    return Factor(Partition.of(codes, levels), values, ordered)
