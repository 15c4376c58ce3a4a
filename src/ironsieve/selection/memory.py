"""Remember how well each family of rows was told when the picks were made.

That takes detectors, and most selections are never saved or checked. So `select` only copies a small sample, and the
detectors are fitted when the memory is first needed.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout.forgeable import Attacker
from ironsieve.parallel.threads import Workers
from ironsieve.schema.cells import Cells
from ironsieve.schema.labels import read_label, two_classes
from ironsieve.schema.schema import Schema
from ironsieve.selection.basis import LazyMemory, Memory, Remembered
from ironsieve.table.data import Data
from ironsieve.table.families import values_for_rows
from ironsieve.table.features import Features, features_of, only_columns
from ironsieve.table.floats import numeric_label
from ironsieve.table.problem import Problem

if TYPE_CHECKING:
    from ironsieve.heldout.judge import Judge

MOST_COLUMNS = 1000
NEEDED = 0.002
"""A family needs a pick on which its detector relies by more than this."""
_ROWS, _CELLS, _FEWEST_ROWS = 2**12, 2**18, 2**9
_RARE_ROWS = 128
_SMALL_BYTES = 2**21
_LUCK = np.arange(8 * _ROWS) * 0.6180339887498949 % 1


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
    """Copy the sample, which is four times as large after a method that `is_slow` anyway."""
    data, table, preparation = problem.data, problem.data.origin, problem.preparation
    if not (table and data.schema and (label := data.schema.label)):
        return LazyMemory()
    columns = compared_columns(problem.entropies.relevance, picks)
    size = min(_ROWS, max(_FEWEST_ROWS, _CELLS // len(columns))) * (4 if is_slow else 1)
    if table.in_chunks:
        positions = [table.file_columns[column] for column in columns.tolist()]
        samples = table.survey.chunks.map(partial(_of_chunk, table.schema, positions, size))
        sample = samples.reduce(partial(_of_two, size), "Sampling")
    else:
        # Rows that an attack has added have no label as written.
        is_merged = label.benign and (data.positions is not None or data.rows == table.rows)
        families = values_for_rows(data, None, "")[0] if is_merged else data.raw_label
        bare = Data(data.features, families, None, data.regression, sources=data.sources, split=data.split)
        sample = _of_rows(bare, columns, size)
    names = dict(zip(columns.searchsorted(picks).tolist(), map(data.features.name, picks), strict=True))
    seed, threads = preparation.seed, problem.workers.count
    named = (
        tuple(columns.searchsorted(np.intersect1d(columns, preparation.categorical)))
        if preparation.categorical
        else ()
    )
    setup = problem.eligible[columns], attacker and attacker.among(columns.tolist()), named, seed, threads
    return LazyMemory(partial(_memory, sample, data.schema, names, *setup))


def _drawn(families: Partition, size: int, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Choose about so many rows at even steps, and more of rare families, with weights that make them stand for all."""
    codes, sizes = families.codes, families.sizes()
    size = min(size, len(codes))
    rows = ((np.arange(size) + _LUCK[:size]) * (len(codes) / size)).astype(np.intp)
    fewest = min(_RARE_ROWS, size // len(sizes))
    if size < len(codes) and (is_rare := sizes * size < fewest * len(codes)).any():
        rare = np.flatnonzero(is_rare.take(codes))
        rare = rare[np.resize(_LUCK, len(rare)) * sizes[codes[rare]] < fewest]
        rows = np.sort(np.append(rows[~is_rare[codes[rows]]], rare))
    totals = sizes if weights is None else families.sizes(weights)
    return rows, (totals / np.bincount(codes[rows], minlength=len(sizes)).clip(1))[codes[rows]]


def _strata(label: Factor, regression: bool) -> Partition:
    return Partition.whole(len(label.partition.codes)) if regression else label.partition


def _of_rows(data: Data, columns: np.ndarray, size: int) -> Data:
    """Copy a sample, since the user may change X. This runs in every `select`, so it takes the quickest way."""
    features, matrix = data.features, data.features.matrix
    is_narrow = len(columns) == features.width
    if matrix is not None and is_narrow and matrix.nbytes <= _SMALL_BYTES:
        (codes, levels), values, ordered = data.raw_label
        label = Factor(Partition.of(codes.copy(), levels), values, ordered)
        return replace(data, features=replace(features, matrix=matrix.copy("K")), raw_label=label)
    rows, weights = _drawn(_strata(data.raw_label, data.regression), size, data.weights)
    if matrix is None:
        return replace(
            replace(data, features=only_columns(features, columns.tolist())).take(rows), weights=weights
        )
    if matrix.flags.f_contiguous:
        across = matrix.T
        cells = (
            across.take(rows, axis=1) if is_narrow else across.take(columns[:, None] * len(matrix) + rows)
        ).T
    else:
        cells = matrix[rows] if is_narrow else matrix[np.ix_(rows, columns)]
    labelled = replace(data, features=Features(data.rows, 0, None)).take(rows)
    return replace(labelled, features=Features(len(rows), len(columns), None, cells), weights=weights)


def _of_chunk(schema: Schema, positions: list[int], size: int, cells: Cells) -> Data:
    assert schema.label
    label = read_label(schema.label, cells, merge_attacks=False)
    rows, weights = _drawn(_strata(label, schema.label.regression), size, None)
    features = features_of([cells.take(rows)], schema, positions).dense()
    return Data(features, label.take(rows), weights, schema.label.regression)


def _of_two(size: int, first: Data, second: Data) -> Data:
    assert first.weights is not None and second.weights is not None
    both = replace(first.followed_by(second), weights=np.append(first.weights, second.weights))
    return _of_rows(both, np.arange(both.features.width), size)


def _memory(
    sample: Data,
    schema: Schema,
    picks: dict[int, Hashable],
    eligible: np.ndarray,
    attacker: Attacker | None,
    categorical: tuple[int, ...],
    seed: int,
    threads: int,
) -> Memory | None:
    from ironsieve.heldout.judge import MOST_CLASSES, Judge, LabelScale

    label = schema.label
    assert label
    sample = sample.take(np.flatnonzero(sample.raw_label.partition.codes < len(sample.raw_label.values)))
    families = (codes, _), values, _ = sample.raw_label
    if label.benign:
        merged = [two_classes(label.benign)[each not in label.benign] for each in values.tolist()]
        sample = replace(sample, raw_label=from_dictionary(codes, merged))
    if not label.regression and len(sample.raw_label.values) > MOST_CLASSES:
        return None
    scale = LabelScale.of(numeric_label(sample), sample.rows // 500) if label.regression else None
    columns = sorted({*np.flatnonzero(eligible).tolist(), *picks})
    with Workers(threads) as workers, suppress(InputError):  # There may be too few rows or groups for folds.
        judge = Judge(
            replace(sample, weights=None, schema=schema),
            columns,
            workers,
            families,
            scale,
            categorical,
            seed,
            attacker,
        )
        return memory_of(judge, picks, sample.weights)
    return None


def memory_of(judge: "Judge", picks: dict[int, Hashable], weights: np.ndarray | None = None) -> Memory:
    """Measure each part of a judge's rows. `picks` has each pick's name, and `weights` what each row stands for."""
    judge.train(judge.columns, picks)
    parts, weights = (
        [*judge.overall, *judge.families],
        np.ones(judge.data.rows) if weights is None else weights,
    )
    total = weights[parts[0].rows].sum()
    remembered = []
    for part, reliance in zip(parts, judge.reliance(picks, [each.rows for each in parts]), strict=True):
        own = weights[part.rows]
        rates = (
            float(own @ part.among(judge.losses(each)) / (own.sum() or 1)) for each in (picks, judge.columns)
        )
        is_needed = (reliance > NEEDED) | (reliance == reliance.max(initial=0))
        needs = tuple(map(picks.get, compress(sorted(picks), is_needed)))
        remembered.append(
            Remembered(part.of, len(own), float(own.sum() / total), next(rates), next(rates), needs)
        )
    count = len(judge.overall)
    return Memory(
        tuple(remembered[:count]), tuple(remembered[count:]), judge.scale and (*judge.scale,), judge.is_coarse
    )
