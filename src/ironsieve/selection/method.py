"""What a selection method is, and how it declares what it supports."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial

from ironsieve.selection.criterion import Criterion
from ironsieve.selection.greedy import Step, greedy_steps
from ironsieve.selection.methods.ranking import AT_ONCE, by_score
from ironsieve.selection.request import Found, Request
from ironsieve.table.problem import Problem

PickFunction = Callable[[Problem, int], Iterable[Step]]
Method = Criterion | PickFunction
"""A greedy criterion, a `Picker`, or any function that yields picks for a problem, given how many are wanted."""

Steps = Generator[Step, None, str | None]
"""A method that runs out of picks may return the reason."""


@dataclass(frozen=True)
class Picker:
    """A selection method, with what it supports. By default it gets dense rows in memory, and a label.

    Attributes:
        steps: A function of the problem and the number of picks wanted, which yields a `Step` for each pick.
        runs_in_chunks: It reads only count tables, so the rows may be streamed or on a cluster.
        runs_on_sparse: A sparse X may stay sparse.
        reads_values: It reads the values, so no column is set aside for what binning does to it.
        reads_numeric_label: It reads a numeric label as it is, not cut into bins.
        needs_label: False lets y be left out.
        finds_size: It ends by itself, so k is only an upper limit.
        needs_size: Each k gives another answer, so there is no order of picks to cut short.
        auto_steps: Runs in the place of `steps` for k="auto", and ends by a rule of its own.
        search: Runs in the place of `steps`, and settles the size itself, within the bounds of a request.

    >>> import ironsieve as iv
    >>> def last_first(problem, k):
    ...     for column in problem.usable.nonzero()[0][::-1]:
    ...         yield iv.Step(int(column), score=1.0, rival=1.0)
    >>> method = iv.Picker(last_first, runs_on_sparse=True)
    >>> iv.select([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1], method=method, k=1).indices
    [1]
    """

    steps: PickFunction
    _: KW_ONLY
    runs_in_chunks: bool = False
    runs_on_sparse: bool = False
    reads_values: bool = False
    reads_numeric_label: bool = False
    needs_label: bool = True
    finds_size: bool = False
    needs_size: bool = False
    auto_steps: PickFunction | None = None
    search: Callable[[Problem, Request], Found] | None = None

    def __call__(self, problem: Problem, k: int) -> Iterable[Step]:
        return self.steps(problem, k)


def as_picker(method: Method) -> Picker:
    """Give any method the form that says what it supports."""
    if isinstance(method, Criterion):
        on_pairs = method.combine != "joint"
        return Picker(partial(greedy_steps, method), runs_in_chunks=on_pairs, runs_on_sparse=True)
    return method if isinstance(method, Picker) else Picker(method)


def steps_of(method: Method, problem: Problem, k: int) -> Iterator[Step]:
    """Run a method, one pick at a time."""
    if isinstance(method, Criterion):
        is_long_ranking = method.term is None and k > AT_ONCE
        return (
            by_score(problem, problem.entropies.relevance)
            if is_long_ranking
            else greedy_steps(method, problem, k)
        )
    return iter(method(problem, k) if problem.usable.any() else ())
