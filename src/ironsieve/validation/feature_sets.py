"""The sets of columns that a validation compares, each chosen from one fold's training rows alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.schema.vocabulary import DESTINATION_PORT, PORT_IN_TRAFFIC, is_named
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import Procedure, procedures_for
from ironsieve.selection.size import Size
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem
from ironsieve.validation.result import ALL, NO_PORTS, RANDOM

_DEFAULT_SIZES = (3, 6, 12, 24)
_FEWEST_KEYS = 6
"""With fewer groups, times or families than this, a fold's training rows cannot be split by them again."""


class FeatureSet(NamedTuple):
    """A way to choose columns. That of all columns has a procedure too, which ranks them by relevance."""

    name: str
    k: Size
    procedure: Procedure

    @property
    def takes_all(self) -> bool:
        return self.name.removesuffix(NO_PORTS) == ALL


def feature_sets_for(
    problem: Problem,
    methods: Sequence[str | Method],
    sizes: Sequence[Size] | None,
    options: Options,
    ports: tuple[int, ...],
) -> list[FeatureSet]:
    """List a set for each method and size and for all columns, and each of them again without any ports."""
    data, given = problem.data, problem.preparation
    forced = len(given.include)
    defaults = [size for size in _DEFAULT_SIZES if forced <= size < problem.usable.sum()] or [max(1, forced)]
    tried = list(dict.fromkeys(map(_checked, sizes))) if sizes else [None, *defaults]
    without = replace(given, drop=given.drop + ports, keep=tuple(set(given.keep) - set(ports)))
    unstopped = options | {"options": None, "threshold": None, "stop": None}
    found = []
    for suffix, preparation in [("", given), (NO_PORTS, without)][: 1 + bool(ports)]:
        by_size = [procedures_for(data, preparation, methods, size, options) for size in tried]
        for procedures in zip(*by_size, strict=True):
            name, has_own_size = procedures[0].name, not procedures[0].count_is_asked
            if name.removesuffix(NO_PORTS) in (ALL, RANDOM):
                raise InputError(f"A method cannot be called {name!r}: that is the name of a baseline.")
            found += [
                FeatureSet(name + suffix, "auto" if size is None and name == "residual" else size, procedure)
                for size, procedure in zip(tried, procedures, strict=True)
                if sizes or (size is None) == has_own_size
            ]
        found.append(FeatureSet(ALL + suffix, None, Procedure.of(data, preparation, "mim", "all", unstopped)))
    return found


def _checked(size: Size) -> Size:
    if isinstance(size, list):
        raise InputError(f"k must be a size or a list of sizes; got the list {size!r} among them.")
    return size


def port_columns(problem: Problem, is_traffic: bool) -> tuple[int, ...]:
    """Find the candidates whose names say that they hold a destination port, unless all do."""
    pattern = f"{DESTINATION_PORT}|{PORT_IN_TRAFFIC}" if is_traffic else f"(?!port$)({DESTINATION_PORT})"
    ports = tuple(
        column
        for column in np.flatnonzero(problem.usable).tolist()
        if column not in problem.preparation.include and is_named(problem.data.features.name(column), pattern)
    )
    return ports if len(ports) < problem.usable.sum() else ()


def problems_for(data: Data, feature_sets: Sequence[FeatureSet], workers: Workers) -> list[Problem]:
    """Bin the rows for each set, once for all the sets that drop the same columns."""
    preparations = {each.procedure.preparation.drop: each.procedure.preparation for each in feature_sets}
    problems = {drop: Problem(data, preparation, workers) for drop, preparation in preparations.items()}
    return [problems[each.procedure.preparation.drop] for each in feature_sets]


def picks_from(data: Data, feature_sets: Sequence[FeatureSet], workers: Workers) -> list[list[int]]:
    """Choose each set's columns from a fold's training rows."""
    if np.ptp(data.raw_label.partition.codes) == 0:
        raise InputError(
            "The training rows of a fold hold one class only. Try another split, or other folds."
        )
    if data.split and data.split.keys.ndim == 1 and len(np.unique(data.split.keys)) < _FEWEST_KEYS:
        data = replace(data, split=data.split._replace(kind="stratified"))
    return [
        np.flatnonzero(problem.usable).tolist() if each.takes_all else each.procedure.picks(problem)
        for each, problem in zip(feature_sets, problems_for(data, feature_sets, workers), strict=True)
    ]
