"""Blocks of rows that hold several classes: all that a further column can tell anything about."""

import numpy as np

from ironsieve.counting.compiled import kernel


@kernel
def split_mixed(
    rows: np.ndarray, starts: np.ndarray, codes: np.ndarray, levels: int, label: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split blocks by a column, and keep the parts that still hold several classes.

    Block i is rows[starts[i] : starts[i + 1]], sorted by class. The result has the same form.
    """
    new_rows, new_starts = np.empty(len(rows), np.uint32), np.empty(len(rows) // 2 + 2, np.int64)
    sizes, places, seen = np.zeros(levels, np.int64), np.empty(levels, np.int64), np.empty(levels, np.int64)
    first, last, blocks = np.empty(levels, np.int64), np.empty(levels, np.int64), 0
    new_starts[0] = 0
    for block in range(len(starts) - 1):
        members, found = rows[starts[block] : starts[block + 1]], 0
        for row in members:
            level = codes[row]
            if not sizes[level]:
                seen[found], first[level] = level, row
                found += 1
            sizes[level] += 1
            last[level] = row
        for position in range(found):
            used = seen[position]
            places[used] = -1
            if label[first[used]] != label[last[used]]:
                places[used], new_starts[blocks + 1] = new_starts[blocks], new_starts[blocks] + sizes[used]
                blocks += 1
            sizes[used] = 0
        for row in members:
            level = codes[row]
            if places[level] >= 0:
                new_rows[places[level]] = row
                places[level] += 1
    return new_rows[: new_starts[blocks]], new_starts[: blocks + 1]
