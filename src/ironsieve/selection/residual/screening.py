"""Guess quickly, for every column at once, how much of the residuals it could explain."""

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.heldout.boosting.models import Batch, residuals
from ironsieve.heldout.boosting.splits import best_split, fill_histogram, sum_levels, worth
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.boosting.trees import Growth, grow
from ironsieve.parallel.threads import Workers

_ROWS_PER_BLOCK = 60
_MOST_BLOCKS = 8
_CHARGE = 2
"""What a block's best split must gain to count, as a multiple of what chance would."""


def promise(
    table: CodedTable,
    batch: Batch,
    margins: np.ndarray,
    prior: np.ndarray,
    contexts: list[list[int]],
    workers: Workers,
) -> np.ndarray:
    """Add up the gain of each column's best split in each block of rows, beyond what chance would give.

    `margins` are held out. Each context is some picks, and its blocks are the leaves of a small tree on
    them, in which a column shows what it tells only together with those picks. An empty context is one block.
    """
    codes, target = table.codes.take(batch.rows, axis=0), table.target[batch.rows]
    slopes, _, chance = residuals(margins.take(batch.rows, axis=0), target, batch.weights, table.regression)
    most = min(_MOST_BLOCKS, max(2, len(codes) // _ROWS_PER_BLOCK))

    def gains_within(context: list[int]) -> np.ndarray:
        blocks = np.zeros(len(codes), np.uint8)
        if context:
            blocks = grow(
                codes.take(context, axis=1),
                np.concatenate([[0], table.levels[context].cumsum()]),
                table.named[context],
                target,
                batch.weights,
                table.regression,
                np.tile(prior, (len(codes), 1)),
                Growth(1, min(most, 2 ** (len(context) + 1)), 1.0, caution=0.0),
            )[0]
        charge = _CHARGE * chance if context else 0.0
        return _gains(codes, table.starts, table.named, slopes, table.outputs, blocks, charge)

    return sum(
        workers.map(gains_within, contexts, workers.worth(2 * codes.size * len(contexts))), np.zeros(1)
    )


@kernel
def _gains(
    codes: np.ndarray,
    starts: np.ndarray,
    named: np.ndarray,
    slopes: np.ndarray,
    outputs: int,
    blocks: np.ndarray,
    charge: float,
) -> np.ndarray:
    width, lanes = codes.shape[1], slopes.shape[1]
    histogram = np.empty(starts[width] * lanes, np.float32)
    total = np.empty(lanes, np.float32)
    scratch = np.empty(lanes, np.float32)
    members = np.empty(len(codes) + 1, np.uint32)
    gains = np.zeros(width)
    for block in range(_MOST_BLOCKS):
        size = 0
        for row in range(len(codes)):
            members[size] = row
            size += blocks[row] == block
        if size > 1:
            fill_histogram(codes, starts, slopes, members[:size], histogram)
            sum_levels(histogram, starts[1], total)
            cost = worth(total) + charge
            for column in range(width):
                value, _ = best_split(histogram, starts, named, column, outputs, total, scratch)
                gains[column] += max(0.0, value - cost)
    return gains
