"""Find the columns that are a numeric label on another scale, such as its logarithm or its value in cents.

Such a column rises and falls with the label even between the rows whose labels lie closest together. There an
honest column is as likely to fall as to rise, however well it predicts.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ironsieve.io.matrix import Matrix
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Cells, as_numbers
from ironsieve.schema.rulings import Ruling, above, every
from ironsieve.schema.schema import Kind, LabelSchema

_DOING = "Looking for the label"
_MOST_DISORDER = 0.05
_PACE = 4 + 2 * _MOST_DISORDER  # A row has two neighbours, and a step the wrong way counts twice.


def label_copies(
    chunks: Chunks[Cells], label: LabelSchema, exempt: list[int]
) -> Iterator[tuple[int, Ruling]]:
    """Judge each column that is close to a copy, and then the closest of the rest. Theirs is the least margin."""
    disorder, moves = chunks.map(partial(_screened, label)).reduce(
        lambda a, b: (a[0] + b[0], a[1] + b[1]), _DOING
    )
    disorder[exempt] = np.inf
    is_close = disorder <= (_MOST_DISORDER + _PACE / 100) * moves
    for position in np.flatnonzero(is_close).tolist():
        pairs = chunks.map(partial(_pairs, label, position)).listed(_DOING)
        yield position, every(_conditions(*np.concatenate(pairs, axis=1)))
    disorder[is_close] = np.inf
    if np.isfinite(least := disorder.min()):
        yield int(disorder.argmin()), above(_MOST_DISORDER * moves, least, _PACE)


def _conditions(values: np.ndarray, labels: np.ndarray) -> Iterator[Ruling]:
    steps = _steps(labels)
    yield above(_MOST_DISORDER * np.count_nonzero(steps), float(_disorder(values, steps)), _PACE)
    # The commonest label is left out of each share, since amounts such as claims are mostly zero.
    others = len(labels) - _commonest(labels, 1)
    in_order = _steps(values[labels.argsort(kind="stable")])
    yield above(0.1 * others, int(min((in_order > 0).sum(), (in_order < 0).sum())), 4.1)
    yield above(len(values) - _commonest(values, 2), others / 8 + 20, 1.125)  # A flag is no scale.


def _screened(label: LabelSchema, cells: Cells) -> tuple[np.ndarray, int]:
    """Find at least how much disorder each column has, and at most how often the label moves."""
    steps = _steps(_numbers(label, cells))
    moves = int(np.count_nonzero(steps)) + 1
    if not isinstance(matrix := cells.columns, Matrix):
        return np.array([_disorder(as_numbers(each, Kind.NUMBER), steps) for each in matrix]), moves
    size = cells.rows if matrix.sparse else max(256, 2**18 // len(matrix))  # Slabs of rows fit in the cache.
    slabs = (
        _disorder(matrix.numbers[top : top + size + 1], steps[top : top + size])
        for top in range(0, cells.rows, size)
    )
    return np.asarray(sum(slabs)), moves


def _disorder(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Count, for one column or each of a matrix, the label's steps from row to row that it fails to follow."""
    later, earlier = values[1:], values[:-1]
    return np.count_nonzero(steps) - np.abs(steps @ (later > earlier) - steps @ (later < earlier))


def _steps(values: np.ndarray) -> np.ndarray:
    return (values[1:] > values[:-1]).astype(float) - (values[1:] < values[:-1])


def _commonest(values: np.ndarray, count: int) -> int:
    return int(np.sort(np.unique(values, return_counts=True)[1])[-count:].sum())


def _numbers(label: LabelSchema, cells: Cells) -> np.ndarray:
    return as_numbers(cells.column(label.position), label.column.kind, label.column.second_reading)


def _pairs(label: LabelSchema, position: int, cells: Cells) -> np.ndarray:
    return np.array([as_numbers(cells.column(position), Kind.NUMBER), _numbers(label, cells)])
