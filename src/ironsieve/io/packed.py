"""The columns of a wide chunk, with those of numbers side by side, so that one call can work on many."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ironsieve.io.arrow import from_numbers

FEWEST_COLUMNS = 64
MOST_ROWS = 2**16
"""In a longer chunk, a call for each column costs next to nothing."""
NUMBER_TYPES = tuple(map(np.dtype, "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split()))
_NUMBER_OF_TYPE = {pa.from_numpy_dtype(dtype).id: number for number, dtype in enumerate(NUMBER_TYPES)}
_INT64 = NUMBER_TYPES.index(np.dtype("i8"))
_FLOAT32 = NUMBER_TYPES.index(np.dtype("f4"))
_BATCH_CELLS = 2**18


class Pack(NamedTuple):
    """Some columns of one type."""

    positions: np.ndarray
    values: np.ndarray
    """A row for each column."""
    dtype: np.dtype
    has_nulls: bool
    """If so, `values` holds floats, with NaN for null."""


@dataclass(frozen=True, eq=False)
class Packed(Sequence):
    """Acts as a list of columns. Those in `packs` become Arrow arrays only when they are asked for."""

    packs: list[Pack]
    others: dict[int, Any]
    slots: np.ndarray
    """For each column, the number of its pack or else -1, and its row there."""

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, position: Any) -> Any:
        number, row = self.slots[position].tolist()
        if number < 0:
            return self.others[position % len(self)]
        _, values, dtype, has_nulls = self.packs[number]
        if not has_nulls:
            return from_numbers(values[row])
        is_null = np.isnan(values[row])
        return from_numbers(np.where(is_null, 0, values[row]).astype(dtype), is_null)

    def numbers_of(self, position: int) -> np.ndarray | None:
        """Give a column as NumPy numbers with NaN for null, if it is packed."""
        number, row = self.slots[position].tolist()
        return None if number < 0 else self.packs[number].values[row]


def packed(columns: Sequence[Any], rows: int, prepare: Callable[[Any], Any]) -> Sequence[Any]:
    """Pack the numbers among these Arrow columns, if there are enough of them, and `prepare` each other column."""
    if len(columns) < FEWEST_COLUMNS or not 0 < rows <= MOST_ROWS:
        return list(map(prepare, columns))
    types = np.array([_NUMBER_OF_TYPE.get(column.type.id, -1) for column in columns])
    numeric = np.flatnonzero(types >= 0)
    step = _BATCH_CELLS // rows
    packs = [
        pack
        for batch in np.split(numeric, range(step, len(numeric), step))
        if len(batch)
        for pack in _packs([columns[position] for position in batch.tolist()], batch, types[batch])
    ]
    slots = np.full((len(columns), 2), -1, np.int32)
    for number, pack in enumerate(packs):
        slots[pack.positions, 0] = number
        slots[pack.positions, 1] = np.arange(len(pack.positions))
    others = {position: prepare(columns[position]) for position in np.flatnonzero(slots[:, 0] < 0).tolist()}
    return Packed(packs, others, slots)


def joined_packs(chunks: Sequence[Packed], positions: np.ndarray) -> np.ndarray:
    """Make one matrix of these columns, which are packed in every chunk."""
    used = [[chunk.packs[number] for number in np.unique(chunk.slots[positions, 0])] for chunk in chunks]
    dtype = np.result_type(*{pack.values.dtype for packs in used for pack in packs})
    ends = np.cumsum([0, *(packs[0].values.shape[1] for packs in used)])
    matrix = np.empty((len(positions), ends[-1]), dtype)
    for chunk, top, bottom in zip(chunks, ends, ends[1:], strict=False):
        numbers, rows = chunk.slots[positions].T
        for number in np.unique(numbers):
            matrix[numbers == number, top:bottom] = chunk.packs[number].values[rows[numbers == number]]
    return matrix.T


def _packs(columns: list[Any], positions: np.ndarray, types: np.ndarray) -> Iterator[Pack]:
    """Pack the columns that floats hold without loss. As in `narrowed`, integers take the fewest bytes."""
    (batch,) = pa.Table.from_arrays(columns, [""] * len(columns)).combine_chunks().to_batches()
    values = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    values = values.astype(np.float64, copy=False)
    nulls = np.array([column.null_count for column in columns])
    fits = nulls < values.shape[1]
    if nulls.any():  # A column that has both NaN and null must keep them apart.
        fits &= (nulls == 0) | (np.isnan(values).sum(axis=1) == nulls)
    if (is_integer := types < _FLOAT32).any():
        size = np.fmax(-np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1) + 1)
        fits &= ~is_integer | (size < 2**53)
        types = np.where(types == _INT64, np.searchsorted([2**7, 2**15, 2**31], size), types)
    sorts = np.where(fits, 2 * types + (nulls > 0), -1)
    for sort in set(sorts.tolist()) - {-1}:
        own, dtype, has_nulls = sorts == sort, NUMBER_TYPES[sort // 2], bool(sort % 2)
        stored = np.result_type(dtype, np.float32) if has_nulls else dtype
        yield Pack(
            positions[own],
            np.ascontiguousarray(values if own.all() else values[own], stored),
            dtype,
            has_nulls,
        )
