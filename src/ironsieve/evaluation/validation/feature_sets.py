"""The sets of columns that a validation compares, each chosen from one fold's training rows alone."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.evaluation.validation.advice import NO_PORTS
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data
from ironsieve.preparation.options import Preparation
from ironsieve.preparation.problem import Problem
from ironsieve.results.selection import Selection
from ironsieve.results.validation import ALL
from ironsieve.schema.vocabulary import DESTINATION_PORT, PORT_IN_TRAFFIC, is_named
from ironsieve.selection.procedure import Procedure, Size


class FeatureSet(NamedTuple):
    name: str
    k: Size
    procedure: Procedure | None
    """None takes every usable column."""
    without: tuple[int, ...] = ()

    def selection(self, data: Data, preparation: Preparation, workers: Workers) -> Selection:
        """Describe this set's picks from some rows. The set of all columns is ranked by relevance."""
        preparation = _without(preparation, self.without)
        procedure = self.procedure or Procedure.of(data, preparation, "mim", "all", {})
        options = dict(procedure.settings.options)
        if preparation.drop:
            options["drop"] = list(map(data.features.name, preparation.drop))
        procedure = replace(procedure, settings=procedure.settings._replace(options=options))
        return procedure.selection(Problem(data, preparation, workers))


def _without(preparation: Preparation, columns: tuple[int, ...]) -> Preparation:
    return replace(
        preparation, drop=preparation.drop + columns, keep=tuple(set(preparation.keep) - set(columns))
    )


def feature_sets_for(
    procedures: Sequence[tuple[Size, Procedure]], ports: tuple[int, ...]
) -> list[FeatureSet]:
    feature_sets = [
        *(FeatureSet(procedure.name, k, procedure) for k, procedure in procedures),
        FeatureSet(ALL, None, None),
    ]
    return feature_sets + [
        each._replace(name=each.name + NO_PORTS, without=ports) for each in feature_sets if ports
    ]


def port_columns(problem: Problem) -> tuple[int, ...]:
    def is_port(name: Hashable) -> bool:
        return is_named(name, f"{DESTINATION_PORT}|{PORT_IN_TRAFFIC}")

    free = (
        column
        for column in np.flatnonzero(problem.usable).tolist()
        if column not in problem.preparation.include
    )
    ports = tuple(column for column in free if is_port(problem.data.features.name(column)))
    return ports if len(ports) < problem.usable.sum() else ()


class FoldPicks(NamedTuple):
    """What was chosen from one set of training rows."""

    picks: list[list[int]]
    """By each feature_set."""
    usable: np.ndarray
    weights: np.ndarray | None

    @staticmethod
    def of(
        data: Data, preparation: Preparation, feature_sets: Sequence[FeatureSet], workers: Workers
    ) -> "FoldPicks":
        problems = {
            without: Problem(data, _without(preparation, without), workers)
            for without in {each.without for each in feature_sets}
        }
        picks = [
            each.procedure.picks(problems[each.without])
            if each.procedure
            else np.flatnonzero(problems[each.without].usable).tolist()
            for each in feature_sets
        ]
        return FoldPicks(picks, problems[()].usable, problems[()].sample.weights)

    def at_random(self, size: int, draw: int, seed: int) -> list[int]:
        """One draw gives each fold the same columns, where they are usable."""
        order = np.random.default_rng([seed, draw, size]).permutation(len(self.usable))
        return order[self.usable[order]][:size].tolist()
