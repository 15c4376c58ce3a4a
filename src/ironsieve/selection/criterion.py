"""How a greedy criterion is stated: the term it takes from a pair of columns, and how terms combine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ironsieve.errors import unknown
from ironsieve.lazy import lazy

_COMBINATIONS = ("sum", "mean", "min", "joint")


class Pair(NamedTuple):
    """Entropies in bits of the candidates f (an array), one selected column s, and the class y.

    A criterion's term gets one for each selected column. The properties form the usual informations from it. By
    default the joint entropies are raised so that these are corrected for chance. All but `redundancy` can
    then fall below zero.

    Attributes:
        h_f, h_s, h_y: H(f), H(s) and H(y).
        h_fs, h_fy, h_sy, h_fsy: The joint entropies of the variables in the name.

    >>> xor = Pair(h_f=1, h_s=1, h_y=1, h_fs=2, h_fy=2, h_sy=2, h_fsy=2)
    >>> xor.relevance, xor.conditional_relevance
    (0, 1)
    """

    h_f: Any
    h_s: Any
    h_y: Any
    h_fs: Any
    h_fy: Any
    h_sy: Any
    h_fsy: Any

    @property
    def relevance(self) -> Any:
        """I(f; y)"""
        return self.h_f - self.h_fy + self.h_y

    @property
    def redundancy(self) -> Any:
        """I(f; s)"""
        return self.h_f - self.h_fs + self.h_s

    @property
    def conditional_redundancy(self) -> Any:
        """I(f; s | y)"""
        return self.h_fy - self.h_fsy + (self.h_sy - self.h_y)

    @property
    def joint_relevance(self) -> Any:
        """I(f, s; y)"""
        return self.h_fs - self.h_fsy + self.h_y

    @property
    def conditional_relevance(self) -> Any:
        """I(f; y | s)"""
        return self.h_fs - self.h_fsy + (self.h_sy - self.h_s)

    @property
    def selected_relevance(self) -> Any:
        """I(s; y)"""
        return self.h_s + self.h_y - self.h_sy

    @property
    def interaction(self) -> Any:
        """I(f; s | y) - I(f; s)"""
        return self.conditional_redundancy - self.redundancy


class _Probe(Pair):
    """Gives away a term that reads the three-way table, even if it would hide a NaN."""

    @property
    def h_fsy(self) -> Any:
        raise LookupError


def ratio(numerator: Any, denominator: Any) -> Any:
    """Divide so that 0/0 is 0, also when rounding has left a trace in either.

    >>> ratio(np.array([1.0, 0.0]), np.array([2.0, 0.0])).tolist()
    [0.5, 0.0]
    """
    return numerator / np.where(denominator > 1e-12, denominator, np.inf)


@dataclass(frozen=True)
class Criterion:
    """A greedy selection method. The first pick is the most relevant column, and each later one has the best terms.

    Attributes:
        term: A function of a `Pair`, which scores every candidate against one selected column.
        combine: How the terms of the selected columns combine: "sum", "mean" or "min". "joint" takes one term,
            in which s is all of them at once.
        with_relevance: Add I(f; y) to the sum or mean, or let it take part in the minimum.
        penalty: A promise that no term is above zero, which lets hopeless candidates go uncounted. Where the
            correction for chance lifts a term above zero, it counts as zero.
        name: What results call it, if it is passed in the place of a method's name.

    >>> import ironsieve as iv
    >>> mine = iv.Criterion(lambda pair: pair.joint_relevance, combine="min", name="mine")
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> iv.select(X, [0, 1, 0, 1], method=mine, k=2).indices
    [1, 0]
    """

    term: Callable[[Pair], Any] | None
    combine: Literal["sum", "mean", "min", "joint"] = "sum"
    with_relevance: bool = False
    penalty: bool = False
    name: str = "custom"

    def __post_init__(self) -> None:
        if self.combine not in _COMBINATIONS:
            raise unknown("way to combine terms", self.combine, _COMBINATIONS)

    @lazy
    def needs_class(self) -> bool:
        """Whether a term reads the three-way table."""
        one = np.ones(1)
        try:
            with np.errstate(all="ignore"):
                return self.term is not None and bool(
                    np.isnan(self.term(_Probe(one, 1, 1, one, one, 1, one * np.nan))).any()
                )
        except LookupError:
            return True

    @property
    def partial_scores_are_ceilings(self) -> bool:
        return self.combine == "min" or (self.penalty and self.combine != "joint")

    @lazy
    def only_lowers_relevance(self) -> bool:
        """Whether terms take from the relevance, and would not even reward one half of an exclusive or."""
        if self.term is None or not self.with_relevance:
            return False
        one = np.ones(1)
        with np.errstate(all="ignore"):
            return self.combine == "min" or not np.any(
                self.term(Pair(one, 1, 1, 2 * one, 2 * one, 2, 2 * one)) > 0
            )

    def corrected(self, debias: bool) -> "Criterion":
        """Return the criterion as it runs on entropies that are, or are not, corrected for chance."""
        term = self.term
        if term is None or not (debias and self.penalty):
            return self
        return replace(self, term=lambda pair: np.minimum(term(pair), 0))

    def start(self, relevance: np.ndarray) -> np.ndarray:
        """The combination of no terms."""
        if self.combine != "min":
            return np.zeros_like(relevance)
        return relevance.copy() if self.with_relevance else np.full_like(relevance, np.inf)

    def absorb(self, combined: np.ndarray, term: np.ndarray) -> np.ndarray:
        return (
            term
            if self.combine == "joint"
            else np.minimum(combined, term)
            if self.combine == "min"
            else combined + term
        )

    def score(self, relevance: np.ndarray, combined: np.ndarray, selected: int) -> np.ndarray:
        if selected == 0 or self.term is None:
            return relevance
        combined = combined / selected if self.combine == "mean" else combined
        return relevance + combined if self.with_relevance and self.combine != "min" else combined
