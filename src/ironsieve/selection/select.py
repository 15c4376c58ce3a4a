"""The verb `select`."""

from typing import Any, Unpack

from ironsieve.parallel.threads import Workers
from ironsieve.progress import working
from ironsieve.selection.method import Method
from ironsieve.selection.occupied import occupied_columns, select_among
from ironsieve.selection.options import Options, takes_options
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.selection.result import Selection
from ironsieve.selection.size import Sizes
from ironsieve.table.problem import Problem


@takes_options(Options)
def select(
    X: Any,
    y: Any = None,
    *,
    method: str | Method = "residual",
    k: Sizes = None,
    cumulative: bool = False,
    explain: bool = False,
    **shared: Unpack[Options],
) -> Selection:
    """Pick the columns of X that tell most about y.

    Args:
        X: A NumPy array, a SciPy sparse matrix, a pandas, Polars, Arrow or Dask table, or what `read` returned.
        y: One class, or one number to predict, for each row. Or the name of the column of X that holds them.
        method: The name of a method, or a `Criterion` or `Picker` of your own. The default, "residual", picks
            what a held-out detector gains most from. "jmi" and the other greedy criteria are faster.
        k: How many columns, or as a float what fraction of them. "auto" takes as many as are needed,
            (least, most) does so within bounds, and "all" ranks every column. By default "auto" for
            "residual", as many as a method finds by itself, or else 10.
        cumulative: Also find how much the picks up to each one jointly tell about y and, for `residual`
            with a fixed k, what all columns score.
        explain: Also compare every column with every pick, so that `to_frame` finds each redundant one.

    Returns:
        A `Selection`, whose `names`, `indices` and `scores` are in pick order.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> picked = iv.select(X, y)
    >>> "flavanoids" in picked.names, len(picked) < 13
    (True, True)
    """
    with working("Selecting"), Workers(shared.get("jobs")) as workers:
        data, preparation, options = prepare(X, y, shared, method, workers)
        procedure = Procedure.of(data, preparation, method, k, options)
        if (columns := occupied_columns(data, procedure)) is not None:
            return select_among(columns, data, procedure, workers, cumulative, explain)
        problem = Problem(data, preparation, workers, few_passes=procedure.picker.search is not None)
        return procedure.selection(problem, cumulative, explain)
