"""Put disguised rows in the user's own container, to export them or to show them to the user's model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.evasion.forger import HARMLESS, Forger
from ironsieve.heldout.classifiers import class_shares
from ironsieve.heldout.detectors import Cells
from ironsieve.heldout.forgeable import harmless_class
from ironsieve.io.frames import as_container, family_of, take_columns
from ironsieve.table.data import Data
from ironsieve.table.rows import mixed
from ironsieve.table.table import Table


def hardening_rows(forger: Forger, data: Data, X: Any) -> tuple[Any, np.ndarray]:
    """Make disguised copies of all the attack rows, with every column of X, and their labels."""
    held_out = forger.held_out
    rows, cells = (
        each[data.rows :] for each in forger.hardening(held_out.order, np.random.default_rng(held_out.seed))
    )
    columns = [X.file_columns[pick] for pick in forger.picks] if isinstance(X, Table) else forger.picks
    X = X.source if isinstance(X, Table) else as_container(X)
    labels = data.label.values[data.label.partition.codes[rows]]
    return _rewritten(X, data.in_x(rows), columns, data.in_x(cells)), labels


def own_scores(model: Any, picked: Any, data: Data) -> Callable[[Cells], np.ndarray]:
    """Make the function that asks the user's model how harmless rows are. `picked` holds the picks of all rows."""
    width = picked.shape[1]
    if getattr(model, "n_features_in_", width) != width:
        raise InputError(
            f"The model was fitted on {model.n_features_in_:,} columns, but gets the {width:,} picks. Fit it on "
            "picked.transform(X), or give only the steps of a pipeline that follow its Selector."
        )
    harmlessness = _harmlessness(model, data.label.values.tolist()[harmless_class(data) or HARMLESS])

    def scores(cells: Cells) -> np.ndarray:
        cells = data.in_x(cells)
        found = harmlessness(_rewritten(picked, cells[:, 0], range(width), cells))
        if found.shape != (len(cells),) or np.isnan(found).any():
            raise InputError(
                f"The model must give one number for each row, and no NaN; got the shape {found.shape}."
            )
        return found

    return scores


def _harmlessness(model: Any, benign: object) -> Callable[[Any], np.ndarray]:
    if not hasattr(model, "classes_"):
        if not callable(model):
            raise InputError(
                "model must be a fitted scikit-learn classifier, or a function that scores rows by how much it "
                f"suspects them; got {type(model).__name__}."
            )
        return lambda rows: -np.asarray(model(rows), float)
    classes = np.asarray(model.classes_).tolist()
    if benign not in classes and set(classes) != {0, 1}:
        raise InputError(f"The model does not know the harmless class {benign!r}. Its classes are {classes}.")
    place = classes.index(benign if benign in classes else 0)
    return lambda rows: class_shares(model, rows)[:, place]


def _rewritten(X: Any, rows: np.ndarray, columns: Sequence[int], cells: Cells) -> Any:
    """Take these rows of X, but for some columns, whose cells come from other rows."""
    if family_of(X) == "scipy":
        new = X.tocsr()[rows].tolil()
        new[:, list(columns)] = np.take_along_axis(take_columns(X, list(columns)).toarray(), cells, 0)
        return type(X)(new)
    every = rows[:, None].repeat(X.shape[1], axis=1)
    every[:, columns] = cells
    return mixed(X, every, {})
