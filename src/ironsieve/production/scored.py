"""Compare two detectors in the user's own `scoring`."""

from contextlib import suppress

import numpy as np

from ironsieve.errors import InputError
from ironsieve.heldout.judge import Judge
from ironsieve.heldout.scores import Scorer, Scoring, right_values
from ironsieve.production.bounds import STANDARD_ERRORS
from ironsieve.production.findings import SCORE_LOST, Shortfall

_BLOCKS = 8


def in_score(
    judge: Judge, scoring: Scoring, sets: tuple[frozenset[int], ...], hostile: int, tolerance: float
) -> Shortfall | None:
    """Find how much lower the first set scores than the second, on the rows of the saved classes.

    A score is no sum over rows, so the worst case is estimated without the rows on which the first set looks best,
    and chance from blocks of the rows. For a numeric label, the unit is all that there is to gain over a constant.
    """
    assert judge.data.schema and judge.data.schema.label
    label, classes, rows = judge.data.schema.label, judge.data.label.values, judge.tested
    rows = rows[judge.truth[rows].argsort(kind="stable")]  # So that each block has its share of every class.
    if judge.scale:
        known, scorer, truth = np.array([0]), judge.scorer(scoring), judge.truth[rows]
    else:
        known = np.flatnonzero([label.closed or each in (label.classes or ()) for each in classes.tolist()])
        if len(known) < 2:
            return None
        rows, benign = (
            rows[np.isin(judge.truth[rows], known)],
            judge.benign and int(known.searchsorted(judge.benign)),
        )
        scorer, truth = Scorer.of(scoring, classes[known], benign), known.searchsorted(judge.truth[rows])
    own, others = (judge.values(each, rows)[:, known] for each in sets)
    perfect = right_values(truth, 0 if judge.scale else len(known)).astype(own.dtype)

    def score(values: np.ndarray, among: slice | np.ndarray = np.s_[:]) -> float:
        return scorer.measure(truth[among], values[among], np.ones(len(truth))[among])

    best = score(perfect)
    unit = (best - score(np.full_like(perfect, truth.mean())) if judge.scale else 1) or 1
    with_picks, with_all = ((best - score(each)) / unit for each in (own, others))
    at_most, chance = with_picks - with_all, 0.0
    flattering = (np.square(own - perfect) - np.square(others - perfect)).sum(axis=1).argsort(kind="stable")
    with suppress(InputError):  # Some scores cannot do without a class that few rows have.
        parts = (
            flattering[min(hostile, len(rows) - 1) :],
            *(np.s_[first::_BLOCKS] for first in range(_BLOCKS)),
        )
        worst, *gaps = ((score(others, each) - score(own, each)) / unit for each in parts)
        at_most, chance = max(at_most, worst), np.nan_to_num(STANDARD_ERRORS * np.std(gaps) / _BLOCKS**0.5)
    excess = max(0.0, at_most - tolerance)
    figures = with_picks, with_all, with_picks - with_all, at_most, tolerance
    return Shortfall(SCORE_LOST + scorer.name, len(rows), *figures, bool(excess <= chance), excess)
