"""Which of a problem's columns the search looks at."""

from collections.abc import Iterable, Sequence

import numpy as np

from ironsieve.heldout.boosting.table import CodedTable, code_table
from ironsieve.heldout.sample import draw_sample
from ironsieve.schema.set_aside import CONSTANT
from ironsieve.selection.residual.evidence import Misfit
from ironsieve.selection.residual.interactions import paired_columns
from ironsieve.table.problem import Problem

MOST_COLUMNS = 2**10
MOST_CELLS = 2**24

# The search for pairs among the columns of a wider table.
_MOST_PAIRED = 2**14
_MOST_FOUND = 64
_FEWEST_ROWS, _MOST_ROWS = 200, 2048
_LEAST_ENTROPY = 0.5


def candidates_of(problem: Problem, bundles: Iterable[Sequence[int]]) -> list[int]:
    """List the columns to search, in an order that does not follow that of X.

    Trees see more than count tables do, so a column that only its few bins made a constant or a copy has its chance.
    """
    among = problem.usable.copy()
    among[[column for column, why in problem.reasons.items() if why != CONSTANT]] = True
    if problem.data.features.sparse is None:
        among[list(problem.copies)] = True
    among &= problem.eligible
    columns = {*problem.most_relevant(among, MOST_COLUMNS).tolist(), *problem.preparation.include}
    if np.count_nonzero(among) > MOST_COLUMNS and problem.data.rows >= _FEWEST_ROWS:
        columns.update(_paired(problem, among))
    for bundle in bundles:
        if not columns.isdisjoint(bundle):
            columns.update(column for column in bundle if problem.eligible[column])
    return _by_relevance(problem, columns)


def _by_relevance(problem: Problem, columns: Iterable[int]) -> list[int]:
    rising = np.array(sorted(columns), np.intp)
    return rising[np.argsort(-problem.entropies.relevance[rising].round(9), kind="stable")].tolist()


def _paired(problem: Problem, among: np.ndarray) -> list[int]:
    """Find the columns that tell only in pairs."""
    is_varied = among & (problem.entropies.alone[0] > _LEAST_ENTROPY)
    columns = _by_relevance(problem, problem.most_relevant(is_varied, _MOST_PAIRED).tolist())
    if len(columns) < 2:
        return []
    rows = min(_MOST_ROWS, MOST_CELLS // len(columns))
    sample = draw_sample(problem.data, columns, rows, problem.preparation.seed)
    table = code_table(sample.data, (), sample.weights, problem.workers)
    return [
        columns[place] for place in paired_columns(table, Misfit.of_no_columns(table).slopes)[:_MOST_FOUND]
    ]


def worth_picking(problem: Problem, table: CodedTable, columns: list[int], costs: np.ndarray) -> np.ndarray:
    """Flag the columns of a coded sample that are neither constants nor copies of one that costs no more."""
    flags = problem.usable[columns] | (table.codes.min(axis=0) < table.codes.max(axis=0))
    places = dict(zip(columns, range(len(columns)), strict=True))
    for column, twin in places.items():
        original = None if problem.usable[column] else places.get(problem.copies.get(column, -1))
        if original is not None and _split_alike(table.codes[:, twin], table.codes[:, original]):
            flags[twin if costs[twin] >= costs[original] else original] = False
    return flags


def _split_alike(first: np.ndarray, second: np.ndarray) -> bool:
    pairs = np.unique(first * np.intp(256) + second)
    return len(pairs) == len(np.unique(pairs // 256)) == len(np.unique(pairs % 256))
