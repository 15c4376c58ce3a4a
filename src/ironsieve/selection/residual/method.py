"""The method `residual`."""

from functools import partial

from ironsieve.errors import check_number
from ironsieve.selection.method import Picker
from ironsieve.selection.request import Found, Request
from ironsieve.table.problem import Problem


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
    from ironsieve.selection.residual.picks import best_picks

    return best_picks(problem, request, tolerance)
