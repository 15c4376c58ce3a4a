"""Columns that are picked together or not at all, such as the indicators of one category."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.schema.names import Columns
from ironsieve.table.binning.coding import frozen_cuts
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem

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


def count_of_picks(columns: Iterable[int], bundles: Bundles) -> int:
    """Count the picks that these columns make, where a bundle is one."""
    first_of = {column: bundle[0] for bundle in bundles for column in bundle}
    return len({first_of.get(column, column) for column in columns})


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
    old, rule = problem.preparation, problem.rule
    bins = old.bins
    if rule.bins:  # Nothing was frozen for the combinations, so they are pooled on these rows.
        cuts = list(frozen_cuts(features, rule.bins))
        for first in members:
            cuts[first] = rule.fit(as_factor(columns[first]), None, problem.sample.row_weights)
        bins = replace(rule.bins, names=None, cuts=tuple(cuts))
    preparation = replace(
        old,
        bins=bins,
        include=tuple(dict.fromkeys(first_of.get(column, column) for column in old.include)),
        keep=tuple(first_of.get(column, column) for column in old.keep),
        drop=(*old.drop, *(column for column in first_of if column not in members)),
        robust=False,
    )
    data = replace(problem.data, features=replace(features, matrix=None, columns=columns))
    joined = Problem(data, preparation, problem.workers)
    joined.notes = problem.notes
    for first in members:
        if not joined.usable[first]:
            why = "copy another column" if first in joined.copies else "have only one level once pooled"
            joined.notes.append(
                f"{features.name(first)} and the columns that go with it were set aside: together they {why}."
            )
    return joined, members
