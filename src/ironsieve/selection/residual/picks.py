"""Run the search as far as a request allows, and give the picks with their curve."""

import math
from itertools import chain, islice

from ironsieve.errors import InputError
from ironsieve.progress import tracked
from ironsieve.selection.curve import Curve
from ironsieve.selection.greedy import Step
from ironsieve.selection.request import Found, Request
from ironsieve.selection.residual.search import Gain, ResidualSearch
from ironsieve.selection.residual.setting import Setting, setting_of
from ironsieve.selection.residual.size import enough
from ironsieve.table.problem import Problem

_THRIFTS = (0.0, 0.5, 1.0)
"""How much cost should weigh against gain depends on the budget, so each of these is tried."""


def best_picks(problem: Problem, request: Request, tolerance: float) -> Found:
    """Pick as many columns as it takes, within the bounds of the request."""
    if (setting := setting_of(problem, request)) is None:
        return Found([])
    are_equal = setting.costs.min() == setting.costs.max()
    thrifts = _THRIFTS if setting.budget.most < math.inf and not are_equal else [1.0]
    runs = [_run(problem, request, tolerance, setting, thrift) for thrift in thrifts]
    gains, reason = max(runs, key=lambda run: run[0][-1].score if run[0] else -math.inf)
    picks = [(setting.columns[column], gain) for gain in gains for column in gain.columns]
    curve = Curve(
        setting.scorer.name,
        tuple(gain.score for _, gain in picks),
        setting.least_score,
        setting.score_with_all if request.compares or request.least < request.most else None,
        tuple(gain.spent for _, gain in picks) if request.budget and picks else None,
    )
    steps = [Step(column, gain.bits, -math.inf) for column, gain in picks]
    return Found(steps, reason, curve, {column for column, gain in picks if gain.is_real})


def _run(
    problem: Problem, request: Request, tolerance: float, setting: Setting, thrift: float
) -> tuple[list[Gain], str]:
    """Search once. Return the picks, and why there are no more."""
    search = ResidualSearch(setting, problem.preparation.seed, problem.workers, thrift)
    gains = list(search.forced(list(map(setting.columns.index, problem.preparation.include))))
    if gains and not setting.budget.allows(gains[-1].spent):
        raise InputError(f"The columns to include cost {gains[-1].spent:g}, which is more than max_cost.")
    least = max(request.least, len(gains))
    more = iter(tracked(search.promising(request.most - len(gains)), "Pick", None))
    size, reason = 0, f"residual looks only at the {len(setting.columns):,} most promising columns"
    if least < request.most:
        size, reason = enough(gains, more, setting, tolerance)
    if size == request.most or size < request.least < request.most:
        reason = f"k asks for {request.least:,} to {request.most:,}"
    gains += islice(chain(more, search.remaining()), max(0, least - len(gains)))
    if max(size, least) >= len(gains) and search.is_out_of_money:
        reason = (
            f"they cost {gains[-1].spent:g} of {setting.budget.most:g}, and the rest buys no other column"
        )
    return gains[: max(size, least)], reason
