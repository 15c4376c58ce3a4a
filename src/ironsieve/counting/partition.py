"""A split of the rows into numbered blocks: one column's levels, the classes, or several of these jointly."""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel, read_only

_FEW_LEVELS = 4
_MANY_ROWS = 2**12


class Partition(NamedTuple):
    codes: np.ndarray
    """Read-only unsigned integers below `levels`, one for each row. A level may be empty."""
    levels: int

    @staticmethod
    def of(codes: np.ndarray, levels: int) -> "Partition":
        return Partition(read_only(codes.astype(code_type(levels), copy=False)), levels)

    @staticmethod
    def whole(rows: int) -> "Partition":
        return Partition.of(np.zeros(rows, np.uint8), 1)

    def sizes(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The rows, or their weight, at each level."""
        if weights is not None or len(self.codes) < _MANY_ROWS:
            return np.bincount(self.codes, weights, self.levels)
        if self.levels <= _FEW_LEVELS:
            above = [np.count_nonzero(self.codes == level) for level in range(1, self.levels)]
            return np.array([len(self.codes) - sum(above), *above])
        sizes = np.zeros((4 if self.levels <= 2**12 else 1, self.levels), np.int64)
        _count_levels(self.codes, sizes)
        return sizes.sum(axis=0)

    def sums(self, keys: np.ndarray) -> np.ndarray:
        """Of each level's unsigned keys, wrapping round."""
        sums = np.zeros(self.levels, np.uint64)
        _add_keys(self.codes, keys, sums)
        return sums

    def cells(self, other: "Partition") -> np.ndarray:
        """Each row's position in the flattened table of these levels against the other's."""
        return self.codes.astype(np.int64) * other.levels + other.codes

    def against(self, other: "Partition", weights: np.ndarray | None = None) -> np.ndarray:
        """The rows, or their weight, by these levels and the other's."""
        table = np.bincount(self.cells(other), weights, self.levels * other.levels)
        return table.astype(float, copy=False).reshape(self.levels, -1)

    def crossed(self, other: "Partition") -> "Partition":
        """Both at once, numbered as `cells` are. There must be no more than 256 of those."""
        codes = self.codes * np.uint8(other.levels)
        codes += other.codes
        return Partition(read_only(codes), self.levels * other.levels)

    def join(self, other: "Partition") -> "Partition":
        """The non-empty blocks of both at once."""
        cells, size = self.cells(other), self.levels * other.levels
        if size > 4 * len(cells):
            used, codes = np.unique(cells, return_inverse=True)
            return Partition.of(codes, len(used))
        seen = np.zeros(size, bool)
        seen[cells] = True
        levels = int(np.count_nonzero(seen))
        return Partition.of((np.cumsum(seen) - 1).astype(code_type(levels))[cells], levels)


def code_type(levels: int) -> type[np.unsignedinteger]:
    return np.uint8 if levels <= 2**8 else np.uint16 if levels <= 2**16 else np.uint32


@kernel
def _add_keys(codes: np.ndarray, keys: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(codes)):
        sums[codes[row]] += keys[row]


@kernel
def _count_levels(codes: np.ndarray, sizes: np.ndarray) -> None:
    # Several copies, so that a run of one level does not wait on its own last increment.
    last = len(sizes) - 1
    for row in range(len(codes)):
        sizes[row & last, codes[row]] += 1
