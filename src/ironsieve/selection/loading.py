"""Load the rows for a selection: dense, sparse or in chunks, as its method and options allow."""

from contextlib import suppress
from typing import Any

from ironsieve.io.frames import family_of
from ironsieve.parallel.memory import NeedsMemory
from ironsieve.parallel.threads import Workers
from ironsieve.selection.method import Method, Picker, as_picker
from ironsieve.selection.options import Options, method_options, with_defaults
from ironsieve.selection.registry import find_method, method_name
from ironsieve.selection.stopping import Auto
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.checking import data_apart, data_of
from ironsieve.table.data import Data
from ironsieve.table.families import with_split
from ironsieve.table.loading import as_table, in_memory
from ironsieve.table.table import Table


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
        "A split of your own": options["split"] != "stratified" or options["by"] is not None,
    }
    return next((job for job, applies in needs.items() if applies), None)


def load(X: Any, y: Any, method: str | Method | None, options: Options, workers: Workers) -> Data:
    """Load the rows, and leave them sparse or in chunks where the method and the options allow it.

    This is the one way from a verb's X and y to `Data`. Without a method the rows are dense and in memory.
    """
    picker = None if method is None else _picker(method, options)
    in_chunks = X.in_chunks if isinstance(X, Table) else family_of(X) == "dask"
    if in_chunks and (job := "This" if method is None else needs_rows(method, options)):
        X = in_memory(X, job)
    table = as_table(X, y, options)
    if isinstance(X, Table) and options["bins"] is None:
        with suppress(NeedsMemory):  # Exact values have limits in chunks that they do not have in memory.
            table = in_memory(table, "This")
    if table.in_chunks and (table.schema.label or not picker or picker.needs_label):
        return data_apart(table, options["task"], workers)
    data = data_of(table, options, not picker or picker.needs_label)
    data = with_split(data, options.get("split", "stratified"), options.get("by"), options.get("groups"))
    return data if picker and picker.runs_on_sparse and not options["together"] else data.dense()
