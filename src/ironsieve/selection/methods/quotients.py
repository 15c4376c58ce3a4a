"""Methods that divide a column's relevance: by its entropy, or by its redundancy."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ironsieve.info.entropies import Entropies
from ironsieve.selection.criterion import ratio
from ironsieve.selection.greedy import Step, next_step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score
from ironsieve.selection.pairwise import pair_with
from ironsieve.table.problem import Problem

_LEAST_DIVISOR = 1e-4  # As in Peng's program, which pymrmr wraps.


def gain_ratio() -> Picker:
    """I(f;Y) / H(f)"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        return by_score(problem, ratio(problem.entropies.relevance, problem.entropies.alone[0]))

    return Picker(steps, runs_in_chunks=True, runs_on_sparse=True)


def miq() -> Picker:
    """I(f;Y) / mean I(f;s)"""
    return Picker(_quotient_steps, runs_in_chunks=True, runs_on_sparse=True)


def _quotient_steps(problem: Problem, _: int) -> Iterator[Step]:
    scores = relevance = problem.entropies.relevance
    # The divisor is not corrected for chance, which would bring it to zero for noise and so let noise win.
    plug_in = Entropies(replace(problem.sample, debias=False), np.arange(len(relevance)), problem.workers)
    redundancy = np.zeros(len(relevance))
    open_ = problem.usable.copy()
    forced = list(problem.preparation.include)
    for picks in range(1, np.count_nonzero(open_) + 1):
        step = next_step(scores, open_, forced.pop(0) if forced else None)
        yield step
        redundancy += pair_with(plug_in, step.column, with_class=False).redundancy
        scores = relevance / (redundancy / picks + _LEAST_DIVISOR)
