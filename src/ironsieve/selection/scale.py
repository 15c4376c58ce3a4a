"""What can be selected from count tables alone, and so from a table that is sparse or in parts."""

from collections.abc import Mapping
from typing import Any

from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data, as_stored_data
from ironsieve.preparation.options import Preparation
from ironsieve.preparation.problem import Problem
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.method import Method
from ironsieve.selection.registry import find_method, method_name
from ironsieve.selection.stopping import Auto
from ironsieve.tables.features import in_memory
from ironsieve.tables.parts import is_in_parts
from ironsieve.tables.table import Table

_ON_PAIR_TABLES = ("fcbf", "cfs", "cmi-cluster")
_ON_NON_ZEROS = (*_ON_PAIR_TABLES, "fisher", "correlation")
_ON_ROWS = {
    "sample_weight": "Weighing rows",
    "groups": "Capping sources",
    "trusted": "Robust selection",
}


def _criterion_of(method: str | Method) -> Criterion | None:
    _, found = find_method(method, {})
    return found if isinstance(found, Criterion) else None


def needs_rows(method: str | Method, options: Mapping[str, Any]) -> str | None:
    """What, if anything, in this selection cannot be done in parts."""
    criterion, name = _criterion_of(method), method_name(method)
    if criterion.combine == "joint" if criterion else name not in _ON_PAIR_TABLES or callable(method):
        return f"The method {name}"
    if options.get("robust"):
        return _ON_ROWS["trusted"]
    if isinstance(options.get("bins"), str) and options["bins"] == "mdl":
        return "Fitting MDL bins"
    if not isinstance(options.get("stop"), Auto | None):
        return "A stopping rule of your own"
    return next((job for option, job in _ON_ROWS.items() if options.get(option) is not None), None)


def load(X: Any, y: Any, method: str | Method, options: Mapping[str, Any], workers: Workers) -> Data:
    """The rows, left sparse or in parts where the method and these options of `select` allow it."""
    task = options.get("task", "auto")
    if is_in_parts(X):
        job = (
            "Another label than the file's"
            if isinstance(X, Table) and y is not None
            else needs_rows(method, options)
        )
        if job is None:
            from ironsieve.preparation.split import as_split_data

            return as_split_data(X, y, task, workers)
        X = in_memory(X, job)
    data = as_stored_data(X, y, options.get("sample_weight"), task, options.get("groups"))
    keeps_sparse = data.features.sparse is not None and (_criterion_of(method) or method in _ON_NON_ZEROS)
    return data if keeps_sparse else data.dense()


def problem_for(data: Data, preparation: Preparation, workers: Workers) -> Problem:
    if type(data) is Data:
        return Problem(data, preparation, workers)
    from ironsieve.preparation.split import SplitProblem

    return SplitProblem(data, preparation, workers)
