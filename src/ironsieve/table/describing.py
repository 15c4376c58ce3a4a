"""Keep the columns that describe the rows, such as their family or their time, away from the detectors."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from ironsieve.table.data import Data
from ironsieve.table.options import Preparation


def without_describing(preparation: Preparation, data: Data, names: Iterable[Hashable]) -> Preparation:
    """Drop the named columns, but for those that the user asked for. None names no column."""
    present, vouched = data.features.names, {*preparation.keep, *preparation.include}
    columns = (present.index(name) for name in names if name is not None and name in present)
    return replace(preparation, drop=(*preparation.drop, *(each for each in columns if each not in vouched)))
