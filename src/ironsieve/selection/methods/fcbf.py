"""The fast correlation-based filter (Yu and Liu 2004)."""

from ironsieve.selection.greedy import TIE, next_step
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.pairwise import uncertainty_with, uncertainty_with_class
from ironsieve.table.problem import Problem


def fcbf() -> Picker:
    """SU(f,Y); each pick removes the columns closer to it than to the class"""
    return Picker(_steps, finds_size=True, runs_in_chunks=True, runs_on_sparse=True)


def _steps(problem: Problem, _: int) -> Steps:
    relevance, forced = uncertainty_with_class(problem), list(problem.preparation.include)
    open_ = problem.usable & (relevance > TIE)
    while forced or open_.any():
        open_[forced] = True
        step = next_step(relevance, open_, forced.pop(0) if forced else None)
        yield step
        open_ &= uncertainty_with(problem, step.column) < relevance - TIE
    return "every other column shares as much with one of them as with the class"
