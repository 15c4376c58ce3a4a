"""Turn every column of X into codes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.table.binning import cuts as rules
from ironsieve.table.binning.bins import Bins, Cuts
from ironsieve.table.binning.numbers import NumberBins, code_numbers
from ironsieve.table.binning.rules import Frozen, Quantile, Rule
from ironsieve.table.features import Features


@dataclass(frozen=True)
class Coded:
    codes: Codes
    edges: np.ndarray
    other_cuts: dict[int, Cuts]

    def cuts(self, column: int) -> Cuts:
        return cuts_of(column, self.edges, self.other_cuts)


def cuts_of(column: int, edges: np.ndarray, other_cuts: Mapping[int, Cuts]) -> Cuts:
    """Find a column's cuts, which for plain numbers are a row of `edges` that is padded with NaN."""
    return other_cuts.get(column) or Cuts(
        True, tuple(edge for edge in edges[column].tolist() if edge == edge)
    )


def code_features(
    features: Features,
    rule: Rule,
    label: Partition | None,
    weights: np.ndarray | None,
    categorical: Collection[int],
    workers: Workers,
) -> Coded:
    if rule.is_textbook and (ready := _ready_bytes(features)) is not None:
        return Coded(Codes.of_bytes(ready, workers), np.empty((0, 0)), {})
    frozen = frozen_cuts(features, rule.bins) if isinstance(rule, Frozen) else None
    plain = np.full(features.width, frozen is not None or (isinstance(rule, Quantile) and weights is None))
    plain[list(categorical)] = False
    if features.matrix is None:
        plain &= [not isinstance(column, Factor) for column in features.columns]
    if frozen:
        plain &= [_fits_bytes_and_floats(cuts) for cuts in frozen]
    most_edges = (
        max((len(frozen[j].values) for j in np.flatnonzero(plain)), default=0) if frozen else rule.count - 1
    )
    result = NumberBins(
        np.empty((features.width, features.rows), np.uint8),
        np.empty(features.width, np.int64),
        np.full((features.width, max(0, most_edges)), np.nan),
    )
    if frozen:
        for column in np.flatnonzero(plain):
            result.edges[column, : len(frozen[column].values)] = frozen[column].values
    if plain.any():
        code_numbers(features, np.flatnonzero(plain), result, frozen is None, workers)

    other_cuts, wide = {}, {}

    def code_other(column: int) -> None:
        factor = as_factor(features.column(column))
        factor = factor._replace(ordered=False) if column in categorical else factor
        partition = factor.partition
        if not rule.is_textbook:
            cuts = frozen[column] if frozen else rule.fit(factor, label, weights)
            if cuts.ordered and not factor.ordered and len(factor.values):
                raise InputError(
                    f"The frozen bins of {features.name(column)!r} are for numbers, but it holds names."
                )
            other_cuts[column], partition = cuts, cuts.apply(factor)
        result.levels[column] = partition.levels
        if partition.levels > BYTE_LEVELS:
            wide[column] = partition.codes
        else:
            result.codes[column] = partition.codes

    others = np.flatnonzero(~plain).tolist()
    workers.map(
        code_other, others, workers.worth(10 * features.rows * len(others) * (features.rows > 10_000))
    )
    wide_matrix = np.stack([wide[column] for column in sorted(wide)]) if wide else np.empty((0, 0), np.uint16)
    codes = Codes(result.codes.T, result.levels, wide_matrix)
    return Coded(codes, result.edges, other_cuts)


def _ready_bytes(features: Features) -> np.ndarray | None:
    """X itself as codes, where it is whole numbers in a range of 256."""
    matrix = features.matrix
    if matrix is None or matrix.dtype.kind == "f":
        return None
    if matrix.dtype.kind == "b" or matrix.dtype == np.uint8:
        return matrix.view(np.uint8)
    low = int(matrix.min())
    if int(matrix.max()) - low >= BYTE_LEVELS:
        return None
    codes = matrix.astype(np.uint8)
    codes -= np.uint8(low % 256)
    return codes


def frozen_cuts(features: Features, bins: Bins) -> tuple[Cuts, ...]:
    if bins.names is None or features.given_names is None or bins.names == tuple(features.names):
        if len(bins.cuts) != features.width:
            raise InputError(
                f"The frozen bins are for {len(bins.cuts):,} columns, but X has {features.width:,}."
            )
        return bins.cuts
    by_name = dict(zip(bins.names, bins.cuts, strict=True))
    if absent := [name for name in features.names if name not in by_name]:
        raise InputError(f"The frozen bins have no column {absent[0]!r}.")
    return tuple(by_name[name] for name in features.names)


def _fits_bytes_and_floats(cuts: Cuts) -> bool:
    return (
        cuts.ordered
        and len(cuts.values) < rules.MOST_BINS
        and all(float(edge) == edge for edge in cuts.values)
    )
