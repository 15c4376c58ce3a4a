"""How a greedy criterion is stated: the term it takes from a pair of columns, and how terms combine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ironsieve.errors import unknown
from ironsieve.lazy import lazy

_COMBINATIONS = ("sum", "mean", "min", "joint")


class Pair(NamedTuple):
    """Entropies in bits of the candidates f (an array), one selected column s, and the class y."""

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
    """Division in which 0/0 is 0, also when rounding has left a trace in either."""
    return numerator / np.where(denominator > 1e-12, denominator, np.inf)


@dataclass(frozen=True)
class Criterion:
    """The first pick is the most relevant column. Each later one has the best combined terms."""

    term: Callable[[Pair], Any] | None
    combine: Literal["sum", "mean", "min", "joint"] = "sum"
    """Over the selected columns. "joint" takes one term, in which s is all of them at once."""
    with_relevance: bool = False
    """Add I(f; y) to the sum or mean, or let it take part in the minimum."""
    penalty: bool = False
    """A promise that no term is above zero, which lets hopeless candidates go uncounted."""
    name: str = "custom"
    """What results call it, if it is passed in the place of a method's name."""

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
