"""Methods that score every column once."""

from collections.abc import Iterator

import numpy as np

from ironsieve.selection.greedy import TIE, Step, next_step
from ironsieve.table.problem import Problem

AT_ONCE = 1024


def by_score(problem: Problem, scores: np.ndarray) -> Iterator[Step]:
    """Best first. A column that scores minus infinity is picked only if it is to be included, with 0."""
    forced = problem.preparation.include
    scores = scores.copy()
    scores[[column for column in forced if scores[column] == -np.inf]] = 0
    open_ = problem.usable & (scores > -np.inf)
    for column in forced:
        yield next_step(scores, open_, column)
    while left := int(np.count_nonzero(open_)):
        # The next picks and their rivals are among the best few, so a long ranking need not scan all for each.
        is_long = left > AT_ONCE
        bar = np.partition(scores[open_], -AT_ONCE - 1)[-AT_ONCE - 1] if is_long else -np.inf
        best = np.flatnonzero(open_ & (scores >= bar - TIE))
        best_scores, waiting = scores[best], np.ones(len(best), bool)
        for _ in range(min(left, AT_ONCE)):
            place, score, rival = next_step(best_scores, waiting, None)
            yield Step(int(best[place]), score, rival)
        open_[best] = waiting
