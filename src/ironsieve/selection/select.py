import math
from collections.abc import Iterator
from itertools import accumulate, islice
from numbers import Integral, Real
from typing import Any

from ironsieve.counting.partition import Partition
from ironsieve.counting.workers import Workers
from ironsieve.errors import InputError
from ironsieve.preparation.binning import BinsOption
from ironsieve.preparation.labels import Target
from ironsieve.preparation.problem import Preparation, Problem, as_data
from ironsieve.results.selection import Pick, Selection
from ironsieve.selection.greedy import TIE, Step, greedy_steps
from ironsieve.selection.registry import find_method
from ironsieve.tables.names import Columns

DEFAULT_K = 10


def select(
    X: Any,
    y: Any = None,
    *,
    method: str = "jmi",
    k: int | float | None = None,
    bins: BinsOption = "auto",
    sample_weight: Any = None,
    balance: bool | float = False,
    target: Target = "auto",
    include: Columns = (),
    drop: Columns = (),
    keep: Columns = (),
    categorical: Columns = (),
    cumulative: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> Selection:
    """Pick the columns of X that tell most about y.

    Args:
        X: A NumPy array, a SciPy sparse matrix, a pandas, Polars or Arrow table, or what `read` returned.
        y: One class, or one number to predict, for each row.
        method: The name of a method.
        k: How many columns, or as a float what fraction of them. By default 10, or all usable ones.
        bins: "auto" or a number for quantile bins; "mdl"; "uniform"; the result of `fit_bins`; or None,
            which takes each distinct value as a category and turns every guard off.
        sample_weight: How much each row counts.
        balance: Give the classes equal weight, but no row more than 10 times (or this many times) the
            weight of a row in the largest class.
        target: Whether y is "classes" or "numeric". "auto" judges by its values.
        include: Columns to pick first, in this order. They count towards k.
        drop: Columns never to pick.
        keep: Columns that stay candidates even if they look like constants, copies or identifiers.
        categorical: Numeric columns whose values are names, such as ports.
        cumulative: Also find how much the picks up to each one jointly tell about y.
        jobs: Threads. By default one for each core.
        **options: The method's own, such as `beta` for "mifs".
    """
    name, criterion = find_method(method, options)
    with Workers(jobs) as workers:
        data = as_data(X, y, sample_weight, target)
        preparation = Preparation.of(data, bins, balance, include, drop, keep, categorical)
        count = feature_count(k, data.features.width, len(preparation.include))
        problem = Problem(data, preparation, workers)
        steps = list(islice(greedy_steps(criterion, problem, count), count))
    notes = data.notes
    if len(steps) < count and (k is not None or problem.reasons):
        notes += (
            f"Only {len(steps):,} of the {count:,} features could be picked: "
            f"the other {len(problem.reasons):,} columns were set aside.",
        )
    return Selection(
        method=name,
        features=_picks(problem, steps, cumulative),
        rows=data.features.rows,
        columns=data.features.width,
        label=data.label_name,
        classes=problem.sample.label.levels,
        label_entropy=problem.sample.label_entropy,
        bins=problem.rule.name,
        n_bins=problem.rule.most_bins,
        set_aside=problem.set_aside,
        notes=notes,
    )


def feature_count(k: int | float | None, columns: int, forced: int) -> int:
    if k is None:
        return min(max(DEFAULT_K, forced), columns)
    if isinstance(k, Integral) and not isinstance(k, bool):
        count = int(k)
        if not 1 <= count <= columns:
            raise InputError(f"k must be from 1 to the {columns:,} feature(s) of X; got {k}.")
    elif isinstance(k, Real) and not isinstance(k, bool) and 0 < k <= 1:
        count = max(1, math.floor(round(k * columns, 6)))  # 0.29 * 100 is 28.999...
    else:
        raise InputError(f"k must be a whole number, or a fraction above 0 and at most 1.0; got {k!r}.")
    if count < forced:
        raise InputError(f"k is {count}, but {forced} columns are to be included.")
    return count


def _picks(problem: Problem, steps: list[Step], cumulative: bool) -> tuple[Pick, ...]:
    columns = [step.column for step in steps]
    name, table = problem.data.features.name, problem.data.table
    joint = _joint_information(problem, columns) if cumulative else [None] * len(steps)
    return tuple(
        Pick(
            name(column),
            column,
            0.0 if -1e-12 < score < 1e-12 else score,
            relevance,
            None if rival == -math.inf else 0.0 if -TIE <= score - rival <= TIE else score - rival,
            so_far,
            table.file_columns[column] if table else None,
        )
        for (column, score, rival), relevance, so_far in zip(
            steps, problem.entropies.relevance[columns].tolist(), joint, strict=True
        )
    )


def _joint_information(problem: Problem, columns: list[int]) -> Iterator[float]:
    sample = problem.sample
    return map(sample.information, accumulate(map(sample.codes.column, columns), Partition.join))
