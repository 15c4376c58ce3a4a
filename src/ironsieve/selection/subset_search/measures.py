"""The measures of subsets, by name."""

import math
from collections.abc import Callable
from functools import cache, partial
from numbers import Real

import numpy as np

from ironsieve.errors import InputError
from ironsieve.progress import tracked
from ironsieve.selection.criterion import ratio
from ironsieve.selection.pairwise import uncertainty_with, uncertainty_with_class
from ironsieve.selection.subset_search.purity import Loss, purity
from ironsieve.selection.subset_search.space import Measure, Subset
from ironsieve.table.floats import Design, indicators
from ironsieve.table.problem import Problem


class OneByOne(Measure):
    """Scores subsets by a function of one, which gets its members in rising order."""

    def __init__(self, score: Callable[[Subset], float], seconds: float) -> None:
        self._score, self.seconds = cache(score), seconds

    def adding(self, subset: Subset, candidates: np.ndarray) -> np.ndarray:
        columns = tracked(candidates.tolist(), "Scoring subsets", len(candidates))
        return np.array([self._score(tuple(sorted({*subset, column}))) for column in columns], float)


def supplied(function: Callable[[Problem, Subset], float], problem: Problem) -> Measure:
    """Make a measure of the user's function."""

    def score(subset: Subset) -> float:
        value = function(problem, subset)
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"A measure must return a finite number; got {value!r}.")
        return float(value)

    return OneByOne(score, 1e-5 + 1e-8 * problem.data.rows)


class Merit(Measure):
    """Scores by Hall's merit: sum SU(f,Y) / sqrt(k + 2 sum over pairs SU(i,j))."""

    def __init__(self, problem: Problem) -> None:
        self._relevance = uncertainty_with_class(problem)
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
    means = ratio(design.sums(indicators(label)), np.sqrt(label.sizes(design.shares)))
    products = cache(lambda term: design.terms @ (design.terms[term] * design.shares))
    terms_of = cache(lambda column: np.flatnonzero(design.owners == column).tolist())

    def score(subset: Subset) -> float:
        terms = [term for column in subset for term in terms_of(column)]
        sizes, axes = np.linalg.eigh([products(term)[terms] for term in terms])
        used = sizes > 1e-9  # The indicators of one column are collinear.
        return float(((axes[:, used].T @ means[terms]) ** 2 / sizes[used, None]).sum())

    return OneByOne(score, 1e-3)


MEASURES: dict[str, Callable[[Problem], Measure]] = {
    "information": partial(purity, Loss.ENTROPY),
    "merit": Merit,
    "consistency": partial(purity, Loss.MINORITY),
    "dependence": partial(purity, Loss.WEIGHT),
    "distance": distance,
}
