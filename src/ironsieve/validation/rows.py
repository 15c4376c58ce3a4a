"""The rows of a study: training rows, any test rows, and each one's family."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, joined_factors
from ironsieve.errors import InputError
from ironsieve.schema.labels import find_class
from ironsieve.schema.names import listed_references
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import prepare
from ironsieve.table.data import Data
from ironsieve.table.families import usual_benign, values_for_rows, with_split
from ironsieve.table.loading import more_rows
from ironsieve.table.options import Preparation
from ironsieve.table.split import TESTS, TRAINS, Split


class Cases(NamedTuple):
    """Rows that are ready to be dealt into folds.

    Attributes:
        training: The rows of X.
        data: Those, followed by any test rows. They carry their split.
        families: Each row's kind of attack, or else its class or the bin of its numeric label.
        preparation: It drops any column that names the families.
        options: All the shared options.
    """

    training: Data
    data: Data
    families: Factor
    preparation: Preparation
    options: Options


def cases_for(X: Any, y: Any, shared: Options, test: Any, benign: object, families: Any) -> Cases:
    """Load and check the rows of a verb that has the arguments `test`, `benign` and `families`."""
    split, by = shared.get("split", "stratified"), shared.get("by")
    if test is not None and split != "stratified":
        raise InputError("Give test rows or a split, not both.")
    # A split by family needs the classes as they are once the attacks are merged.
    training, preparation, options = prepare(X, y, shared | {"split": "stratified", "by": None})
    if training.regression and (benign is not None or families is not None or split == "family"):
        raise InputError("benign and families belong to classes, and this label is numeric.")
    if split == "family":
        by, families = (by, by) if families is None else (families, families)
        if benign is None and training.origin and training.origin.benign is None:
            benign = usual_benign(training)
    kinds, column = values_for_rows(training, families, "families")
    training = with_split(_with_benign(training, benign), split, by, options["groups"])
    names = training.features.names
    if column is not None and column in names and names.index(column) not in preparation.keep:
        preparation = replace(preparation, drop=(*preparation.drop, names.index(column)))
    data = training
    if test is not None:
        if families is not None and column is None:
            raise InputError("With test rows, families must name a column that both have.")
        more = more_rows(test, training, "test")
        data = _followed_by(training, more)
        named = None if families is None else f"name:{column}"
        kinds = joined_factors([kinds, values_for_rows(more, named, "families")[0]])
    kinds = data.label if data.regression else kinds
    return Cases(training, data, kinds, preparation, options | {"split": split, "by": by})


def _with_benign(data: Data, benign: object) -> Data:
    """Merge the other classes, in the schema too, so that test rows and saved selections merge them alike."""
    if benign is None:
        return data
    assert data.origin and data.schema and data.schema.label
    label = data.schema.label
    classes = tuple(
        find_class(each, label.classes or (), "benign label") for each in listed_references(benign)
    )
    schema = replace(data.schema, label=label._replace(benign=classes, closed=True))
    origin = replace(data.origin, schema=schema)
    merged = origin.labels() if data.positions is None else origin.labels().take(data.positions)
    if len(merged.values) < 2:
        raise InputError("Every class is named as benign, so there is nothing to detect.")
    return replace(data, raw_label=merged, origin=origin, schema=schema)


def _followed_by(training: Data, test: Data) -> Data:
    """Append the test rows, as the only fold."""
    if training.regression and not test.raw_label.ordered:
        raise InputError("The label of the test rows must be numbers, as that of the training rows is.")
    if not training.regression and set(test.label.values.tolist()).isdisjoint(training.label.values.tolist()):
        raise InputError("The test rows have no class in common with the training rows.")
    roles = np.repeat([[TRAINS], [TESTS]], [training.rows, test.rows], axis=0)
    return replace(training.followed_by(test), split=Split("given", roles))


def listed(name: str, values: Any) -> list[Any]:
    """Turn an option that takes one value or several into a list."""
    values = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not values:
        raise InputError(f"{name} is empty.")
    return values


def harmless_class(data: Data) -> Hashable:
    """Give the harmless class as the user's rows spell it."""
    label = data.schema and data.schema.label
    return label.benign[0] if label and label.benign else None if data.regression else usual_benign(data)
