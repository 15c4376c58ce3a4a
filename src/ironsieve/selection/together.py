"""Columns that are picked together or not at all, such as the indicators of one category."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.preparation.problem import Problem
from ironsieve.schema.names import Columns
from ironsieve.tables.features import Features

Bundles = tuple[tuple[int, ...], ...]


def find_bundles(together: Iterable[Columns], features: Features) -> Bundles:
    """Find the positions of each bundle's columns."""
    given = list(together) if isinstance(together, Iterable) else [together]
    if any(isinstance(bundle, str) or not isinstance(bundle, Iterable) for bundle in given):
        raise InputError(
            f"together takes lists of columns, as in [['a', 'b'], ['c', 'd']]; got {together!r}."
        )
    bundles = tuple(tuple(sorted(features.find(bundle))) for bundle in given)
    members = [column for bundle in bundles for column in bundle]
    if repeated := np.flatnonzero(np.bincount(members, minlength=1) > 1).tolist():
        raise InputError(f"Column {features.name(repeated[0])!r} is in two lists of `together`.")
    return bundles


def bundled(problem: Problem, bundles: Bundles) -> tuple[Problem, dict[int, list[int]]]:
    """Make a problem in which each bundle is one categorical column, in the place of its first member.

    Also returns the members that each such column stands for. Dropped columns and leaks are left out.
    """
    eligible = ([column for column in bundle if problem.eligible[column]] for bundle in bundles)
    members = {bundle[0]: bundle for bundle in eligible if len(bundle) > 1}
    first_of = {column: first for first, bundle in members.items() for column in bundle}
    features = problem.data.features
    columns = list(map(features.column, range(features.width)))
    for first, bundle in members.items():
        joint = reduce(Partition.join, map(problem.sample.codes.column, bundle))
        columns[first] = Factor(joint, np.arange(joint.levels), False)
    old = problem.preparation
    preparation = replace(
        old,
        include=tuple(dict.fromkeys(first_of.get(column, column) for column in old.include)),
        keep=tuple(first_of.get(column, column) for column in old.keep),
        drop=(*old.drop, *(column for column in first_of if column not in members)),
        robust=False,
    )
    data = replace(problem.data, features=replace(features, matrix=None, columns=columns))
    joined = Problem(data, preparation, problem.workers)
    joined.notes = problem.notes
    return joined, members
