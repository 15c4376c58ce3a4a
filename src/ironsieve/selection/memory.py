"""Remember how well each family of rows was told when the picks were made.

That takes detectors, and most selections are never saved or checked. So `select` only keeps some rows, and the
detectors are fitted when the memory is first needed.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ironsieve.counting.factors import from_dictionary
from ironsieve.errors import InputError
from ironsieve.heldout.forgeable import Attacker
from ironsieve.parallel.threads import Workers
from ironsieve.schema.labels import two_classes
from ironsieve.selection.basis import LazyMemory, Memory, Remembered
from ironsieve.selection.kept_rows import kept_rows
from ironsieve.table.floats import numeric_label
from ironsieve.table.problem import Problem

if TYPE_CHECKING:
    from ironsieve.heldout.judge import Judge, Part

MOST_COLUMNS = 1000
NEEDED = 0.002
"""A family needs a pick on which its detector relies by more than this."""


def compared_columns(relevance: np.ndarray, picks: Sequence[int]) -> np.ndarray:
    """List the picks and the most relevant other columns, for which the words "all columns" stand."""
    if len(relevance) <= MOST_COLUMNS:
        return np.arange(len(relevance))
    ranks = -np.fmax(relevance, 0)
    ranks[list(picks)] = -np.inf
    count = min(len(ranks), MOST_COLUMNS + len(picks))
    last = np.partition(ranks, count - 1)[count - 1]
    return np.sort(np.append(np.flatnonzero(ranks < last), np.flatnonzero(ranks == last))[:count])


def remember(problem: Problem, picks: list[int], attacker: Attacker | None, is_slow: bool) -> LazyMemory:
    """Keep what it takes to measure the memory later. `is_slow` tells that the method has fitted detectors."""
    data, relevance, is_compared = problem.data, problem.entropies.relevance, problem.eligible.copy()
    is_compared[picks] = True
    columns = compared_columns(relevance, picks)
    columns = columns[is_compared[columns]]
    if not (data.origin and (schema := data.schema) and (label := schema.label) and len(columns)):
        return LazyMemory()
    if is_slow or data.table:  # A row's hash depends on the order of its columns.
        columns = columns[(-relevance[columns].round(9)).argsort(kind="stable")]
    rows, names = kept_rows(data, columns, problem.workers, is_slow), list(map(data.features.name, picks))
    categorical, seed, threads = (
        problem.preparation.categorical,
        problem.preparation.seed,
        problem.workers.count,
    )

    def measured() -> Memory | None:
        from ironsieve.heldout.judge import MOST_CLASSES, Judge, LabelScale

        sample, listed = rows(), columns.tolist()
        weights, families = sample.weights, sample.raw_label
        sample = replace(sample, weights=None, schema=schema)
        if label.benign:
            merged = [
                two_classes(label.benign)[each not in label.benign] for each in families.values.tolist()
            ]
            sample = replace(sample, raw_label=from_dictionary(families.partition.codes, merged))
        if not label.regression and len(sample.raw_label.values) > MOST_CLASSES:
            return None
        scale = LabelScale.of(numeric_label(sample), sample.rows // 500) if label.regression else None
        named = [place for place, column in enumerate(listed) if column in categorical]
        with (
            Workers(threads) as workers,
            suppress(InputError),
        ):  # There may be too few rows or groups for folds.
            among = attacker and attacker.among(listed)
            judge = Judge(sample, range(len(listed)), workers, families, scale, named, seed, among)
            return memory_of(judge, dict(zip(map(listed.index, picks), names, strict=True)), weights)
        return None

    return LazyMemory(measured)


def memory_of(judge: "Judge", picks: dict[int, Hashable], weights: np.ndarray | None = None) -> Memory:
    """Measure each part of a judge's rows. `picks` has each pick's name, and `weights` what each row stands for."""
    counts = np.ones(judge.data.rows) if weights is None else weights

    def remembered(part: "Part") -> Remembered:
        own, reliance = counts[part.rows], judge.reliance(picks, part.rows)
        with_picks, with_all = (
            float(own @ part.among(judge.losses(each)) / (own.sum() or 1)) for each in (picks, judge.columns)
        )
        most = max(0, 0, *reliance.values())
        needs = tuple(
            picks[column] for column in picks if reliance[column] > NEEDED or reliance[column] == most
        )
        share = float(own.sum() / counts[judge.tested].sum())
        return Remembered(part.of, len(own), share, with_picks, with_all, needs)

    overall, classes = (tuple(map(remembered, parts)) for parts in (judge.overall, judge.families))
    return Memory(overall, classes, judge.scale and (*judge.scale,), judge.is_coarse)
