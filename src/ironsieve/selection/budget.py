"""What columns cost, and how much may be spent on them."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import as_factor
from ironsieve.errors import InputError, check_number
from ironsieve.table.data import Data
from ironsieve.table.read import read

_USUAL_COST = 1.0


class Budget(NamedTuple):
    """The costs of the columns that do not cost 1, by position, and the most that all picks may cost."""

    costs: Mapping[int, float]
    most: float

    @staticmethod
    def of(data: Data, costs: Any, max_cost: float | None) -> "Budget | None":
        """Read the options `costs` and `max_cost`."""
        if costs is None and max_cost is None:
            return None
        if max_cost is not None:
            check_number("max_cost", max_cost, 0)
        known: dict[int, float] = {}
        for column, cost in _listed(costs):
            check_number(f"The cost of {column!r}", cost, 0)
            for position in data.find([column]):
                if known.setdefault(position, float(cost)) != cost:
                    raise InputError(f"Column {column!r} is given two costs.")
        return Budget(known, math.inf if max_cost is None else float(max_cost))

    def cost(self, bundle: Iterable[int]) -> float:
        """Columns that go together are paid for once, at the price of the dearest."""
        return max(self.costs.get(column, _USUAL_COST) for column in bundle)

    def allows(self, total: float | np.ndarray) -> Any:
        """Tell whether this total, or each of these, is within the budget."""
        return total <= self.most * (1 + 1e-9)  # 0.1 + 0.2 is a little above 0.3.


def _listed(costs: Any) -> Iterable[tuple[Hashable, float]]:
    if isinstance(costs, str | os.PathLike):
        return _from_file(costs)
    if costs is not None and not hasattr(costs, "items"):
        raise InputError(f"costs must map columns to numbers, or be the path of a file; got {costs!r}.")
    return () if costs is None else costs.items()


def _from_file(path: str | os.PathLike) -> list[tuple[Hashable, float]]:
    """Read names and costs. The first row is a header unless its cost is a number."""
    table = read(path, header=False, label=1, keep=[0], categorical=[0], stream=False)
    if len(table.names) != 1:
        raise InputError(f"{path}: A file of costs needs two columns: a column's name, and its cost.")
    names = as_factor(table.features.column(0))
    by_code = [*names.values.tolist(), None]
    columns = [by_code[code] for code in names.partition.codes]
    pairs = list(zip(columns, map(_as_number, table.y.tolist()), strict=True))
    return pairs[isinstance(pairs[0][1], str) :]


def _as_number(cost: Any) -> Any:
    try:
        return float(cost)
    except (TypeError, ValueError):
        return cost
