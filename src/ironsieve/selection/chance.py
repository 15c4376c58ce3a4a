"""Judge columns and picks against chance."""

import math

import numpy as np

from ironsieve.selection.criterion import Criterion
from ironsieve.table.problem import Problem

LEVEL = 0.01
"""The risk of letting any one column pass, if all are noise."""
_MOST_PARTNERS = 12


def p_values(problem: Problem) -> np.ndarray:
    """For each column, find the probability that a shuffled copy of it tells as much about the label.

    Each column is judged alone, and the values are not adjusted for the number of columns.
    """
    return problem.entropies.evidence.p_values()


def level_for_each(problem: Problem) -> float:
    """Share the risk among all the columns that could have been picked."""
    return LEVEL / max(1, int(np.count_nonzero(problem.usable)))


def beat_chance(problem: Problem, picks: list[int], method: object) -> list[bool]:
    """Say whether each pick tells more than noise would: alone or, if the method can see that, beside another."""
    level = level_for_each(problem)
    passed = problem.entropies.evidence.of(picks).beats_chance(level)
    sees_pairs = not isinstance(method, Criterion) or (
        method.needs_class and not method.only_lowers_relevance
    )
    if sees_pairs and not passed.all() and len(picks) > 1:
        partners = picks[:_MOST_PARTNERS]
        doubtful = np.sort(np.array(picks)[~passed])
        evidence = problem.entropies.evidence_beside(partners, doubtful)
        cleared = set(doubtful[evidence.beats_chance(level / len(partners)).any(axis=0)].tolist())
        passed |= [pick in cleared for pick in picks]
    return passed.tolist()


def is_too_small(problem: Problem) -> bool:
    """Whether a typical column would not beat chance even if it told a third of the label's entropy."""
    evidence = problem.entropies.evidence
    typical = evidence.expected[problem.usable].mean()
    telling = typical + evidence.rows * problem.sample.label_entropy * math.log(2) / 3
    return not evidence._replace(found=telling, expected=typical).beats_chance(level_for_each(problem))
