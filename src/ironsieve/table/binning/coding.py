"""Turn every column of X into codes."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS, Codes
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.table.binning.bins import UNCUT, Bins, ColumnCuts, Cuts, fits_bytes_and_floats, padded_edges
from ironsieve.table.binning.numbers import NumberBins, code_numbers
from ironsieve.table.binning.rules import Rule
from ironsieve.table.features import Features


class Coded(NamedTuple):
    codes: Codes
    cuts: ColumnCuts


def code_features(
    features: Features,
    rule: Rule,
    label: Partition | None,
    weights: np.ndarray | None,
    categorical: Collection[int],
    workers: Workers,
) -> Coded:
    """Fit each column's bins, unless they are frozen, and give each row its level. Plain numbers go many at a time."""
    width = features.width
    if rule.is_textbook and (ready := _ready_bytes(features)) is not None:
        return Coded(Codes.of_bytes(ready, workers), ColumnCuts.of(()))
    frozen = frozen_cuts(features, rule.bins) if rule.bins else ()
    plain = np.full(width, bool(frozen) or (rule.name == "quantile" and weights is None))
    if categorical:
        plain[list(categorical)] = False
    if features.matrix is None:
        plain &= [not isinstance(column, Factor) for column in features.columns]
    if frozen:
        plain &= list(map(fits_bytes_and_floats, frozen))
        edges = padded_edges([own if fits else UNCUT for own, fits in zip(frozen, plain, strict=True)])
    else:
        edges = np.full((width, max(0, rule.count - 1)), np.nan)
    result = NumberBins(np.empty((width, features.rows), np.uint8), np.empty(width, np.int64), edges)
    if len(numbers := plain.nonzero()[0]):
        code_numbers(features, numbers, result, not frozen, workers)

    other_cuts, wide = {}, {}

    def code_other(column: int) -> None:
        factor = as_factor(features.column(column))
        factor = factor._replace(ordered=False) if column in categorical else factor
        partition = factor.partition
        if not rule.is_textbook:
            cuts = frozen[column] if frozen else rule.fit(factor, label, weights)
            if cuts.ordered and cuts.values and not factor.ordered and len(factor.values):
                raise InputError(
                    f"The frozen bins of {features.name(column)!r} are for numbers, but it holds names."
                )
            other_cuts[column], partition = cuts, cuts.apply(factor)
        result.levels[column] = partition.levels
        if partition.levels > BYTE_LEVELS:
            wide[column] = partition.codes
        else:
            result.codes[column] = partition.codes

    others = (~plain).nonzero()[0].tolist()
    workers.map(
        code_other, others, workers.worth(10 * features.rows * len(others) * (features.rows > 10_000))
    )
    wide_matrix = np.stack([wide[column] for column in sorted(wide)]) if wide else np.empty((0, 0), np.uint16)
    return Coded(
        Codes(result.codes.T, result.levels, wide_matrix), ColumnCuts(edges, other_cuts, range(width))
    )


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
    """Find each column's cuts among frozen bins, by name if both have names."""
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
