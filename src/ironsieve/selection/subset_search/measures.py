"""How good a subset of columns is. Higher is better."""

import math
from collections.abc import Callable
from functools import cache, partial
from numbers import Real

import numpy as np

from ironsieve.errors import InputError
from ironsieve.preparation.floats import Design
from ironsieve.preparation.problem import Problem
from ironsieve.selection.criterion import ratio
from ironsieve.selection.pairwise import uncertainty_with, uncertainty_with_class
from ironsieve.selection.subset_search.blocks import Loss, MixedBlocks

Subset = tuple[int, ...]


class Measure:
    """Made from a function of a subset. Subclasses score many subsets at once."""

    monotone = False
    """Whether no subset can beat the set of all columns."""

    def __init__(self, score: Callable[[Subset], float], seconds: float) -> None:
        self._score, self._seconds = cache(lambda members: score(tuple(sorted(members)))), seconds

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        """The score of the subset with each candidate in turn."""
        return np.array([self._score(frozenset((*subset, column))) for column in candidates.tolist()], float)

    def seconds(self, start: Subset) -> float:
        """A guess, from sizes alone, at the time to score one subset that holds `start`."""
        return self._seconds


def supplied(function: Callable[[Problem, Subset], float], problem: Problem) -> Measure:
    def score(subset: Subset) -> float:
        value = function(problem, subset)
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"A measure must return a finite number; got {value!r}.")
        return float(value)

    return Measure(score, 1e-5 + 1e-8 * problem.data.rows)


class Purity(Measure):
    """Of the blocks into which the subset splits the rows."""

    monotone = True

    def __init__(self, loss: Loss, problem: Problem) -> None:
        self._blocks, self._loss = MixedBlocks(problem), loss
        self._best = problem.sample.label_entropy if loss == Loss.ENTROPY else 1.0

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        return self._best - self._blocks.losses(subset, candidates, self._loss)

    def seconds(self, start: Subset) -> float:
        return 1e-6 + 4e-9 * len(self._blocks.rows(start))


class Merit(Measure):
    """Hall's: sum SU(f,Y) / sqrt(k + 2 sum over pairs SU(i,j))."""

    def __init__(self, problem: Problem) -> None:
        self._relevance, self._seconds = uncertainty_with_class(problem), 1e-6
        self._shared = cache(partial(uncertainty_with, problem))

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        shared, within = np.zeros(len(self._relevance)), 0.0
        for column in subset:
            within += shared[column]
            shared += self._shared(column)
        relevance = self._relevance[list(subset)].sum() + self._relevance[candidates]
        return relevance / np.sqrt(len(subset) + 1 + 2 * (within + shared[candidates]))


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
