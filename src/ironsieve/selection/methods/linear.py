"""Rankers on standardised terms: Fisher's score, correlation and penalised least squares."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ironsieve.errors import check_number
from ironsieve.heldout.classifiers import with_short_indices
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.floats import Design, centred, indicators, numeric_label, row_shares, variances
from ironsieve.table.problem import Problem

_LEAST_WEIGHT = 1e-10


def fisher() -> Picker:
    """variance between the classes over variance within them"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        def score(covariances: np.ndarray) -> np.ndarray:
            between = covariances**2 @ (problem.sample.total / problem.sample.class_sizes)
            return 1 / np.maximum(
                1 / between.clip(1e-300) - 1, 1e-9
            )  # Columns that tell the class exactly tie.

        return _by_best_term(problem, indicators(problem.sample.label), score)

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def correlation() -> Picker:
    """size of Pearson's correlation with the label"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        label = targets(problem).T if problem.data.regression else indicators(problem.sample.label)
        spreads = np.sqrt(variances(label, row_shares(problem)))
        return _by_best_term(problem, label, lambda covariances: np.abs(covariances / spreads).max(axis=1))

    return Picker(steps, reads_values=True, reads_numeric_label=True, runs_on_sparse=True)


def _by_best_term(problem: Problem, label: Any, score: Callable[[np.ndarray], np.ndarray]) -> Iterator[Step]:
    """Rank the columns by a score of their terms' covariances with the rows of `label`."""
    scores = np.zeros(len(problem.usable))
    for part in Design.parts(problem, np.flatnonzero(problem.usable)):
        np.maximum.at(scores, part.owners, score(part.sums(label)))
    return by_score(problem, scores)


@dataclass(frozen=True)
class LeastSquares:
    """Minimises mean(error^2) / 2 + alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) * |w|^2 / 2)."""

    alpha: float | None
    """None takes the largest that leaves k columns in use."""
    l1_ratio: float

    def __post_init__(self) -> None:
        check_number("l1_ratio", self.l1_ratio, 0, 1)
        if self.alpha is not None:
            check_number("alpha", self.alpha, 1e-12)

    def __call__(self, problem: Problem, k: int) -> Iterator[Step]:
        design = Design.of(problem, np.flatnonzero(problem.usable), may_be_sparse=True)
        weights = self.fit(design, targets(problem), k)[1]
        sizes = np.sqrt(np.bincount(design.owners, (weights**2).sum(axis=1), len(problem.usable)))
        return by_score(problem, np.where(sizes > 0, sizes, -np.inf))

    def fit(self, design: Design, targets: np.ndarray, k: int) -> tuple[float, np.ndarray]:
        """Find the alpha to use, and a weight for each term and target."""
        terms, moments = design.terms, design.sums(targets.T)
        solve = partial(_solve_on_rows, design, targets)
        if isinstance(terms, np.ndarray) and len(terms) <= max(len(targets), 1000):
            solve = partial(solve_on_gram, design.sums(terms), moments)
        alphas = np.array([self.alpha or 1.0])
        if self.l1_ratio and not self.alpha:
            alphas = max(np.abs(moments).max() / self.l1_ratio, 1e-6) * np.geomspace(0.9, 1e-4, 70)
        weights = np.zeros(moments.shape)
        for alpha in alphas.tolist():
            weights = solve(alpha, self.l1_ratio, weights)
            if len(np.unique(design.owners[weights.any(axis=1)])) >= k:
                break
        return alpha, weights


def solve_on_gram(
    gram: np.ndarray, moments: np.ndarray, alpha: float, l1_ratio: float, start: np.ndarray
) -> np.ndarray:
    """Find the weights from the terms' covariances with each other and with the targets, beginning at `start`."""
    if not l1_ratio:
        return np.linalg.solve(gram + alpha * np.eye(len(gram)), moments)
    from sklearn.linear_model import enet_path

    # Given their products, the solver reads only the shape of the terms, and a bound on the size of a target.
    stand_ins = np.zeros((1, len(gram)), order="F"), np.ones(1)
    path = partial(enet_path, *stand_ins, l1_ratio=l1_ratio, alphas=[alpha], check_input=False, tol=1e-9)
    with _without_convergence_warnings():
        each = zip(moments.T, start.T, strict=True)
        weights = np.hstack([path(precompute=gram, Xy=xy.copy(), coef_init=w.copy())[1] for xy, w in each])
    return weights * (np.abs(weights) > _LEAST_WEIGHT)


def _solve_on_rows(
    design: Design, targets: np.ndarray, alpha: float, l1_ratio: float, start: np.ndarray
) -> np.ndarray:
    """Do the same from the rows, where the terms are sparse or too many for a table of their covariances."""
    from sklearn.linear_model import ElasticNet, Ridge

    terms, model = design.terms.T, Ridge(alpha, tol=1e-10)
    if l1_ratio:
        model = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-9, warm_start=True)
        model.coef_ = start.T.copy()
    with _without_convergence_warnings():
        weights = model.fit(with_short_indices(terms), targets, design.shares).coef_.reshape(-1, len(start)).T
    return weights * (np.abs(weights) > _LEAST_WEIGHT * l1_ratio)


def _without_convergence_warnings() -> warnings.catch_warnings:
    """Hide them, since collinear terms close the gap slowly, long after the picks are settled."""
    from sklearn.exceptions import ConvergenceWarning

    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)


def targets(problem: Problem) -> np.ndarray:
    """Give each row's targets: the standardised label in a regression, else ±1 for each class against the rest."""
    label = problem.sample.label
    if problem.data.regression:
        values = centred(numeric_label(problem.data)[None], shares := row_shares(problem))
        return values.T / np.sqrt(variances(values, shares))
    return np.where(label.codes[:, None] == np.arange(label.levels == 2, label.levels), 1.0, -1.0)


def _penalised(alpha: float | None, l1_ratio: float) -> Picker:
    return Picker(
        LeastSquares(alpha, l1_ratio), reads_values=True, reads_numeric_label=True, runs_on_sparse=True
    )


def lasso(alpha: float | None = None) -> Picker:
    """size of the weight in least squares with an L1 penalty"""
    return _penalised(alpha, 1.0)


def ridge(alpha: float = 1.0) -> Picker:
    """size of the weight in least squares with an L2 penalty"""
    return _penalised(alpha, 0.0)


def elastic_net(alpha: float | None = None, l1_ratio: float = 0.5) -> Picker:
    """size of the weight in least squares with both penalties"""
    return _penalised(alpha, l1_ratio)
