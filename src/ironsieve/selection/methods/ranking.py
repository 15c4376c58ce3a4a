"""Methods that score every column once."""

from collections.abc import Iterator

import numpy as np

from ironsieve.preparation.problem import Problem
from ironsieve.selection.greedy import Step, next_step


def by_score(problem: Problem, scores: np.ndarray) -> Iterator[Step]:
    """Best first. A column that scores minus infinity is picked only if it is to be included, with 0."""
    forced = problem.preparation.include
    scores = scores.copy()
    scores[[column for column in forced if scores[column] == -np.inf]] = 0
    open_ = problem.usable & (scores > -np.inf)
    for step in range(np.count_nonzero(open_)):
        yield next_step(scores, open_, forced[step] if step < len(forced) else None)
