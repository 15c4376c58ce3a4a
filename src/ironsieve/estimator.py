"""The scikit-learn face of `select`."""

import warnings
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self, Unpack

import narwhals as nw
import numpy as np
import pyarrow as pa
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ironsieve.errors import InputError
from ironsieve.io.frames import as_container, collected, column_names, computed, family_of, take_columns
from ironsieve.report.view import printable
from ironsieve.schema.names import names_or_placeholders
from ironsieve.schema.set_aside import leaks_among, remarks_on
from ironsieve.selection.method import Method, as_picker
from ironsieve.selection.options import EstimatorOptions, documented, gather_method_options, takes_options
from ironsieve.selection.registry import find_method
from ironsieve.selection.select import select
from ironsieve.selection.size import Sizes, feature_count
from ironsieve.table.loading import as_table, label_apart
from ironsieve.table.options import declared
from ironsieve.table.table import Table

_NESTED = "options__"


class Selector(SelectorMixin, BaseEstimator):
    """A scikit-learn transformer that keeps the selected columns, in the input's order, container and types.

    If no column tells anything, it keeps the most relevant one and warns. A grid search sets a method's own
    option as `options__beta`.

    Args:
        method: As for `select`.
        k: As for `select`. A count above the number of columns is taken as "all", with a warning.
        cumulative: Also find how much the picks up to each one jointly tell about y.

    Attributes:
        selection_: The `Selection` that `fit` made.
        scores_: Each column's relevance: its mutual information with y, in bits.
        pvalues_: Each column's p-value against chance, or NaN where nothing is corrected for chance.
        n_features_in_: The number of columns that `fit` saw.
        feature_names_in_: Their names, if they are all text.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> list(iv.Selector(k=1).fit_transform(X, y))
    ['flavanoids']
    """

    options: Any
    # Groups that are routed to a splitter must not cap the sources unless `set_fit_request` asks for that.
    __metadata_request__fit: ClassVar = {"groups": False}

    @takes_options(EstimatorOptions)
    def __init__(
        self,
        method: str | Method = "residual",
        k: Sizes = None,
        *,
        cumulative: bool = False,
        **shared: Unpack[EstimatorOptions],
    ) -> None:
        self.method = method
        self.k = k
        self.cumulative = cumulative
        for name, (_, option) in declared(EstimatorOptions).items():
            setattr(self, name, shared.get(name, option.default))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters and, if `deep`, each of the method's own as `options__NAME`."""
        own = self.options if deep and isinstance(self.options, dict) else {}
        return super().get_params(deep) | {_NESTED + name: value for name, value in own.items()}

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. A method's own option is named `options__NAME` or, where that is free, `NAME`."""
        nested = {name: parameters.pop(name) for name in list(parameters) if name.startswith(_NESTED)}
        names = self._get_param_names()
        loose = {
            name: parameters.pop(name) for name in list(parameters) if name.partition("__")[0] not in names
        }
        own = gather_method_options(loose, names, "Selector").get("options", {})
        own |= {name.removeprefix(_NESTED): value for name, value in nested.items()}
        super().set_params(**parameters)
        if own:
            self.options = {**(self.options or {}), **own}
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Select the columns of X, and return the estimator.

        `groups` here gives each row's source, while the parameter of that name can name a column.
        """
        parameters = self.get_params(deep=False)
        if groups is not None:
            parameters["groups"] = groups
        X, y = label_apart(collected(X), collected(y))
        _check_row_order(X, y)
        container, self._names = _with_names(_without_rows(X))
        width = container.shape[1]
        if isinstance(self.k, Integral) and int(self.k) > width:
            _warn(f"k={self.k} is greater than n_features={width}, so k='all' is used.")
            parameters["k"] = "all"
        is_fixed = isinstance(parameters["k"], Real) or parameters["k"] == "all"
        self.selection_ = select(X, y, sample_weight=sample_weight, **parameters)
        schema = self.selection_.basis.schema
        if isinstance(X, Table) and schema.is_file and schema != X.schema:
            # Options such as `keep` change which columns of a file are in X, and the picks count among those.
            container, self._names = _with_names(_without_rows(replace(X, schema=schema)))
        validate_data(self, _without_dask(container), skip_check_array=True)
        if leaks := leaks_among(self.selection_.set_aside):
            _warn(f"{remarks_on(leaks, ())[0]} To select from such a column all the same, name it in `keep`.")
        if len(self.selection_) < max(1, feature_count(parameters["k"], width, 0) if is_fixed else 0):
            why = " ".join(self.selection_.remarks())
            _warn(f"Selector keeps only {len(self._kept)} column(s), for k={self.k!r}. {why}")
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Select the columns of X, and keep those."""
        X, y = label_apart(collected(X), collected(y))  # A reader of batches gives its rows only once.
        return super().fit_transform(X, y, **fit_params)

    @property
    def _kept(self) -> list[int]:
        """The picks or, since the next step of a pipeline needs a column, the most relevant candidate."""
        if self.selection_.indices:
            return sorted(self.selection_.indices)
        relevance = np.nan_to_num(self.scores_, nan=-np.inf)
        aside = {each.name for each in self.selection_.set_aside[: len(relevance)]}
        names = names_or_placeholders(self._names, len(relevance))
        return [
            column for column in np.argsort(-relevance, kind="stable").tolist() if names[column] not in aside
        ][:1]

    @property
    def scores_(self) -> np.ndarray:
        return self.selection_.basis.measures.scores.relevance

    @property
    def pvalues_(self) -> np.ndarray:
        return self.selection_.basis.measures.scores.p_value

    def transform(self, X: Any) -> Any:
        """Keep the selected columns of X."""
        check_is_fitted(self)
        schema = self.selection_.basis.schema
        if isinstance(X, Table) and schema.is_file and X.names != self._names:
            X = as_table(X, None, {"like": schema})
        X, names = _with_names(X)
        if not names or names != self._names:  # Equal names need no check, which is slow on a wide frame.
            validate_data(self, _without_dask(X), reset=False, skip_check_array=True)
        # scikit-learn compares only names that are text.
        if self._names and names not in (None, self._names):
            raise InputError("The columns of X must have the names, and the order, that they had in fit.")
        return self._for_output(take_columns(X, self._kept))

    def _for_output(self, kept: Any) -> Any:
        """Convert a frame to the library that `set_output` names, since scikit-learn would lose its types."""
        wanted = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        if wanted in ("default", family_of(kept)):
            return kept
        kept = computed(kept, "set_output")
        if not nw.dependencies.is_into_dataframe(kept):
            return kept
        frame = nw.from_native(kept, eager_only=True)
        return frame.to_pandas() if wanted == "pandas" else frame.to_polars()

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        mask[self._kept] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(InputError):  # An unknown method is for `fit` to refuse.
            tags.target_tags.required = as_picker(find_method(self.method, {})[1]).needs_label
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


Selector.__doc__ = Selector.__doc__ and documented(Selector.__doc__, EstimatorOptions)


def _warn(message: str) -> None:
    warnings.warn(printable(message), UserWarning, stacklevel=3)


def _check_row_order(X: Any, y: Any) -> None:
    """Warn if pandas would pair the rows of X and y otherwise than their positions do."""
    indexed = family_of(X) == family_of(y) == "pandas" and hasattr(y, "index")
    if indexed and not X.index.equals(y.index) and X.index.isin(y.index).all():
        _warn(
            "X and y have the same index in different orders, and rows are paired by position. To pair them "
            "by index, pass y.loc[X.index]."
        )


def _with_names(X: Any) -> tuple[Any, list[Any] | None]:
    if isinstance(X, Table):
        return X.X, list(X.names)
    container = X if family_of(X) == "dask" else as_container(X)
    return container, column_names(container)


def _without_rows(X: Any) -> Any:
    """Stand one empty row in for a table that may not fit in memory."""
    return pa.table(dict.fromkeys(X.names, pa.nulls(1))) if isinstance(X, Table) and X.in_chunks else X


def _without_dask(X: Any) -> Any:
    """Stand an empty pandas frame in for a Dask one, whose names scikit-learn cannot read."""
    return X._meta if nw.dependencies.is_dask_dataframe(X) else X
