"""Find two columns that tell nothing alone but much together, which no greedy step would meet."""

import math

import numpy as np

from ironsieve.heldout.boosting.table import CodedTable

_FEWEST_ROWS = 64
_MOST_ROWS = 4096
_MOST_PRODUCTS = 2**29
_MOST_OUTPUTS = 3


def telling_pair(table: CodedTable, slopes: np.ndarray, free: np.ndarray) -> list[int]:
    """Return the two `free` columns whose halves interact most with the residuals, if that is beyond chance."""
    columns = np.flatnonzero(free)
    if len(columns) < 2 or table.rows < max(_FEWEST_ROWS, len(columns) / 4):
        return []
    rows = slice(None, None, math.ceil(table.rows / min(_MOST_ROWS, _MOST_PRODUCTS / len(columns) ** 2)))
    halves = _centred_halves(table.codes[rows].take(columns, axis=1))
    residuals = slopes[rows, 1 : table.outputs + 1] * table.weights[rows, None]
    widest = np.argsort(-np.square(residuals).sum(axis=0), kind="stable")[:_MOST_OUTPUTS]
    # A chi-square with one degree of freedom passes this about once in 50 searches.
    most, pair = 2 * math.log(len(columns) ** 2 * len(widest)) + 2, []
    for output in widest:
        chi_squares = _interactions(halves, residuals[:, output])
        first, second = divmod(int(chi_squares.argmax()), len(columns))
        if chi_squares[first, second] > most:
            most, pair = chi_squares[first, second], [int(columns[first]), int(columns[second])]
    return pair


def _centred_halves(codes: np.ndarray) -> np.ndarray:
    """Whether each code is above its column's mean, as small whole numbers that add up to about zero."""
    above = codes > (codes.sum(axis=0, dtype=np.int32) // len(codes)).astype(np.uint8)
    shares = above.sum(axis=0, dtype=np.int32) / len(codes)
    return above * np.float32(16) - np.rint(16 * shares).astype(np.float32)


def _interactions(halves: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The chi-square of each pair. Whole numbers add up exactly, however the matrix product is threaded."""
    spread = max(float(residuals.std()), 1e-30)
    whole = np.rint(2 * (residuals - residuals.mean()) / spread).clip(-7, 7)
    sums = (halves * whole[:, None]).T @ halves
    np.fill_diagonal(sums, 0)
    own = np.square(halves).T.astype(float) @ np.square(whole).astype(float) + 1
    scale = (math.sqrt(np.square(whole).sum()) / own).astype(np.float32)
    return np.square(sums) * scale * scale[:, None]
