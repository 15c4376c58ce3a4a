"""Judge columns and picks against chance."""

import math

import numpy as np

from ironsieve.selection.criterion import Criterion
from ironsieve.selection.methods.independence import log_p_values
from ironsieve.table.problem import Problem

LEVEL = 0.01
"""The risk of letting any one column pass, if all are noise."""
_MOST_PARTNERS = 12
_CELLS_AT_ONCE = 2**15


def log_p_alone(problem: Problem, columns: np.ndarray) -> np.ndarray:
    """For each of these rising columns, find the log probability that a shuffled copy tells as much as it does."""
    table, sizes = problem.entropies.among(columns).table(), problem.sample.codes.levels[columns]
    firsts = sizes.cumsum() - sizes
    found = np.empty(len(columns))
    # Tables of like sizes are padded to one size, and tested together.
    magnitudes = np.frexp(sizes - 1)[1] // 2 * (len(columns) * sizes.max(initial=0) > 2**10)
    for magnitude in np.flatnonzero(np.bincount(magnitudes)):
        alike = np.flatnonzero(magnitudes == magnitude)
        steps = np.arange(sizes[alike].max())[:, None]
        at_once = _CELLS_AT_ONCE // (table.shape[1] * len(steps)) + 1
        for start in range(0, len(alike), at_once):
            part = alike[start : start + at_once]
            tables = table.take(firsts[part] + steps, axis=2, mode="clip") * (steps < sizes[part])
            found[part] = log_p_of(problem, tables, columns[part])
    return found


def log_p_of(problem: Problem, tables: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Test these columns by their tables of the rows' weight, by (stratum, class, level, column)."""
    sample = problem.sample
    grains = sample.grains if sample.class_weights is None else sample.grains / sample.class_weights
    return log_p_values(
        tables / grains[:, None, None], problem.ordered_levels[columns], problem.data.regression
    )


def level_for_each(problem: Problem) -> float:
    """Share the risk among all the columns that could have been picked."""
    return LEVEL / max(1, int(np.count_nonzero(problem.usable)))


def beat_chance(problem: Problem, picks: list[int], method: object) -> list[bool]:
    """Say whether each pick tells more than noise would: alone or, if the method can see that, beside another."""
    level, columns = level_for_each(problem), np.sort(picks)
    # The information of the whole table is counted already, and settles the picks that are far from the bar.
    alone = problem.entropies.evidence
    alone = alone._replace(found=alone.found[columns], expected=alone.expected[columns])
    passed = alone.beats_chance(level**3)
    if (is_close := ~passed & (alone.found > -math.log(level) / 2)).any():
        passed[is_close] = log_p_alone(problem, columns[is_close]) < math.log(level)
    doubtful = columns[~passed]
    sees_pairs = not isinstance(method, Criterion) or (
        method.needs_class and not method.only_lowers_relevance
    )
    if sees_pairs and len(doubtful) and len(picks) > 1:
        evidence = problem.entropies.evidence_beside(picks[:_MOST_PARTNERS], doubtful)
        # The partner was chosen from all the columns too, so the risk is shared among all pairs.
        doubtful = doubtful[~evidence.beats_chance(level**2 / LEVEL).any(axis=0)]
    failed = set(doubtful.tolist())
    return [pick not in failed for pick in picks]


def is_too_small(problem: Problem) -> bool:
    """Whether a column would not beat chance even if it told a third of the label's entropy."""
    nats = problem.data.total_weight * problem.sample.label_entropy * math.log(2) / 3
    return nats < (problem.sample.label.levels - 1) / 2 - math.log(level_for_each(problem))
