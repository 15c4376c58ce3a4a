"""Find columns that tell nothing alone but much together, which no greedy step would meet.

Each column is cut into two halves, and the product of two or three centred halves is tested against the residuals.
"""

import math
from collections.abc import Iterator

import numpy as np

from ironsieve.heldout.boosting.table import CodedTable

MOST_ROWS = 4096
FEWEST_ROWS = 64
_MOST_PRODUCTS = 2**29
_MOST_OUTPUTS = 3
_BLOCK = 1024
_FEWEST_IN_CELL = 8


def upper_halves(codes: np.ndarray) -> np.ndarray:
    """Flag the codes that are above their column's mean."""
    return codes > (codes.sum(axis=0, dtype=np.int32) // len(codes)).astype(np.uint8)


def telling_set(
    table: CodedTable, slopes: np.ndarray, free: np.ndarray, size: int
) -> tuple[float, list[int]]:
    """Find the two or three `free` columns that interact most with the residuals, if that is beyond chance.

    Returns by how much their chi-square passes, and the columns.
    """
    columns = np.flatnonzero(free)
    sets = math.comb(len(columns), size)
    count = min(table.rows, MOST_ROWS, _MOST_PRODUCTS // max(1, 2 * sets))
    fewest = max(FEWEST_ROWS, len(columns) / 4) if size == 2 else max(4 * FEWEST_ROWS, 8 * len(columns))
    if not sets or count < fewest:
        return 0.0, []
    rows = slice(None, None, math.ceil(table.rows / count))
    halves = _centred(upper_halves(table.codes[rows].take(columns, axis=1)))
    chance, most, found = _beyond_chance(sets, table), 0.0, []
    for residuals in _widest(table, slopes, rows):
        for first in range(len(columns) - 2) if size == 3 else [-1]:
            others, rest = ([first], residuals * halves[:, first]) if size == 3 else ([], residuals)
            chi_squares, partners = _best_partners(halves[:, first + 1 :], rest)
            if (excess := chi_squares[best := chi_squares.argmax()] - chance) > most:
                most, found = excess, [*others, first + 1 + int(best), first + 1 + int(partners[best])]
    return most, columns[found].tolist()


def paired_columns(table: CodedTable, slopes: np.ndarray) -> np.ndarray:
    """Find the columns of a wide table that interact with some other column beyond chance, the strongest first."""
    above = upper_halves(table.codes)
    smaller = np.minimum(above.mean(axis=0), 1 - above.mean(axis=0))
    columns = np.flatnonzero(smaller**2 * table.rows >= 4 * _FEWEST_IN_CELL)
    halves, strengths = _centred(above[:, columns]), np.zeros(len(columns))
    for residuals in _widest(table, slopes, slice(None)):
        strengths = np.maximum(strengths, _best_partners(halves, residuals)[0])
    strong = np.count_nonzero(strengths > _beyond_chance(math.comb(len(columns), 2) + 1, table))
    return columns[np.argsort(-strengths, kind="stable")[:strong]]


def _beyond_chance(sets: int, table: CodedTable) -> float:
    """A chi-square with one degree of freedom passes this about once in 50 searches."""
    return 2 * math.log(2 * sets * min(table.outputs, _MOST_OUTPUTS)) + 2


def _widest(table: CodedTable, slopes: np.ndarray, rows: slice) -> Iterator[np.ndarray]:
    """Give the residuals of the few outputs that have the most left to explain."""
    residuals = slopes[rows, 1 : table.outputs + 1] * table.weights[rows, None]
    for output in np.argsort(-np.square(residuals).sum(axis=0), kind="stable")[:_MOST_OUTPUTS]:
        yield residuals[:, output] - residuals[:, output].mean()


def _centred(flags: np.ndarray) -> np.ndarray:
    """Turn flags into small whole numbers that add up to about zero in each column."""
    shares = flags.sum(axis=0, dtype=np.int32) / len(flags)
    return flags * np.float32(16) - np.rint(16 * shares).astype(np.float32)


def _best_partners(halves: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, find the greatest chi-square with another column, and that column."""
    # Whole numbers add up exactly, however the matrix product is threaded.
    whole = np.rint(2 * (residuals - residuals.mean()) / max(float(residuals.std()), 1e-30)).clip(-7, 7)
    weighed, width = halves * whole[:, None], halves.shape[1]
    own = np.einsum("ij,ij->j", weighed, weighed, dtype=float) + 1
    scale = (math.sqrt(np.square(whole).sum()) / own).astype(np.float32)
    best, partners = np.zeros(width, np.float32), np.zeros(width, np.intp)
    for start in range(0, width, _BLOCK):
        block = slice(start, start + _BLOCK)
        sums = weighed[:, block].T @ halves
        np.fill_diagonal(sums[:, block], 0)
        chi_squares = np.square(sums, out=sums) * scale
        partners[block], best[block] = chi_squares.argmax(axis=1), chi_squares.max(axis=1) * scale[block]
    return best, partners
