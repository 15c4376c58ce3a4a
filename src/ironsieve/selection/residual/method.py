"""The method `residual`: its picks, and when `k="auto"` ends them."""

import math
from functools import partial

from ironsieve.errors import check_number
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker, Steps
from ironsieve.table.problem import Problem


class FirstOfPair(Step):
    """A pick that tells only beside the next. A smaller k gives the same first picks, unless it ends on this."""


def residual(tolerance: float = 0.01) -> Picker:
    """The held-out information that a column adds to boosted trees on the picks."""
    check_number("tolerance", tolerance, 0, 1)
    return Picker(
        partial(_steps, None),
        runs_in_chunks=True,
        runs_on_sparse=True,
        reads_numeric_label=True,
        auto_steps=partial(_steps, tolerance),
    )


def _steps(tolerance: float | None, problem: Problem, k: int) -> Steps:
    """With a tolerance, stop once the picks lack at most that share of what all columns tell."""
    from ironsieve.selection.residual.search import Search
    from ironsieve.selection.residual.setting import setting_of

    table, columns, training = setting_of(problem)
    search = Search(table, training, problem.preparation.seed, problem.workers)
    with_none = search.bits_left
    with_all = math.inf if tolerance is None else search.bits_with_all_columns()
    for column in problem.preparation.include:
        yield Step(column, search.add(columns.index(column)).bits, -math.inf)
    while search.free.any():
        picked = len(search.picks)
        with_picks = search.bits_left
        gains = search.add_best(k - picked)
        if tolerance is not None:
            # On a wide table a model of all columns can do worse than one of the picks and the next.
            with_all = min(with_all, with_picks - sum(gain.bits for gain in gains))
            if not gains[-1].is_real:
                name = problem.data.features.name(columns[gains[0].column])
                return f"the next, {name}, adds no more than chance" if picked else "nothing beats chance"
            if with_picks < with_none and with_picks - with_all <= tolerance * (with_none - with_all):
                return f"the picks lack at most {tolerance:.2%} of the information in all columns"
        for gain in gains:
            yield (Step if gain is gains[-1] else FirstOfPair)(columns[gain.column], gain.bits, -math.inf)
    return f"residual looks only at the {len(columns):,} most relevant columns"
