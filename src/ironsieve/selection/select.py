from typing import Any

from ironsieve.binning.rules import BinsOption
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.labels import Task
from ironsieve.preparation.options import Preparation
from ironsieve.results.selection import Selection
from ironsieve.schema.names import Columns
from ironsieve.selection.method import Method
from ironsieve.selection.procedure import Procedure, Size
from ironsieve.selection.registry import find_method
from ironsieve.selection.scale import load, problem_for
from ironsieve.selection.stopping import Stop


def select(
    X: Any,
    y: Any = None,
    *,
    method: str | Method = "jmi",
    k: Size = None,
    threshold: float | None = None,
    stop: Stop | None = None,
    bins: BinsOption = "auto",
    debias: bool = True,
    sample_weight: Any = None,
    balance: bool | float = False,
    task: Task = "auto",
    include: Columns = (),
    drop: Columns = (),
    keep: Columns = (),
    categorical: Columns = (),
    groups: Any = None,
    cap: int | None = None,
    robust: bool = False,
    trusted: Any = None,
    cumulative: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Selection:
    """Pick the columns of X that tell most about y.

    Args:
        X: A NumPy array, a SciPy sparse matrix, a pandas, Polars, Arrow or Dask table, or what `read` returned.
        y: One class, or one number to predict, for each row.
        method: The name of a method, or a `Criterion`.
        k: How many columns, or as a float what fraction of them. "auto" stops when the next adds no more
            than chance, or too little to matter. By default 10, or as many as a method finds by itself.
        threshold: Stop before the first pick that scores less.
        stop: A rule of your own: a function of (problem, picks so far, next step) that returns why to stop.
        bins: "auto" or a number for quantile bins; "mdl"; "uniform"; the result of `fit_bins`; or None,
            which takes each distinct value as a category and turns every guard off.
        debias: Take from each score what chance alone would give. False gives the plug-in formulas.
        sample_weight: How much each row counts.
        balance: Give the classes equal weight, but no row more than 10 times (or this many times) the
            weight of a row in the largest class.
        task: "classification", or "regression" for a y to be binned. "auto" judges by its values.
        include: Columns to pick first, in this order. They count towards k.
        drop: Columns never to pick.
        keep: Columns that stay candidates even if they look like constants, copies or identifiers.
        categorical: Numeric columns whose values are names, such as ports.
        groups: Each row's source (a host, a sensor, a day), or the column that names it. No source then
            weighs more than `cap` rows: by default the median source, rounded up to a power of two.
        robust: Leave out the rows that look like poison. The result lists them as `distrusted`.
        trusted: Rows known to be clean, which make `robust` better: a mask or positions of rows of X, or
            other data as (X, y) or from `read`.
        cumulative: Also find how much the picks up to each one jointly tell about y.
        seed: For the methods that draw at random.
        jobs: Threads. By default one for each core.
        **options: The method's own, such as `beta` for "mifs".
    """
    find_method(method, options)
    loading = {
        "sample_weight": sample_weight, "task": task, "groups": groups, "bins": bins, "robust": robust,
        "trusted": trusted, "stop": stop,
    }  # fmt: skip
    with Workers(jobs) as workers:
        data = load(X, y, method, loading, workers)
        preparation = Preparation.of(
            data, bins, balance, include, drop, keep, categorical, seed, cap, robust, trusted, debias
        )
        procedure = Procedure.of(
            data, preparation, method, k, options | {"threshold": threshold, "stop": stop}
        )
        return procedure.selection(problem_for(data, preparation, workers), cumulative)
