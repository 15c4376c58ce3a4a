"""From a problem to the coded sample, and its folds, on which the search runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.heldout.boosting.table import CodedTable, code_table
from ironsieve.heldout.folds import is_coarse, stratified_folds, units_of
from ironsieve.selection.residual.sample import draw_sample
from ironsieve.table.binning.bins import Cuts
from ironsieve.table.chunked import ChunkedData
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

MOST_ROWS = 2**16
MOST_COLUMNS = 2**10
MOST_CELLS = 2**24
MOST_CLASSES = 64

_FOLDS = 2
_MOST_DEALS = 4
_ROWS_OVER_DEALS = 2000
"""A small table is dealt into folds again, until about this many rows have been held out."""


class Setting(NamedTuple):
    """The sample, the problem's column for each of its columns, and the rows from which each model learns."""

    table: CodedTable
    columns: list[int]
    training: np.ndarray


def setting_of(problem: Problem) -> Setting:
    """Choose the candidates, sample and code the rows, and deal them into folds."""
    preparation = problem.preparation
    columns = sorted({*problem.most_relevant(problem.usable, MOST_COLUMNS).tolist(), *preparation.include})
    data = replace(problem.data, weights=problem.sample.row_weights) if problem.cap else problem.data
    sample = draw_sample(data, columns, min(MOST_ROWS, MOST_CELLS // len(columns)), preparation.seed)
    strata = _class_cuts(problem.data).apply(sample.data.raw_label)
    by_class = problem.sample.class_weights
    weights = sample.weights if by_class is None else sample.weights * by_class[strata.codes]
    named = [place for place, column in enumerate(columns) if column in preparation.categorical]
    table = _with_few_classes(code_table(sample.data, named, weights, problem.workers))
    units = units_of(sample.hashes, sample.data.sources)
    if sample.data.sources is None and is_coarse(table.levels, units.levels):
        table, origins = _unmerged(table, sample.weights)
        units = Partition.of(np.arange(table.rows), table.rows)
        strata = Partition.of(strata.codes[origins], strata.levels)
    deals = min(_MOST_DEALS, max(1, round(_ROWS_OVER_DEALS / table.rows)))
    training = [
        stratified_folds(units, strata, _FOLDS, preparation.seed * _MOST_DEALS + deal, table.weights)
        != np.arange(_FOLDS)[:, None]
        for deal in range(deals)
    ]
    return Setting(table, columns, np.concatenate(training))


def _class_cuts(data: Data) -> Cuts:
    """What turns the labels of any rows into the classes of the whole table."""
    if isinstance(data, ChunkedData):
        return data.label_cuts
    return Cuts(data.regression, tuple(data.label.values[data.regression :].tolist()))


def _with_few_classes(table: CodedTable) -> CodedTable:
    """Pool the rarest classes, since time and memory grow with their number."""
    if table.classes <= MOST_CLASSES:
        return table
    classes = table.target.astype(np.intp)
    ranks = np.argsort(-np.bincount(classes, table.weights), kind="stable").argsort()
    target = np.minimum(ranks, MOST_CLASSES - 1)[classes].astype(np.float32)
    return replace(table, target=target, classes=MOST_CLASSES)


def _unmerged(table: CodedTable, repeats: np.ndarray) -> tuple[CodedTable, np.ndarray]:
    """Give each repeat a row of its own again, as far as there is room. Return each row's origin too."""
    copies = np.rint(repeats * min(1, MOST_ROWS / repeats.sum())).clip(1).astype(np.intp)
    origins = np.repeat(np.arange(table.rows), copies)
    weights = (table.weights / copies)[origins]
    return replace(table.take(origins), weights=(weights / np.median(weights)).astype(np.float32)), origins
