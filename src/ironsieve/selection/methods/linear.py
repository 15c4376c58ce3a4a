"""Rankers on standardised terms: Fisher's score, correlation and penalised least squares."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ironsieve.errors import check_number
from ironsieve.preparation.floats import Design, class_sums, numeric_label
from ironsieve.preparation.problem import Problem
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score


def fisher() -> Picker:
    """variance between the classes over variance within them"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        owners, sums = class_sums(problem)
        between = sums**2 @ (problem.sample.total / problem.sample.class_sizes)
        return _by_best_term(problem, owners, between / np.maximum(1 - between, 1e-9))

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def correlation() -> Picker:
    """size of Pearson's correlation with the label"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        if problem.data.regression:
            owners, sums = class_sums(problem, targets(problem)[:, 0])
        else:
            (owners, sums), priors = class_sums(problem), problem.sample.class_sizes / problem.sample.total
            sums /= np.sqrt(priors * (1 - priors))
        return _by_best_term(problem, owners, np.abs(sums).max(axis=1))

    return Picker(steps, reads_values=True, reads_numeric_label=True, runs_on_sparse=True)


def _by_best_term(problem: Problem, owners: np.ndarray, of_terms: np.ndarray) -> Iterator[Step]:
    scores = np.zeros(len(problem.usable))
    np.maximum.at(scores, owners, of_terms)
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
        design = Design.of(problem, np.flatnonzero(problem.usable))
        _, weights = self.fit(design, targets(problem), k)
        sizes = np.sqrt(np.bincount(design.owners, (weights**2).sum(axis=1), len(problem.usable)))
        return by_score(problem, np.where(sizes > 0, sizes, -np.inf))

    def fit(self, design: Design, targets: np.ndarray, k: int) -> tuple[float, np.ndarray]:
        """The alpha used, and a weight for each term and target."""
        roots = np.sqrt(design.shares * len(design.shares))
        system = System.of((design.terms * roots).T, (targets - design.shares @ targets) * roots[:, None])
        weights = np.zeros(system.moments.shape)
        if self.alpha or not self.l1_ratio:
            return self.alpha or 1.0, system.solve(self.alpha or 1.0, self.l1_ratio, weights)
        highest = max(np.abs(system.moments).max() / self.l1_ratio, 1e-6)
        for alpha in highest * np.geomspace(0.9, 1e-4, 70):
            weights = system.solve(alpha, self.l1_ratio, weights)
            if len(np.unique(design.owners[weights.any(axis=1)])) >= k:
                break
        return alpha, weights


@dataclass(frozen=True)
class System:
    """Centred terms (rows x terms) and targets, with their mean products."""

    terms: np.ndarray
    targets: np.ndarray
    moments: np.ndarray
    gram: np.ndarray | None

    @staticmethod
    def of(terms: np.ndarray, targets: np.ndarray) -> "System":
        rows, width = terms.shape
        gram = terms.T @ terms / rows if width <= max(rows, 1000) else None
        return System(np.asfortranarray(terms), targets, terms.T @ targets / rows, gram)

    def solve(self, alpha: float, l1_ratio: float, start: np.ndarray) -> np.ndarray:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import enet_path, ridge_regression

        rows = len(self.terms)
        if not l1_ratio:
            if self.gram is None:
                return ridge_regression(self.terms, self.targets, alpha * rows).reshape(-1, len(start)).T
            return np.linalg.solve(self.gram + alpha * np.eye(len(self.gram)), self.moments)
        weights = np.empty_like(start)
        with warnings.catch_warnings():
            # Indicators of one column are collinear, so the gap closes slowly long after the picks are settled.
            warnings.simplefilter("ignore", ConvergenceWarning)
            for target in range(start.shape[1]):
                weights[:, target] = enet_path(
                    self.terms,
                    np.ascontiguousarray(self.targets[:, target]),
                    l1_ratio=l1_ratio,
                    alphas=[alpha],
                    precompute=False if self.gram is None else self.gram * rows,
                    Xy=None if self.gram is None else self.moments[:, target] * rows,
                    coef_init=start[:, target].copy(),
                    check_input=False,
                    tol=1e-9,
                )[1][:, 0]
        return np.where(np.abs(weights) > 1e-10, weights, 0)


def targets(problem: Problem) -> np.ndarray:
    """Rows x targets: the standardised label in a regression, else +1 and -1 for each class against the rest."""
    data, label = problem.data, problem.sample.label
    if data.regression:
        values = numeric_label(data)
        mean = np.average(values, weights=problem.sample.weights)
        return ((values - mean) / np.sqrt(np.average((values - mean) ** 2, weights=problem.sample.weights)))[
            :, None
        ]
    return np.where(label.codes[:, None] == np.arange(label.levels == 2, label.levels), 1.0, -1.0)


def _penalised(alpha: float | None, l1_ratio: float) -> Picker:
    return Picker(LeastSquares(alpha, l1_ratio), reads_values=True, reads_numeric_label=True)


def lasso(alpha: float | None = None) -> Picker:
    """size of the weight in least squares with an L1 penalty"""
    return _penalised(alpha, 1.0)


def ridge(alpha: float = 1.0) -> Picker:
    """size of the weight in least squares with an L2 penalty"""
    return _penalised(alpha, 0.0)


def elastic_net(alpha: float | None = None, l1_ratio: float = 0.5) -> Picker:
    """size of the weight in least squares with both penalties"""
    return _penalised(alpha, l1_ratio)
