"""Select from a sparse matrix in a time that follows its non-zeros, however many of its columns are empty.

Empty columns are all alike, so a few of them stand in for the rest and the result is the same.
"""

from dataclasses import replace

import numpy as np

from ironsieve.parallel.threads import Workers
from ironsieve.schema.names import names_or_placeholders
from ironsieve.schema.schema import ColumnSchema, Schema
from ironsieve.schema.set_aside import SetAsideColumns
from ironsieve.selection.basis import ListedMeasures
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.procedure import Procedure
from ironsieve.selection.result import Selection
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.data import Data
from ironsieve.table.features import Features
from ironsieve.table.problem import Problem

FEWEST_LEFT_OUT = 10_000


def occupied_columns(data: Data, procedure: Procedure) -> np.ndarray | None:
    """List the columns that a selection has to look at. None if that would leave out too few to be worth it."""
    matrix, preparation = data.features.sparse, procedure.preparation
    if matrix is None or preparation.categorical or preparation.robust:
        return None
    # A user's own code would see other positions, and costs and attackers hold them.
    if (
        procedure.budget
        or procedure.attacker
        or {"method", "stop", "options"} & {*procedure.settings.unsaved}
    ):
        return None
    if (rule := rule_for(preparation.bins)).name not in ("quantile", "none"):
        return None
    # On exact values, empty columns are candidates too.
    if rule.is_textbook and not isinstance(procedure.unstopped, Criterion):
        return None
    is_needed = matrix.indptr[1:] > matrix.indptr[:-1]
    is_needed[[*preparation.include, *preparation.drop, *preparation.keep, *data.set_aside]] = True
    needed = int(np.count_nonzero(is_needed))
    stand_ins = 1 + procedure.count * rule.is_textbook
    if len(is_needed) - needed - stand_ins < max(FEWEST_LEFT_OUT, needed):
        return None
    is_needed[np.flatnonzero(~is_needed[: needed + stand_ins])[:stand_ins]] = True
    return np.flatnonzero(is_needed)


def select_among(
    columns: np.ndarray, data: Data, procedure: Procedure, workers: Workers, cumulative: bool, explain: bool
) -> Selection:
    """Select from these columns alone, and describe the result in the positions of all."""
    features, schema, preparation = data.features, data.schema, procedure.preparation
    assert schema
    names = names_or_placeholders(features.given_names, features.width)
    matrix = features.sparse[:, columns]

    def among(positions: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(columns.searchsorted(positions).tolist())

    set_aside = among(tuple(data.set_aside))
    reasons = {
        own: ColumnSchema(set_aside=why) for own, why in zip(set_aside, data.set_aside.values(), strict=True)
    }
    own_names = [names[each] for each in columns.tolist()]
    narrow = replace(
        data,
        features=Features(data.rows, len(columns), own_names, sparse=matrix),
        schema=Schema(None, features.width, reasons, schema.label),  # Notes count all the columns.
    )
    preparation = replace(
        preparation,
        include=among(preparation.include),
        drop=among(preparation.drop),
        keep=among(preparation.keep),
    )
    problem = Problem(narrow, preparation, workers)
    found = replace(procedure, preparation=preparation).selection(problem, cumulative, explain)
    is_stand_in = matrix.indptr[1:] == matrix.indptr[:-1]
    is_stand_in[[*preparation.include, *preparation.drop, *preparation.keep, *set_aside, *found.indices]] = (
        False
    )
    stand_in = int(np.flatnonzero(is_stand_in)[-1])
    assert isinstance(found.set_aside, SetAsideColumns)
    measures = found.basis.measures
    twins = measures.scores.redundant_with.copy()
    twins[twins == twins] = columns[twins[twins == twins].astype(int)]
    scores = measures.scores._replace(redundant_with=twins)
    listed = ListedMeasures(features.width, columns, scores, measures.profiles, stand_in)
    picks = tuple(
        pick._replace(index=index, file_column=data.table.file_columns[index] if data.table else None)
        for pick, index in zip(found.features, columns[found.indices].tolist(), strict=True)
    )
    return replace(
        found,
        features=picks,
        columns=features.width,
        set_aside=found.set_aside.widened(columns, names, stand_in),
        basis=replace(found.basis, schema=schema, measures=listed, bins=None),
    )
