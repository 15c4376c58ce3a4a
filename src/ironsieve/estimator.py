"""The scikit-learn face of `select`."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ironsieve.binning.rules import BinsOption
from ironsieve.errors import InputError
from ironsieve.preparation.labels import Task
from ironsieve.schema.names import Columns
from ironsieve.selection.method import Method
from ironsieve.selection.procedure import Size
from ironsieve.selection.select import select
from ironsieve.selection.stopping import Stop
from ironsieve.tables.columns import library_of
from ironsieve.tables.features import as_container, column_names, take_columns
from ironsieve.tables.table import Stream, Table


class Selector(SelectorMixin, BaseEstimator):
    """A transformer that keeps the selected columns, in the input's order, container and types.

    The parameters are those of `select`, with the method's own in the dictionary `options`. After `fit`,
    `selection_` holds the result.
    """

    def __init__(
        self,
        method: str | Method = "jmi",
        k: Size = None,
        *,
        threshold: float | None = None,
        stop: Stop | None = None,
        bins: BinsOption = "auto",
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
        options: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.threshold = threshold
        self.stop = stop
        self.bins = bins
        self.balance = balance
        self.task = task
        self.include = include
        self.drop = drop
        self.keep = keep
        self.categorical = categorical
        self.groups = groups
        self.cap = cap
        self.robust = robust
        self.trusted = trusted
        self.cumulative = cumulative
        self.seed = seed
        self.jobs = jobs
        self.options = options

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> "Selector":
        """`groups` here gives each row's source. The parameter of that name can name a column instead."""
        parameters = self.get_params(deep=False)
        options = parameters.pop("options") or {}
        parameters["groups"] = self.groups if groups is None else groups
        self.selection_ = select(X, y, sample_weight=sample_weight, **parameters, **options)
        X, self._names = _with_names(X.sample if isinstance(X, Stream) else X)
        validate_data(self, X, skip_check_array=True)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X, names = _with_names(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        # scikit-learn compares only names that are text.
        if self._names and names not in (None, self._names):
            raise InputError("The columns of X must have the names, and the order, that they had in fit.")
        return take_columns(X, sorted(self.selection_.indices))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selection_.indices] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _with_names(X: Any) -> tuple[Any, list[Any] | None]:
    container = X if library_of(X) == "dask" else as_container(X)
    return container, column_names(X if isinstance(X, Table) else container)
