"""A table of small whole numbers: what is left of the data after binning."""

from dataclasses import dataclass, field

import numpy as np

from ironsieve.counting.compiled import kernel, read_only
from ironsieve.counting.partition import Partition
from ironsieve.counting.simd.shuffles import transpose
from ironsieve.counting.simd.vectors import prefetch
from ironsieve.lazy import memoised
from ironsieve.parallel.threads import Workers

BYTE_LEVELS = 256
# Reading one column of a narrow row-major matrix reads all of it, so a tall one is turned round once.
_MOST_TURNED = 96
_TALL = 20_000


@dataclass(frozen=True)
class Codes:
    narrow: np.ndarray
    """Rows x columns of bytes, contiguous in either order. Unused where a column has over 256 levels."""
    levels: np.ndarray
    wide: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.uint16))
    """The columns with over 256 levels, in order, each as one row of this matrix."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "narrow", read_only(self.narrow))
        object.__setattr__(self, "wide", read_only(self.wide))

    @staticmethod
    def of_bytes(matrix: np.ndarray, workers: Workers) -> "Codes":
        """Use a byte matrix as it is, without a copy if it is contiguous."""
        matrix = matrix if matrix.flags.forc else matrix.copy(order="K")
        if matrix.flags.f_contiguous:
            parts = workers.split(lambda a, b: matrix[:, a:b].max(axis=0), matrix.shape[1], matrix.size / 30)
            highest = np.concatenate(parts)
        else:
            parts = workers.split(lambda a, b: _column_maxima(matrix[a:b]), len(matrix), matrix.size / 30)
            highest = np.maximum.reduce(parts)
        return Codes(matrix, highest.astype(np.int64) + 1)

    @staticmethod
    def of_partitions(partitions: list[Partition]) -> "Codes":
        narrow = np.stack([partition.codes for partition in partitions], dtype=np.uint8, casting="unsafe").T
        wide = [partition.codes for partition in partitions if partition.levels > BYTE_LEVELS]
        levels = np.array([partition.levels for partition in partitions])
        return Codes(narrow, levels, np.stack(wide)) if wide else Codes(narrow, levels)

    @property
    def rows(self) -> int:
        return len(self.narrow)

    def column(self, index: int) -> Partition:
        levels = int(self.levels[index])
        if levels > BYTE_LEVELS:
            return Partition(self.wide[np.count_nonzero(self.levels[:index] > BYTE_LEVELS)], levels)
        return Partition(self.narrow[:, index], levels)

    def packed(self, index: int, workers: Workers) -> Partition:
        """A column whose codes are adjacent in memory, which kernels read fastest."""
        column, (rows, width) = self.column(index), self.narrow.shape
        if column.codes.flags.c_contiguous:
            return column
        if rows < _TALL:
            return Partition(read_only(column.codes.copy()), column.levels)
        if width <= _MOST_TURNED:
            return Partition(self._turned(workers)[index], column.levels)
        codes = np.empty(rows, np.uint8)
        workers.split(lambda a, b: np.copyto(codes[a:b], column.codes[a:b]), rows, 4 * rows)
        return Partition(read_only(codes), column.levels)

    @memoised
    def _turned(self, workers: Workers) -> np.ndarray:
        """Copy the row-major matrix so that each column is a row."""
        matrix, (rows, width) = self.narrow, self.narrow.shape
        result = np.empty((max(width, 16), rows), np.uint8)
        strips = (rows - 16) // 32  # Vectors overhang a short row, so NumPy takes the last ones.
        workers.split(lambda a, b: _turn(matrix, 32 * a, 32 * b, result), strips, matrix.size / 5)
        result[:width, 32 * strips :] = matrix[32 * strips :].T
        return read_only(result)

    def widened(self, levels: np.ndarray) -> "Codes":
        """With room for more levels."""
        if np.array_equal(levels > BYTE_LEVELS, self.levels > BYTE_LEVELS):
            return Codes(self.narrow, levels, self.wide)
        return Codes.of_partitions(
            [Partition.of(self.column(index).codes, count) for index, count in enumerate(levels.tolist())]
        )

    def contiguous(self, columns: np.ndarray, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        """A matrix that has these columns (all narrow, or all wide) as rows, and which rows they are."""
        if self.levels[columns[0]] > BYTE_LEVELS:
            return self.wide, np.cumsum(self.levels > BYTE_LEVELS)[columns] - 1
        if self.narrow.flags.f_contiguous:
            return self.narrow.T, columns
        return read_only(gather_columns(self.narrow, columns, np.uint8, workers)), np.arange(len(columns))


def gather_columns(matrix: np.ndarray, columns: np.ndarray, dtype: type, workers: Workers) -> np.ndarray:
    """matrix[:, columns].T as a contiguous copy, reading a row-major matrix only once."""
    result: np.ndarray = np.empty((len(columns), len(matrix)), dtype)
    source = read_only(matrix)
    workers.split(lambda start, stop: gather(source, columns, start, stop, result), len(matrix), result.size)
    return result


@kernel
def gather(matrix: np.ndarray, columns: np.ndarray, start: int, stop: int, result: np.ndarray) -> None:
    """result[:, start:stop] = matrix[start:stop, columns].T"""
    row_step, column_step = matrix.strides[0] // matrix.itemsize, matrix.strides[1] // matrix.itemsize
    line = 64 // matrix.itemsize
    for first in range(start, stop, 16):
        block = matrix[first : min(first + 16, stop)]
        # Hardware does not foresee strides that cross pages.
        for position in range(0, len(columns) + line - 1, line):
            ahead = 32 * row_step + columns[min(position, len(columns) - 1)] * column_step
            prefetch(block, ahead, row_step)
            prefetch(block, ahead + 8 * row_step, row_step)
        for position in range(len(columns)):
            column, target = np.uintp(columns[position]), result[position, first:]
            for row in range(len(block)):
                target[row] = block[row, column]


@kernel
def _turn(matrix: np.ndarray, start: int, stop: int, result: np.ndarray) -> None:
    rows, width = matrix.shape
    for top in range(start, stop, 256):
        for window in range(0, width, 16):
            first = max(0, min(window, width - 16))
            for row in range(top, min(top + 256, stop), 32):
                prefetch(matrix, (row + 256) * width + 32 * window, 64)
                transpose(matrix, row * width + first, width, result, first * rows + row, rows)


def _column_maxima(matrix: np.ndarray) -> np.ndarray:
    # NumPy reduces short rows slowly, so lay several rows end to end.
    fold = max(1, min(len(matrix), 4096 // matrix.shape[1]))
    whole = len(matrix) // fold * fold
    folded = matrix[:whole].reshape(-1, fold * matrix.shape[1]).max(axis=0).reshape(fold, -1)
    return np.concatenate([folded, matrix[whole:]]).max(axis=0)
