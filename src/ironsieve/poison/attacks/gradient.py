"""The attack of Xiao et al. (2015) on penalised least squares: Algorithm 1 of Gupta et al. (2021).

Poison rows climb the learner's objective, measured on the clean rows alone. All of them move in each step.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.poison.attacks.controls import box_or_papers, flip
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.selection.methods.linear import LeastSquares, solve_on_gram, targets
from ironsieve.table.floats import Design

_MOST_COLUMNS = 500
_MOST_ROWS = 1000
"""A larger poison repeats so many rows."""
_MOST_STEPS = 40
_LEAST_GAIN = 1e-4


class Fit(NamedTuple):
    poison: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    gram: np.ndarray
    objective: float


class Learner:
    """Least squares on the clean rows plus poison, as a function of the poison's terms."""

    def __init__(
        self,
        design: Design,
        clean_targets: np.ndarray,
        poison_targets: np.ndarray,
        share: float,
        alpha: float,
        l1_ratio: float,
    ) -> None:
        """`share` is the poison's part of all rows."""
        self.share, self.alpha, self.l1_ratio = share, alpha, l1_ratio
        mean = design.shares @ clean_targets
        centred, self.poison_targets = clean_targets - mean, poison_targets - mean
        weighted = design.terms * design.shares
        self.gram, self.moments = weighted @ design.terms.T, weighted @ centred
        self.variance = (design.shares @ centred**2).sum()

    def fit(self, poison: np.ndarray, start: np.ndarray) -> Fit:
        each = self.share / len(poison)
        centre, level = each * poison.sum(axis=0), each * self.poison_targets.sum(axis=0)
        gram = (1 - self.share) * self.gram + each * poison.T @ poison - np.outer(centre, centre)
        moments = (
            (1 - self.share) * self.moments + each * poison.T @ self.poison_targets - np.outer(centre, level)
        )
        w = solve_on_gram(gram, moments, self.alpha, self.l1_ratio, start)
        intercepts = level - centre @ w
        error = self.variance + (w * (self.gram @ w - 2 * self.moments)).sum() + intercepts @ intercepts
        penalty = self.l1_ratio * np.abs(w).sum() + (1 - self.l1_ratio) * (w**2).sum() / 2
        return Fit(poison, w, intercepts, gram, error / 2 + self.alpha * penalty)

    def gradient(self, fit: Fit) -> np.ndarray:
        """Differentiates the optimality conditions on the active terms, with one adjoint solve per target."""
        each, ridge = self.share / len(fit.poison), self.alpha * (1 - self.l1_ratio)
        centre, gradient = each * fit.poison.sum(axis=0), np.zeros_like(fit.poison)
        for w, intercept, moments, wanted in zip(
            fit.weights.T, fit.intercepts, self.moments.T, self.poison_targets.T, strict=True
        ):
            active = np.flatnonzero(w)
            slope = (
                self.gram @ w
                - moments
                + self.alpha * self.l1_ratio * np.sign(w)
                + ridge * w
                - intercept * centre
            )
            curvature = fit.gram[np.ix_(active, active)] + (ridge + 1e-10) * np.eye(len(active))
            adjoint = np.zeros_like(w)
            adjoint[active] = np.linalg.solve(curvature, slope[active])
            errors = fit.poison @ w + intercept - wanted
            gradient -= each * (
                np.outer(errors, adjoint) + np.outer((fit.poison - centre) @ adjoint + intercept, w)
            )
        return gradient


class Region:
    """Where poison may be: between a quantity's legal values, and at any mixture of a column's categories."""

    def __init__(self, attacker: Poisoner, count: int, random: np.random.Generator) -> None:
        problem, self.start = attacker.problem, flip(attacker, count, random)
        self.design = design = Design.of(problem, problem.most_relevant(problem.usable, _MOST_COLUMNS))
        self._low, self._high = (design.terms[:, self.start.bases].T.copy() for _ in range(2))
        self._columns: list[tuple[int, np.ndarray, np.ndarray, np.ndarray]] = []
        """For each that can be set: its index, its terms, a row for each legal value, and those rows' terms."""
        for index in np.unique(design.owners[attacker.capability.columns[design.owners]]).tolist():
            terms, legal = (
                np.flatnonzero(design.owners == index),
                attacker.scene.legal_rows(index, box_or_papers(attacker)),
            )
            keys = (
                problem.sample.codes.column(index).codes
                if design.is_category[terms[0]]
                else design.terms[terms[0]]
            )
            rows = legal[np.unique(keys[legal], return_index=True)[1]]
            self._columns.append((index, terms, rows, values := design.terms[np.ix_(terms, rows)].T))
            self._low[:, terms], self._high[:, terms] = values.min(axis=0), values.max(axis=0)
        self.first = self.project(design.terms[:, self.start.bases].T)

    def project(self, poison: np.ndarray) -> np.ndarray:
        projected = poison.clip(self._low, self._high)
        for _, terms, _, values in self._columns:
            if len(terms) > 1:
                shares = _onto_simplex(_shares(poison[:, terms], values))
                projected[:, terms] = values.min(axis=0) + np.ptp(values, axis=0) * shares
        return projected

    def rounded(self, poison: np.ndarray, disguise: np.random.Generator | None = None) -> PoisonRows:
        """The nearest real values or, in disguise, any of the nearest fifth of the legal ones."""
        cells = self.start.cells.copy()
        for index, terms, rows, values in self._columns:
            if len(terms) > 1:
                choice = (_shares(poison[:, terms], values) @ (values > 0).T).argmax(axis=1)
            else:
                choice = np.searchsorted((values[1:, 0] + values[:-1, 0]) / 2, poison[:, terms[0]])
                if disguise:
                    spread = len(rows) // 5 + 1
                    choice = (choice - spread // 2).clip(0, len(rows) - spread) + disguise.integers(
                        spread, size=len(choice)
                    )
            cells[:, index] = rows[choice]
        return replace(self.start, cells=cells)


def _shares(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    span = np.ptp(values, axis=0)
    return (terms - values.min(axis=0)) / np.where(span > 0, span, np.inf)


def _onto_simplex(points: np.ndarray) -> np.ndarray:
    excess = (np.sort(points)[:, ::-1].cumsum(axis=1) - 1) / np.arange(1, points.shape[1] + 1)
    return np.maximum(points - excess.max(axis=1, keepdims=True), 0)


def ascent(learner: Learner, region: Region, fit: Fit) -> Iterator[Fit]:
    """Projected steps, each shortened until the objective rises."""
    yield fit
    reach = 1.0
    for _ in range(_MOST_STEPS):
        gradient = learner.gradient(fit)
        gradient /= max(np.abs(gradient[gradient != 0]).mean() if gradient.any() else 0, 1e-300)
        while (
            moved := learner.fit(region.project(fit.poison + reach * gradient), fit.weights)
        ).objective <= fit.objective:
            if (reach := reach / 4) < 1e-4:
                return
        gain, fit, reach = moved.objective - fit.objective, moved, min(2 * reach, 16)
        yield fit
        if gain < _LEAST_GAIN * fit.objective:
            return


def unoptimised(attacker: Poisoner, count: int, random: np.random.Generator) -> PoisonRows:
    """Make the gradient attack's starting rows: flipped copies, moved into the box."""
    region = Region(attacker, count, random)
    return region.rounded(region.first)


def first_fit(
    model: LeastSquares, attacker: Poisoner, count: int, random: np.random.Generator
) -> tuple[Learner, Region, Fit]:
    victim = attacker.procedure.picker.steps
    if isinstance(victim, LeastSquares) and victim.l1_ratio == model.l1_ratio:
        model = victim
    region = Region(attacker, count if attacker.hides else min(count, _MOST_ROWS), random)
    wanted = targets(attacker.problem)
    alpha, weights = model.fit(region.design, wanted, attacker.size)
    share = count / (count + attacker.problem.data.total_weight / attacker.scale)
    learner = Learner(region.design, wanted, wanted[region.start.labels], share, alpha, model.l1_ratio)
    return learner, region, learner.fit(region.first, weights)


def gradient_attack(
    model: LeastSquares, attacker: Poisoner, count: int, random: np.random.Generator
) -> PoisonRows:
    learner, region, fit = first_fit(model, attacker, count, random)
    best = deque(ascent(learner, region, fit), maxlen=1).pop().poison
    return region.rounded(best, random if attacker.hides else None)[np.arange(count) % len(best)]
