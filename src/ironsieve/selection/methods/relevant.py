"""Every column that tells something on its own, at a chosen false discovery rate."""

import math

import numpy as np

from ironsieve.errors import check_number
from ironsieve.selection.chance import log_p_alone
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.problem import Problem

_BINS = 16
_MOST_ROWS, _MOST_CELLS = 100_000, 2**25
"""A larger table is not binned again, since that takes long and needs it in memory."""


def relevant(fdr: float = 0.1) -> Picker:
    """every column that tells something alone, at a false discovery rate"""
    check_number("fdr", fdr, 1e-12, 1)

    def steps(problem: Problem, _: int) -> Steps:
        columns = np.flatnonzero(problem.usable)
        # Automatic bins are made coarse for the tables of pairs, and would waste a fifth of the rows here.
        rows = problem.data.total_weight
        is_coarse = problem.rule.follows_size and rows <= _MOST_ROWS and rows * len(columns) <= _MOST_CELLS
        log_p = log_p_alone(problem.with_bins(_BINS) if is_coarse else problem, columns)
        found = discoveries(log_p, fdr) | np.isin(columns, problem.preparation.include)
        scores = np.full(len(problem.usable), -np.inf)
        scores[columns[found]] = -log_p[found] / math.log(10)
        yield from by_score(problem, scores)
        return f"no {'other ' * bool(found.any())}column beats chance at a false discovery rate of {fdr:g}"

    return Picker(steps, finds_size=True, auto_steps=steps, runs_in_chunks=True, runs_on_sparse=True)


def discoveries(log_p: np.ndarray, fdr: float) -> np.ndarray:
    """Mark the tests that pass Benjamini and Hochberg's rule."""
    rising = np.sort(log_p)
    passed = rising[rising <= np.log(fdr * np.arange(1, len(rising) + 1) / len(rising))]
    return log_p <= passed.max(initial=-np.inf)
