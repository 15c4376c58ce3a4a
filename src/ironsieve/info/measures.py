"""The plug-in formulas of entropy and information, for variables that a user gives."""

from collections.abc import Collection
from functools import reduce

from ironsieve.counting.factors import as_array, factorise
from ironsieve.counting.partition import Partition
from ironsieve.counting.weights import checked_weights
from ironsieve.errors import InputError
from ironsieve.info.sums import entropy_of, shared_bits

Variable = Collection[object]
"""A value for each row, or a table whose columns count together."""


def entropy(a: Variable, *, sample_weight: Collection[float] | None = None) -> float:
    """Measure how uncertain a variable is: H(A)."""
    return joint_entropy(a, sample_weight=sample_weight)


def joint_entropy(*variables: Variable, sample_weight: Collection[float] | None = None) -> float:
    """Measure how uncertain some variables are together: H(A, B, ...)."""
    return _Variables(variables, sample_weight).entropy(*range(len(variables)))


def conditional_entropy(
    a: Variable, given: Variable, *, sample_weight: Collection[float] | None = None
) -> float:
    """Measure how uncertain a variable stays once another is known: H(A | given) = H(A, given) - H(given)."""
    h = _Variables((a, given), sample_weight).entropy
    return min(max(0.0, h(0, 1) - h(1)), h(0))


def mutual_information(a: Variable, b: Variable, *, sample_weight: Collection[float] | None = None) -> float:
    """Measure what two variables tell about each other: I(A; B) = H(A) + H(B) - H(A, B)."""
    return _Variables((a, b), sample_weight).information()


def conditional_mutual_information(
    a: Variable, b: Variable, given: Variable, *, sample_weight: Collection[float] | None = None
) -> float:
    """Measure what two variables tell about each other once a third is known: I(A; B | given)."""
    return _Variables((a, b, given), sample_weight).information(2)


def interaction_information(
    a: Variable, b: Variable, c: Variable, *, sample_weight: Collection[float] | None = None
) -> float:
    """Measure how much a third variable raises the information between two: I(A; B | C) - I(A; B).

    It is positive for synergy, as in an exclusive or, and negative for redundancy.
    """
    variables = _Variables((a, b, c), sample_weight)
    return variables.information(2) - variables.information()


class _Variables:
    def __init__(self, variables: tuple[Variable, ...], sample_weight: Collection[float] | None) -> None:
        arrays = [as_array(variable) for variable in variables]
        if not arrays or any(array.ndim not in (1, 2) or array.size == 0 for array in arrays):
            raise InputError("Each variable must be a sequence or a table with at least one row.")
        if len({len(array) for array in arrays}) > 1:
            raise InputError(f"The variables have unequal lengths: {[len(array) for array in arrays]}.")
        self._weights = checked_weights(sample_weight, len(arrays[0]))
        self._columns = [
            [factorise(column).partition for column in array.reshape(len(array), -1).T] for array in arrays
        ]

    def entropy(self, *which: int) -> float:
        columns = [column for variable in which for column in self._columns[variable]]
        return entropy_of(reduce(Partition.join, columns).sizes(self._weights)) if columns else 0.0

    def information(self, *given: int) -> float:
        """Between the first two variables."""
        known = self.entropy(*given)
        return float(
            shared_bits(*(max(0.0, self.entropy(*each, *given) - known) for each in ([0], [1], [0, 1])))
        )
