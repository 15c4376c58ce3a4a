"""What the blocks of rows that hold several classes cost, once one more column has split them."""

from enum import IntEnum

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.sums import n_log_n


class Loss(IntEnum):
    """What a block of weight n with class weights c costs. A block of one class costs nothing."""

    ENTROPY = 0  # n log n - sum c log c
    MINORITY = 1  # n - max c
    WEIGHT = 2  # n


@kernel
def dense_losses(
    rows: np.ndarray,
    starts: np.ndarray,
    matrix: np.ndarray,
    slots: np.ndarray,
    levels: np.ndarray,
    label: np.ndarray,
    weights: np.ndarray,
    loss: int,
) -> np.ndarray:
    """Find the loss with each of the columns that are the rows `slots` of the matrix of codes."""
    result, most = np.zeros(len(slots)), 1
    for slot in slots:
        most = max(most, levels[slot])
    # For each level of a block: its weight, that of the class being read, and a sum over finished classes.
    total, run, finished = np.zeros(most), np.zeros(most), np.zeros(most)
    reading, seen = np.full(most, -1), np.empty(most, np.int64)
    for position in range(len(slots)):
        codes = matrix[slots[position]]
        for block in range(len(starts) - 1):
            found = 0
            for row in rows[starts[block] : starts[block + 1]]:
                level = codes[row]
                if reading[level] != label[row]:
                    if reading[level] < 0:
                        seen[found] = level
                        found += 1
                    else:
                        size, before = run[level], finished[level]
                        finished[level] = before + n_log_n(size) if loss == 0 else max(before, size)
                        total[level] += size
                    reading[level], run[level] = label[row], 0.0
                run[level] += weights[row]
            for used in seen[:found]:
                if total[used] > 0:
                    size, whole = run[used], total[used] + run[used]
                    if loss == 0:
                        result[position] += n_log_n(whole) - finished[used] - n_log_n(size)
                    else:
                        result[position] += whole - (max(finished[used], size) if loss == 1 else 0.0)
                reading[used], total[used], finished[used] = -1, 0.0, 0.0
    return result


@kernel
def sparse_losses(
    rows: np.ndarray,
    starts: np.ndarray,
    codes: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    columns: np.ndarray,
    label: np.ndarray,
    classes: int,
    weights: np.ndarray,
    loss: int,
) -> np.ndarray:
    """Find the loss with each of these columns of `SparseCodes`. Only blocks that hold an entry can change."""
    entry_starts, entry_rows, entry_levels, zero_levels = codes
    blocks, block_of = len(starts) - 1, np.full(len(label), -1)
    # The weight and the number of rows of each class in each block: in all, in one level, and off the zero level.
    whole, level, taken = (
        np.zeros((blocks, classes, 2)),
        np.zeros((blocks, classes, 2)),
        np.zeros((blocks, classes, 2)),
    )
    costs, touched, is_touched = np.empty(blocks), np.empty(blocks, np.int64), np.zeros(blocks, np.bool_)
    for block in range(blocks):
        for row in rows[starts[block] : starts[block + 1]]:
            block_of[row] = block
            _add_row(whole[block], label[row], weights[row])
        costs[block] = _cost(whole[block], loss)
    result = np.full(len(columns), costs.sum())
    for position, column in enumerate(columns):
        run, last, found = entry_starts[column], entry_starts[column + 1], 0
        for entry in range(run, last):
            row = entry_rows[entry]
            block = block_of[row]
            if block >= 0 and entry_levels[entry] != zero_levels[column]:
                _add_row(level[block], label[row], weights[row])
                _add_row(taken[block], label[row], weights[row])
                if not is_touched[block]:
                    is_touched[block], touched[found] = True, block
                    found += 1
            if entry + 1 == last or entry_levels[entry + 1] != entry_levels[entry]:
                for member in entry_rows[run : entry + 1]:
                    if block_of[member] >= 0 and level[block_of[member], label[member], 1]:
                        result[position] += _emptied(level[block_of[member]], loss)
                run = entry + 1
        for block in touched[:found]:
            for own in range(classes):
                for field in range(2):
                    taken[block, own, field] = whole[block, own, field] - taken[block, own, field]
            result[position] += _emptied(taken[block], loss) - costs[block]
            is_touched[block] = False
    return result


@helper
def _add_row(by_class: np.ndarray, own: int, weight: float) -> None:
    by_class[own, 0] += weight
    by_class[own, 1] += 1


@helper
def _cost(by_class: np.ndarray, loss: int) -> float:
    """Rows are counted as well as weighed, since rounding can leave weight in a class that has no rows."""
    total = terms = most = 0.0
    present = 0
    for own in range(len(by_class)):
        if by_class[own, 1]:
            weight = by_class[own, 0]
            total, most, present = total + weight, max(most, weight), present + 1
            terms += n_log_n(weight) if loss == 0 else 0.0
    if present < 2:
        return 0.0
    return n_log_n(total) - terms if loss == 0 else total - most if loss == 1 else total


@helper
def _emptied(by_class: np.ndarray, loss: int) -> float:
    """Return what a block costs, and clear it."""
    cost = _cost(by_class, loss)
    for own in range(len(by_class)):
        by_class[own, 0] = by_class[own, 1] = 0.0
    return cost
