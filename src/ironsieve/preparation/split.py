"""`Data` and `Problem` for a table in parts."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ironsieve.binning.bins import Bins, Cuts
from ironsieve.binning.rules import Frozen, Rule, Uniform, rule_for
from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.info.backends import entropies_of
from ironsieve.info.chunked import ChunkedCodes, ChunkedSample
from ironsieve.info.entropies import Sample
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.lazy import lazy
from ironsieve.parallel.chunks import Chunks
from ironsieve.parallel.memory import NeedsMemory
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.binning import code_features, frozen_cuts
from ironsieve.preparation.data import Data, label_notes
from ironsieve.preparation.guards import block_signatures, copies_among
from ironsieve.preparation.labels import Task, check_unlabelled, class_weights, is_regression, target_bins
from ironsieve.preparation.problem import Problem
from ironsieve.preparation.split_bins import Agreed, agree, as_factor_of_values, quantile_cuts
from ironsieve.preparation.survey import LABEL, Rows, alike, conduct, overview
from ironsieve.preparation.values import ByValue, regrouped
from ironsieve.tables.columns import as_factor
from ironsieve.tables.features import Features
from ironsieve.tables.parts import in_parts
from ironsieve.tables.table import Table

MOST_VALUES = 2**22


@dataclass(frozen=True, kw_only=True)
class SplitData(Data):
    """`features` has only its names and sizes, and `raw_label` only its values."""

    parts: Chunks[Rows] = field(repr=False)
    label_cuts: Cuts
    class_rows: np.ndarray

    def agreed(self, rule: Rule, categorical: tuple[int, ...]) -> list[Agreed]:
        inquiries = {
            column: agree(self.parts, column, name, self.rows, rule, column in categorical)
            for column, name in enumerate(self.features.names)
        }
        return [found for _, found in sorted(conduct(self.parts, inquiries, "Finding bins").items())]


def as_split_data(X: Any, y: Any, task: Task, workers: Workers) -> SplitData:
    found, table = in_parts(X, y), X if isinstance(X, Table) else None
    parts = found.parts.limited(workers.count).map(lambda part: Rows(*part))
    seen = conduct(parts, {LABEL: overview(MOST_CLASSES, False)}, "Counting classes")[LABEL]
    check_unlabelled(seen.missing, found.rows)
    if seen.missing:
        parts = parts.only(parts.map(lambda rows: len(rows.label().values)).listed("Counting classes"))
        parts = parts.map(partial(replace, skips_unlabelled=True))
    if not seen.exact and (task == "classification" or not seen.quantities):
        raise too_many_classes()
    label, rows = as_factor_of_values(seen)[0], found.rows - seen.missing
    regression, cuts = (
        not seen.exact or is_regression(label, rows, task),
        Cuts(False, tuple(label.values.tolist())),
    )
    if regression and seen.quantities:
        cuts = conduct(
            parts, {LABEL: quantile_cuts(seen.quantities, target_bins(rows))}, "Binning the label"
        )[LABEL]
    classes = len(cuts.values) + regression
    class_rows = parts.map(lambda each: _classes(cuts, classes, each).sizes()).reduce(
        np.add, "Counting classes"
    )
    values = f"{'' if seen.exact else 'over '}{len(label.values) if seen.exact else MOST_CLASSES:,}"
    return SplitData(
        Features(rows, found.width, found.names),
        label,
        None,
        regression,
        label_name=found.label,
        table=table,
        notes=label_notes(table, found.rows, seen.missing, values if regression else None),
        parts=parts,
        label_cuts=cuts,
        class_rows=class_rows,
    )


def _classes(cuts: Cuts, classes: int, rows: Rows) -> Partition:
    return Partition.of(cuts.apply(rows.label()).codes, classes)


class SplitProblem(Problem):
    data: SplitData

    def _measure(self) -> None:
        data, preparation = self.data, self.preparation
        self.rule = rule_for(preparation.bins, data.rows, len(data.class_rows))
        by_class = class_weights(data.class_rows, preparation.balance) if preparation.balance else None
        frozen = isinstance(self.rule, Frozen) and frozen_cuts(data.features, self.rule.bins)
        self._cuts = frozen or tuple(each.cuts for each in self._agreed)
        self._numberings = np.flatnonzero([cuts.is_identifier for cuts in self._cuts])
        coding = partial(
            _coded, Bins("frozen", None, None, self._cuts), preparation.categorical, data.features.given_names,
            data.label_cuts, len(data.class_rows),
        )  # fmt: skip
        parts = data.parts.map(coding).stored("Binning")
        levels = parts.map(lambda part: part.codes.levels).reduce(np.maximum, "Binning")
        parts = parts.map(lambda part: replace(part, codes=part.codes.widened(levels)))
        self.sample = ChunkedSample.of(
            ChunkedCodes(parts, data.rows, levels, data.class_rows), by_class, self.debias
        )
        self.entropies = entropies_of(self.sample, np.arange(data.features.width), self.workers)

    @lazy
    def _agreed(self) -> list[Agreed]:
        """With frozen bins this only tells why a column is constant, which the cheapest rule does too."""
        return self.data.agreed(
            Uniform(2) if isinstance(self.rule, Frozen) else self.rule, self.preparation.categorical
        )

    def _find_copies(self, columns: np.ndarray) -> dict[int, int]:
        codes: Any = self.sample.codes
        sums = codes.parts.map(_key_sums).reduce(np.add, "Looking for copies")
        return copies_among(columns, block_signatures(sums, codes.levels)[columns])

    def _shape_of(self, column: int) -> tuple[bool, bool]:
        return self._agreed[column].varies, self._cuts[column].ordered

    def by_value(self, columns: np.ndarray) -> ByValue:
        data, most = self.data, MOST_VALUES // 4
        inquiries = {
            column: overview(most, column in self.preparation.categorical) for column in columns.tolist()
        }
        found, total = [], 0
        for column, inquiry in inquiries.items():
            seen = conduct(data.parts, {column: inquiry}, "Counting values")[column]
            if (
                not seen.exact
                or (total := total + len(seen.names or (seen.quantities or [()])[0])) > MOST_VALUES
            ):
                raise NeedsMemory(
                    f"A proof for bins that are fitted again counts every distinct value, and in parts the limit is "
                    f"{most:,} in a column and {MOST_VALUES:,} in all. {data.features.name(column)!r} passes it. "
                    "Freeze the bins with fit_bins."
                )
            found.append(as_factor_of_values(seen))
        known = [factor._replace(partition=Partition.whole(0)) for factor, _ in found]
        numbering = partial(_by_value, columns.tolist(), known, data.label_cuts, len(data.class_rows))
        numbered = data.parts.map(numbering).stored("Numbering values")

        def regroup(look_ups: list[Partition]) -> Sample:
            parts = numbered.map(lambda part: regrouped(*part, None, look_ups)).stored("Bounding")
            levels = np.array([look_up.levels for look_up in look_ups])
            return ChunkedSample.of(ChunkedCodes(parts, data.rows, levels, data.class_rows))

        return ByValue(
            [counts.astype(float) for _, counts in found], [each.ordered for each in known], regroup
        )


def _coded(
    bins: Bins, categorical: tuple[int, ...], names: Any, label_cuts: Cuts, classes: int, rows: Rows
) -> Sample:
    features = replace(rows.features(), given_names=names)
    coded = code_features(features, Frozen(0, bins=bins), None, None, categorical, Workers(1))
    return Sample(coded.codes, _classes(label_cuts, classes, rows))


def _key_sums(part: Sample) -> np.ndarray:
    """For each level of each column, the sum of its rows' keys. They are fresh, so no match can be crafted."""
    keys, codes = np.random.default_rng().integers(2**64, size=part.codes.rows, dtype=np.uint64), part.codes
    return np.concatenate([codes.column(column).sums(keys) for column in range(len(codes.levels))])


def _by_value(
    columns: list[int], known: list[Factor], label_cuts: Cuts, classes: int, rows: Rows
) -> tuple[list[np.ndarray], Partition]:
    def numbered(whole: Factor, own: Factor) -> np.ndarray:
        if whole.ordered:
            places = np.searchsorted(*alike(whole.values, own.values))
        else:
            place = {value: number for number, value in enumerate(whole.values.tolist())}
            places = np.array([place[value] for value in own.values.tolist()], int)
        return Partition.of(np.append(places, len(whole.values)), len(whole.values) + 1).codes[
            own.partition.codes
        ]

    return list(map(numbered, known, map(as_factor, rows.columns(columns)))), _classes(
        label_cuts, classes, rows
    )
