"""Rankers on standardised terms: Fisher's score, correlation and penalised least squares."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ironsieve.errors import check_number
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.floats import Design, class_sums, numeric_label, row_shares, to_unit_range
from ironsieve.table.problem import Problem

_LEAST_WEIGHT = 1e-10


def fisher() -> Picker:
    """variance between the classes over variance within them"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        owners, sums = class_sums(problem)
        between = sums**2 @ (problem.sample.total / problem.sample.class_sizes)
        between = np.minimum(between, 1 - 1e-9)  # Columns that tell the class exactly then tie.
        return _by_best_term(problem, owners, between / (1 - between))

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def correlation() -> Picker:
    """size of Pearson's correlation with the label"""

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        if problem.data.regression:
            owners, sums = class_sums(problem, targets(problem)[:, 0])
        else:
            owners, sums = class_sums(problem)
            priors = problem.sample.class_sizes / problem.sample.total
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
        columns, sparse = np.flatnonzero(problem.usable), problem.data.features.sparse
        if sparse is not None and np.isfinite(sparse.data).all():
            system = SparseSystem(sparse[:, columns], targets(problem), row_shares(problem))
            owners, (_, weights) = columns, self._fit(system, columns, k)
        else:
            design = Design.of(problem, columns)
            owners, (_, weights) = design.owners, self.fit(design, targets(problem), k)
        sizes = np.sqrt(np.bincount(owners, (weights**2).sum(axis=1), len(problem.usable)))
        return by_score(problem, np.where(sizes > 0, sizes, -np.inf))

    def fit(self, design: Design, targets: np.ndarray, k: int) -> tuple[float, np.ndarray]:
        """Find the alpha to use, and a weight for each term and target."""
        roots = np.sqrt(design.shares * len(design.shares))
        system = System.of((design.terms * roots).T, (targets - design.shares @ targets) * roots[:, None])
        return self._fit(system, design.owners, k)

    def _fit(self, system: "System | SparseSystem", owners: np.ndarray, k: int) -> tuple[float, np.ndarray]:
        weights = np.zeros(system.moments.shape)
        if self.alpha or not self.l1_ratio:
            return self.alpha or 1.0, system.solve(self.alpha or 1.0, self.l1_ratio, weights)
        highest = max(np.abs(system.moments).max() / self.l1_ratio, 1e-6)
        for alpha in highest * np.geomspace(0.9, 1e-4, 70):
            weights = system.solve(alpha, self.l1_ratio, weights)
            if len(np.unique(owners[weights.any(axis=1)])) >= k:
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
        """Find the weights for a penalty, beginning from those of a similar one."""
        from sklearn.linear_model import enet_path, ridge_regression

        rows = len(self.terms)
        if not l1_ratio:
            if self.gram is None:
                return ridge_regression(self.terms, self.targets, alpha * rows).reshape(-1, len(start)).T
            return np.linalg.solve(self.gram + alpha * np.eye(len(self.gram)), self.moments)
        weights = np.empty_like(start)
        with _without_convergence_warnings():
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
        return np.where(np.abs(weights) > _LEAST_WEIGHT, weights, 0)


class SparseSystem:
    """The same for a sparse matrix. Its columns are scaled but not centred, which is left to an intercept."""

    def __init__(self, matrix: Any, targets: np.ndarray, shares: np.ndarray) -> None:
        from sklearn.preprocessing import StandardScaler, maxabs_scale

        matrix = matrix.astype(float)
        # scikit-learn's solver takes no 64-bit indices.
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        bounded = maxabs_scale(matrix)  # So that no square overflows.
        self._terms = StandardScaler(with_mean=False).fit_transform(bounded, sample_weight=shares)
        self._targets = targets
        self._shares = shares
        self.moments = self._terms.T @ ((targets - shares @ targets) * shares[:, None])

    def solve(self, alpha: float, l1_ratio: float, start: np.ndarray) -> np.ndarray:
        """Find the weights for a penalty, beginning from those of a similar one."""
        from sklearn.linear_model import ElasticNet, Ridge

        if l1_ratio:
            model = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-9, warm_start=True)
            model.coef_ = start.T.copy()
        else:
            model = Ridge(alpha, solver="sparse_cg", tol=1e-10)
        with _without_convergence_warnings():
            weights = model.fit(self._terms, self._targets, self._shares).coef_.reshape(-1, len(start)).T
        return np.where(np.abs(weights) > _LEAST_WEIGHT, weights, 0) if l1_ratio else weights


def _without_convergence_warnings() -> warnings.catch_warnings:
    """Hide them, since collinear terms close the gap slowly, long after the picks are settled."""
    from sklearn.exceptions import ConvergenceWarning

    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)


def targets(problem: Problem) -> np.ndarray:
    """Give each row's targets: the standardised label in a regression, else ±1 for each class against the rest."""
    label, weights = problem.sample.label, problem.sample.weights
    if problem.data.regression:
        values = numeric_label(problem.data)
        to_unit_range(values[None])  # So that no square overflows or vanishes.
        centred = values - np.average(values, weights=weights)
        return centred[:, None] / np.sqrt(np.average(centred**2, weights=weights))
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
