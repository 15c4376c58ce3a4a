"""How good a subset of columns is. Higher is better."""

import math
from collections.abc import Callable
from functools import cache, partial
from numbers import Real

import numpy as np

from ironsieve.errors import InputError
from ironsieve.progress import tracked
from ironsieve.selection.criterion import ratio
from ironsieve.selection.pairwise import uncertainty_with, uncertainty_with_class
from ironsieve.selection.subset_search.blocks import Loss, MixedBlocks
from ironsieve.table.floats import Design
from ironsieve.table.problem import Problem

Subset = tuple[int, ...]


class Measure:
    """Scores subsets by a function of one subset. Subclasses score many subsets at once."""

    monotone = False
    """Whether no subset can beat the set of all columns."""

    price = 0.0
    """How much a column must add to the score to be worth having."""

    columns: np.ndarray | None = None
    """The columns that it can score, if not all the usable ones."""

    def __init__(
        self, score: Callable[[Subset], float], seconds: float, columns: np.ndarray | None = None
    ) -> None:
        self._score = cache(lambda members: score(tuple(sorted(members))))
        self._seconds, self.columns = seconds, columns

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        """Score the subset with each candidate in turn."""
        columns = tracked(candidates.tolist(), "Scoring subsets", len(candidates))
        return np.array([self._score(frozenset((*subset, column))) for column in columns], float)

    def seconds(self, start: Subset) -> float:
        """Guess, from sizes alone, the time to score one subset that holds `start`."""
        return self._seconds

    def seconds_spent(self) -> float:
        """Estimate the time that a monotone measure has spent so far."""
        return 0.0


def supplied(function: Callable[[Problem, Subset], float], problem: Problem) -> Measure:
    """Make a measure of the user's function."""

    def score(subset: Subset) -> float:
        value = function(problem, subset)
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"A measure must return a finite number; got {value!r}.")
        return float(value)

    return Measure(score, 1e-5 + 1e-8 * problem.data.rows)


class Purity(Measure):
    """Scores how nearly each block of rows that are equal in the subset holds one class."""

    monotone = True

    def __init__(self, loss: Loss, problem: Problem) -> None:
        self._blocks, self._loss, self._total = MixedBlocks.of(problem), loss, problem.sample.total
        self._best = problem.sample.label_entropy if loss == Loss.ENTROPY else 1.0

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        return self._best - self._blocks.losses(subset, candidates, self._loss) / self._total

    def seconds(self, start: Subset) -> float:
        return self._blocks.seconds(start)

    def seconds_spent(self) -> float:
        return self._blocks.seconds_spent


class Merit(Measure):
    """Scores by Hall's merit: sum SU(f,Y) / sqrt(k + 2 sum over pairs SU(i,j))."""

    def __init__(self, problem: Problem) -> None:
        self._relevance = uncertainty_with_class(problem)
        self._seconds = 1e-6
        self._shared = cache(partial(uncertainty_with, problem))

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        members, shared = list(subset), np.zeros(len(self._relevance))
        for column in members:
            shared += self._shared(column)
        within = shared[members].sum() - sum(self._shared(column)[column] for column in members)
        relevance = self._relevance[members].sum() + self._relevance[candidates]
        return relevance / np.sqrt(len(subset) + 1 + within + 2 * shared[candidates])


def distance(problem: Problem) -> Measure:
    """The weighted mean squared Mahalanobis distance of the class means from the mean of all rows."""
    design, label = Design.of(problem, np.flatnonzero(problem.usable)), problem.sample.label
    means = ratio(design.sums(label, design.shares), np.sqrt(label.sizes(design.shares)))
    products = cache(lambda term: design.terms @ (design.terms[term] * design.shares))
    terms_of = cache(lambda column: np.flatnonzero(design.owners == column).tolist())

    def score(subset: Subset) -> float:
        terms = [term for column in subset for term in terms_of(column)]
        sizes, axes = np.linalg.eigh([products(term)[terms] for term in terms])
        used = sizes > 1e-9  # The indicators of one column are collinear.
        return float(((axes[:, used].T @ means[terms]) ** 2 / sizes[used, None]).sum())

    return Measure(score, 1e-3)


MEASURES: dict[str, Callable[[Problem], Measure]] = {
    "information": partial(Purity, Loss.ENTROPY),
    "merit": Merit,
    "consistency": partial(Purity, Loss.MINORITY),
    "dependence": partial(Purity, Loss.WEIGHT),
    "distance": distance,
}
