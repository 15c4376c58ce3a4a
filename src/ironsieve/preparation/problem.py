"""From a user's X, y and options to coded rows and the columns that may be picked."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.weights import checked_weights
from ironsieve.counting.workers import Workers
from ironsieve.errors import InputError
from ironsieve.info.entropies import Entropies, Sample
from ironsieve.lazy import lazy
from ironsieve.preparation.binning import BinsOption, Coded, Rule, code_features
from ironsieve.preparation.guards import find_copies
from ironsieve.preparation.labels import Target, as_classes, as_label, class_weights, labelled_rows
from ironsieve.preparation.scheme import Bins
from ironsieve.results.selection import SetAside
from ironsieve.tables.features import Features, as_features
from ironsieve.tables.names import Columns
from ironsieve.tables.table import Table


@dataclass(frozen=True)
class Data:
    """Checked rows, each with a class and a weight above zero."""

    features: Features
    label: Factor
    weights: np.ndarray | None
    label_name: Hashable = None
    table: Table | None = None
    notes: tuple[str, ...] = ()

    @property
    def total_weight(self) -> float:
        return self.features.rows if self.weights is None else float(self.weights.sum())

    def take(self, rows: np.ndarray) -> "Data":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, features=self.features.take(rows), label=self.label.take(rows), weights=weights)


def as_data(X: Any, y: Any, sample_weight: Any = None, target: Target = "auto") -> Data:
    table = X if isinstance(X, Table) else None
    if table:
        X, y = table.X, table.y if y is None else y
    features = as_features(X)
    name = table.label if table else getattr(y, "name", None)
    name = name.item() if isinstance(name, np.generic) else name
    data = Data(
        features, as_label(y, features.rows), checked_weights(sample_weight, features.rows), name, table
    )
    notes = list(table.notes) if table else []
    if data.label.has_missing:
        data = data.take(np.flatnonzero(labelled_rows(data.label)))
        notes.append(f"Left out {features.rows - data.features.rows:,} of {features.rows:,} rows: no label.")
    if data.weights is not None and not data.weights.all():
        data = data.take(np.flatnonzero(data.weights))
    label, note = as_classes(data.label, data.weights, target)
    return Data(data.features, label, data.weights, name, table, (*notes, note) if note else tuple(notes))


@dataclass(frozen=True)
class Preparation:
    """How rows become codes, with columns given by position."""

    bins: BinsOption
    balance: bool | float
    include: tuple[int, ...]
    drop: tuple[int, ...]
    keep: tuple[int, ...]
    categorical: tuple[int, ...]

    @staticmethod
    def of(
        data: Data,
        bins: BinsOption = "auto",
        balance: bool | float = False,
        include: Columns = (),
        drop: Columns = (),
        keep: Columns = (),
        categorical: Columns = (),
    ) -> "Preparation":
        find = data.features.find
        forced, dropped, kept = (
            find(include),
            find(drop),
            find(keep) + find(data.table.kept if data.table else ()),
        )
        if both := set(dropped) & {*forced, *kept}:
            raise InputError(f"Column {data.features.name(min(both))!r} is both dropped and asked for.")
        return Preparation(
            bins, balance, tuple(forced), tuple(dropped), tuple(kept), tuple(find(categorical))
        )


class Problem:
    """What a selection method works on."""

    def __init__(self, data: Data, preparation: Preparation, workers: Workers) -> None:
        self.data, self.preparation, self.workers = data, preparation, workers
        label = data.label.partition
        balance = preparation.balance
        by_class = class_weights(label.sizes(data.weights), balance) if balance else None
        self.rule = Rule.of(preparation.bins, data.total_weight, label.levels)
        self.coded: Coded = code_features(
            data.features, self.rule, label, data.weights, frozenset(preparation.categorical), workers
        )
        self.sample = Sample(self.coded.codes, label, data.weights, by_class)
        self.entropies = Entropies(self.sample, np.arange(data.features.width), workers)
        self.usable = np.ones(data.features.width, bool)
        self.reasons: dict[int, str] = {}
        self._set_aside(dict.fromkeys(preparation.drop, "dropped on request"))
        if self.rule.name != "none":
            self._guard()

    def _set_aside(self, reasons: dict[int, str]) -> None:
        vouched = {*self.preparation.include, *self.preparation.keep}
        for column, reason in reasons.items():
            if self.usable[column] and column not in vouched:
                self.usable[column], self.reasons[column] = False, reason

    def _guard(self) -> None:
        self._set_aside(dict.fromkeys(self.coded.identifiers.tolist(), "identifier: no value repeats"))
        constant = np.flatnonzero(self.entropies.alone[0] < 1e-13).tolist()
        self._set_aside({column: self._why_constant(column) for column in constant})
        others = self.usable.copy()
        others[list(self.preparation.include)] = False
        in_priority = np.concatenate([np.array(self.preparation.include, int), np.flatnonzero(others)])
        copies = find_copies(self.coded.codes, in_priority, self.workers)
        name = self.data.features.name
        self._set_aside(
            {copy: f"splits the rows exactly as {name(first)} does" for copy, first in copies.items()}
        )

    def _why_constant(self, column: int) -> str:
        values = self.data.features.column(column)
        if isinstance(values, Factor):
            varies = values.partition.levels > 1
        else:
            varies = bool(np.fmin.reduce(values) < np.fmax.reduce(values))
        if not varies:
            return "constant"
        return "falls in one bin" if self.coded.cuts(column).ordered else "every category is rare"

    @lazy
    def set_aside(self) -> tuple[SetAside, ...]:
        own = (SetAside(self.data.features.name(column), why) for column, why in sorted(self.reasons.items()))
        return (*(self.data.table.set_aside if self.data.table else ()), *own)


def fit_bins(
    X: Any,
    y: Any = None,
    *,
    bins: BinsOption = "auto",
    categorical: Columns = (),
    sample_weight: Any = None,
    jobs: int | None = None,
) -> Bins:
    """Fit bins to X and freeze them. MDL needs y, and "auto" assumes two classes without it."""
    if bins is None or isinstance(bins, Bins):
        raise InputError("fit_bins needs a rule: 'auto', a number of bins, 'mdl' or 'uniform'.")
    label = None
    if y is None and not isinstance(X, Table):
        features = as_features(X)
        weights = checked_weights(sample_weight, features.rows)
        if weights is not None:
            features, weights = features.take(np.flatnonzero(weights)), weights[weights > 0]
    else:
        data = as_data(X, y, sample_weight)
        features, label, weights = data.features, data.label.partition, data.weights
    rule = Rule.of(bins, features.rows if weights is None else weights.sum(), label.levels if label else 2)
    with Workers(jobs) as workers:
        coded = code_features(features, rule, label, weights, frozenset(features.find(categorical)), workers)
    names = None if features.given_names is None else tuple(features.names)
    return Bins(rule.name, rule.most_bins, names, tuple(map(coded.cuts, range(features.width))))
