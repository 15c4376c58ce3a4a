"""The method `residual`."""

from functools import partial

from ironsieve.errors import check_number
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.request import Found, Request
from ironsieve.table.problem import Problem


class FirstOfPair(Step):
    """A pick that tells only beside the next. A smaller k gives the same first picks, unless it ends on this."""


def residual(tolerance: float = 0.0) -> Picker:
    """The held-out information that a column adds to boosted trees on the picks."""
    check_number("tolerance", tolerance, 0, 1)
    search = partial(_search, tolerance)
    return Picker(
        lambda problem, k: search(problem, Request(k, k)).steps,
        runs_in_chunks=True,
        runs_on_sparse=True,
        reads_numeric_label=True,
        search=search,
    )


def _search(tolerance: float, problem: Problem, request: Request) -> Found:
    import math

    from ironsieve.selection.curve import Curve
    from ironsieve.selection.residual.search import Search
    from ironsieve.selection.residual.setting import setting_of

    if not problem.usable.any():
        return Found([])
    setting = setting_of(problem, request)
    columns = setting.columns
    search = Search(setting.table, setting.training, problem.preparation.seed, problem.workers)
    none = setting.score(search.misfit.margins)
    steps, scores, proven, reason = [], [], [], None
    for column in problem.preparation.include:
        steps.append(Step(column, search.add(columns.index(column)).bits, -math.inf))
        scores.append(setting.score(search.misfit.margins))
    while search.free.any() and len(steps) < request.most:
        gains = search.add_best(request.most - len(steps))
        if len(steps) >= request.least and not gains[-1].is_real:
            reason = "the next adds no more than chance" if steps else "nothing beats chance"
            break
        for gain in gains:
            steps.append(
                (Step if gain is gains[-1] else FirstOfPair)(columns[gain.column], gain.bits, -math.inf)
            )
            scores.append(setting.score(search.misfit.margins))
            proven += [columns[gain.column]] * gains[-1].is_real
    everything = setting.score(search.with_all_columns().margins)
    return Found(steps, reason, Curve(setting.scorer.name, tuple(scores), none, everything), proven)
