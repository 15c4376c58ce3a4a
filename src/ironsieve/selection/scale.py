"""Load the rows for a selection: dense, sparse or in parts, as its method and options allow."""

from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.binning.rules import rule_for
from ironsieve.counting.factors import factorise
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data, as_stored_data
from ironsieve.preparation.options import Preparation
from ironsieve.preparation.problem import Problem
from ironsieve.selection.method import Method, Picker, as_picker
from ironsieve.selection.options import Options, method_options, with_defaults
from ironsieve.selection.registry import find_method, method_name
from ironsieve.selection.stopping import Auto
from ironsieve.tables.features import as_stored, in_memory
from ironsieve.tables.parts import is_in_parts
from ironsieve.tables.table import Table


def _picker(method: str | Method, options: Options) -> Picker:
    return as_picker(find_method(method, method_options(options))[1])


def needs_rows(method: str | Method, options: Options) -> str | None:
    """Name what in this selection, if anything, needs all the rows in memory."""
    options = with_defaults(options)
    rule = rule_for(options["bins"])
    needs = {
        f"The method {method_name(method)}": not _picker(method, options).runs_in_chunks,
        "Robust selection": options["robust"] or options["trusted"] is not None,
        f"Fitting {rule.name.upper()} bins": not rule.runs_in_chunks,
        "A stopping rule of your own": not isinstance(options["stop"], Auto | None),
        "Picking columns together": options["together"],
        "Weighing rows": options["sample_weight"] is not None,
        "Capping sources": options["groups"] is not None,
    }
    return next((job for job, applies in needs.items() if applies), None)


def load(X: Any, y: Any, method: str | Method | None, options: Options, workers: Workers) -> Data:
    """Load the rows, and leave them sparse or in parts where the method and the options allow it.

    This is the one way from a verb's X and y to `Data`. Without a method the rows are dense and in memory.
    """
    picker = None if method is None else _picker(method, options)
    if is_in_parts(X):
        job = "This" if method is None else needs_rows(method, options)
        if isinstance(X, Table) and y is not None:
            job = "Another label than the file's"
        if job is None:
            from ironsieve.preparation.split import as_split_data

            return as_split_data(X, y, options["task"], workers)
        X = in_memory(X, job)
    unlabelled = picker and not picker.needs_label and y is None and not (isinstance(X, Table) and X.label)
    if unlabelled:  # Loading insists on two classes.
        y = np.arange(as_stored(X).rows) % 2
    data = as_stored_data(X, y, options["sample_weight"], options["task"], options["groups"])
    if unlabelled:
        data = replace(data, raw_label=factorise(np.zeros(data.rows, int)))
    return data if picker and picker.runs_on_sparse and not options["together"] else data.dense()


def problem_for(data: Data, preparation: Preparation, workers: Workers) -> Problem:
    """Make the kind of problem that suits how the rows are held."""
    if type(data) is Data:
        return Problem(data, preparation, workers)
    from ironsieve.preparation.split import SplitProblem

    return SplitProblem(data, preparation, workers)
