"""The sets of columns that a validation compares, each chosen from one fold's training rows alone."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.counting.workers import Workers
from ironsieve.evaluation.advice import NO_PORTS
from ironsieve.preparation.data import Data
from ironsieve.preparation.problem import Preparation, Problem
from ironsieve.results.validation import ALL
from ironsieve.selection.recipe import Recipe, Size
from ironsieve.tables.leaks import is_category_name


class Entrant(NamedTuple):
    name: str
    k: Size
    recipe: Recipe | None
    """None takes every usable column."""
    without: tuple[int, ...] = ()


def entrants_for(recipes: Sequence[tuple[Size, Recipe]], ports: tuple[int, ...]) -> list[Entrant]:
    entrants = [*(Entrant(recipe.name, k, recipe) for k, recipe in recipes), Entrant(ALL, None, None)]
    return entrants + [each._replace(name=each.name + NO_PORTS, without=ports) for each in entrants if ports]


def port_columns(problem: Problem) -> tuple[int, ...]:
    def is_port(name: Hashable) -> bool:
        text = str(name).lower()
        return is_category_name(text) and "proto" not in text and "icmp" not in text

    free = (
        column
        for column in np.flatnonzero(problem.usable).tolist()
        if column not in problem.preparation.include
    )
    ports = tuple(column for column in free if is_port(problem.data.features.name(column)))
    return ports if len(ports) < problem.usable.sum() else ()


class Choices(NamedTuple):
    """What was chosen from one set of training rows."""

    picks: list[list[int]]
    """By each entrant."""
    usable: np.ndarray
    weights: np.ndarray | None

    @staticmethod
    def of(data: Data, preparation: Preparation, entrants: Sequence[Entrant], workers: Workers) -> "Choices":
        problems = {
            without: Problem(
                data,
                replace(
                    preparation,
                    drop=preparation.drop + without,
                    keep=tuple(set(preparation.keep) - set(without)),
                ),
                workers,
            )
            for without in {each.without for each in entrants}
        }
        picks = [
            each.recipe.picks(problems[each.without])
            if each.recipe
            else np.flatnonzero(problems[each.without].usable).tolist()
            for each in entrants
        ]
        return Choices(picks, problems[()].usable, problems[()].sample.weights)

    def at_random(self, size: int, draw: int, seed: int) -> list[int]:
        """One draw gives each fold the same columns, where they are usable."""
        order = np.random.default_rng([seed, draw, size]).permutation(len(self.usable))
        return order[self.usable[order]][:size].tolist()
