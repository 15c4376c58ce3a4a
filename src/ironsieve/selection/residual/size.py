"""How many of the ordered columns it takes to be as accurate as all of them.

The figures were tuned with benchmarks/quality.py.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ironsieve.selection.residual.search import Gain
from ironsieve.selection.residual.setting import Setting

_THRIFT = 0.2
"""Twice the picks must cut the loss by this power of 2, which is 13%."""
_LEAST_SHARE = 0.03
"""Or each further pick must bring this share of what all of them do."""
_SLACK = 0.02
"""A loss that is this much above that of all columns counts as equal. Over 4,000 rows, less does."""
_FEW_ROWS = 300
_MOST_SPARE = 1.5
_PATIENCE = 4


def enough(gains: list[Gain], more: Iterator[Gain], setting: Setting, tolerance: float) -> tuple[int, str]:
    """Extend `gains` until the curve has flattened. Return how many of them to keep, and why."""
    none, everything = setting.least_score, setting.score_with_all
    goal = none + (1 - tolerance) * (everything - none) if tolerance and everything > none else np.inf
    size = _size(gains, setting, tolerance)
    while len(gains) < size + max(_PATIENCE, size / 3) and not (gains and gains[-1].score >= goal):
        if (gain := next(more, None)) is None:
            break
        gains.append(gain)
        size = _size(gains, setting, tolerance)
    if not gains:
        return 0, "nothing beats chance"
    if gains[-1].score >= goal:
        return len(gains), f"the picks lack at most {tolerance:.2%} of what all columns add to the score"
    if size >= len(gains):
        return len(gains), "no other column adds more than chance"
    return size, "more columns would add too little to the held-out score"


def _size(gains: Sequence[Gain], setting: Setting, tolerance: float) -> int:
    """Take picks until they match all columns, and for as long as they are worth their number."""
    if not gains:
        return 0
    scores, counts = np.array([gain.score for gain in gains]), np.arange(1, len(gains) + 1)
    perfect = setting.best_score + 1e-4 * (setting.best_score - setting.least_score)
    losses = perfect - scores
    slack = _SLACK * min(1, 4000 / setting.table.rows) ** 0.5
    matching = np.argmax(losses <= (1 + slack) * max(losses.min(), perfect - setting.score_with_all))
    worth_it = 1 + int(
        max(
            np.argmin(losses * counts**_THRIFT),
            np.argmax(scores - _LEAST_SHARE * (scores.max() - setting.least_score) * counts),
        )
    )
    if setting.has_free_rows and not tolerance:
        # The curve flatters the first picks, since its rows chose them, and the more so the fewer the rows are.
        spare = min(_MOST_SPARE, _FEW_ROWS / setting.table.rows)
        worth_it = round(min(worth_it * (1 + spare), (worth_it * len(setting.columns)) ** 0.5))
    return max(int(matching) + 1, worth_it)
