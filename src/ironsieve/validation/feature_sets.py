"""The sets of columns that a validation compares, each chosen from one fold's training rows alone."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.parallel.threads import Workers
from ironsieve.schema.vocabulary import DESTINATION_PORT, PORT_IN_TRAFFIC, is_named
from ironsieve.selection.greedy import Step
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import Procedure, Size
from ironsieve.selection.residual.method import FirstOfPair
from ironsieve.selection.result import Selection
from ironsieve.table.data import Data
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem
from ironsieve.validation.result import ALL, NO_PORTS


class FeatureSet(NamedTuple):
    """A way to choose columns: a method and a size, perhaps `without` some columns."""

    name: str
    k: Size
    procedure: Procedure | None
    """None takes every usable column."""
    without: tuple[int, ...] = ()

    def selection(self, problem: Problem, options: Options) -> Selection:
        """Describe this set's picks from a problem's rows. The set of all columns is ranked by relevance."""
        if self.without:
            problem = Problem(problem.data, _without(problem.preparation, self.without), problem.workers)
        data, preparation = problem.data, problem.preparation
        unstopped = options | {"options": None, "threshold": None, "stop": None}
        procedure = self.procedure or Procedure.of(data, preparation, "mim", "all", unstopped)
        saved = dict(procedure.settings.options)
        for option, columns in (("drop", preparation.drop), ("keep", preparation.keep)):
            saved.pop(option, None)
            if columns:
                saved[option] = list(map(data.features.name, dict.fromkeys(columns)))
        procedure = replace(procedure, settings=procedure.settings._replace(options=saved))
        return procedure.selection(problem)


def _without(preparation: Preparation, columns: tuple[int, ...]) -> Preparation:
    return replace(
        preparation, drop=preparation.drop + columns, keep=tuple(set(preparation.keep) - set(columns))
    )


def feature_sets_for(
    procedures: Sequence[tuple[Size, Procedure]], ports: tuple[int, ...]
) -> list[FeatureSet]:
    """List a set for each procedure and for all columns, and each of them again without any ports."""
    feature_sets = [
        *(FeatureSet(procedure.name, k, procedure) for k, procedure in procedures),
        FeatureSet(ALL, None, None),
    ]
    return feature_sets + [
        each._replace(name=each.name + NO_PORTS, without=ports) for each in feature_sets if ports
    ]


def port_columns(problem: Problem) -> tuple[int, ...]:
    """Find the candidates whose names say that they hold a destination port, unless all do."""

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
    """One list for each feature set."""
    usable: np.ndarray
    weights: np.ndarray | None
    problem: Problem | None
    """The binned rows. A fold does not keep them."""

    @staticmethod
    def of(
        data: Data, preparation: Preparation, feature_sets: Sequence[FeatureSet], workers: Workers
    ) -> "FoldPicks":
        problems = {
            without: Problem(data, _without(preparation, without), workers)
            for without in {each.without for each in feature_sets}
        }
        longest: dict[str, list[Step]] = {}

        def picks_of(feature_set: FeatureSet) -> list[int]:
            problem, procedure = problems[feature_set.without], feature_set.procedure
            if not procedure:
                return np.flatnonzero(problem.usable).tolist()
            if procedure.name != "residual" or not procedure.fixed_size:
                return procedure.picks(problem)
            # This method takes long, so the picks of a larger k serve the smaller ones.
            steps = longest.get(feature_set.name, [])[: procedure.count]
            if not steps or isinstance(steps[-1], FirstOfPair):
                steps = longest[feature_set.name] = procedure.steps(problem)
            return [step.column for step in steps]

        counts = [each.procedure.count if each.procedure else 0 for each in feature_sets]
        found = {index: picks_of(feature_sets[index]) for index in np.argsort(counts)[::-1].tolist()}
        picks = [found[index] for index in range(len(feature_sets))]
        return FoldPicks(picks, problems[()].usable, problems[()].sample.weights, problems[()])

    def at_random(self, size: int, draw: int, seed: int) -> list[int]:
        """Draw a random set. One draw gives each fold the same columns, where they are usable."""
        order = np.random.default_rng([seed, draw, size]).permutation(len(self.usable))
        return order[self.usable[order]][:size].tolist()
