"""Run a criterion's own term on symbols, to get an interval for it.

Entropies stand for themselves times the rows. Linear terms are rewritten over conditional entropies, which
have tight bounds, and keep apart what all candidates share. Anything else is interval arithmetic.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ironsieve.poison.certificates.ranges import Interval, Intervals
from ironsieve.selection.criterion import Criterion, Pair


class Term(NamedTuple):
    """The interval of own(s, f) + selected(s) + label * G(y), with a row for each selected column s."""

    own: Interval
    selected: Interval
    label: float


class _Symbol:
    """Supports what has a sound rule here. Any other operation raises TypeError, and so there is no proof."""

    def __array_ufunc__(self, function: Any, call: str, *operands: Any, **options: Any) -> Any:
        if function in (np.minimum, np.maximum) and call == "__call__" and not options:
            return _Bend(function, *(_as_symbol(operand) for operand in operands))
        return NotImplemented

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError

    def __bool__(self) -> bool:
        raise TypeError

    def interval(self, ranges: Intervals, s: list[int]) -> Interval:
        raise NotImplementedError

    @property
    def is_balanced(self) -> bool:
        """Whether it keeps its value when H(y) and H(f, y), or H(s, y) and H(f, s, y), change by the same amount."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class _Linear(_Symbol):
    weights: np.ndarray

    def __add__(self, other: Any) -> Any:
        return _Linear(self.weights + other.weights) if isinstance(other, _Linear) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __neg__(self) -> "_Linear":
        return _Linear(-self.weights)

    def __mul__(self, factor: Any) -> Any:
        return _Linear(self.weights * float(factor)) if isinstance(factor, Real) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        return _Ratio(self, other) if isinstance(other, _Linear) else self * (1 / other)

    @property
    def is_balanced(self) -> bool:
        w = Pair(*self.weights.tolist())
        return w.h_y + w.h_fy == 0 == w.h_sy + w.h_fsy

    @property
    def only_takes_redundancy(self) -> bool:
        weight = Pair(*self.weights.tolist()).h_fs
        return weight >= 0 and np.array_equal(self.weights, -weight * _SYMBOLS.redundancy.weights)

    def term(self, ranges: Intervals, s: list[int], shared_cancels: bool) -> Term:
        w = Pair(*self.weights.tolist())
        own = _combined(
            (w.h_fsy, lambda: ranges.label_given_pair(s)),
            (w.h_fy, lambda: ranges.label_given.plus(ranges.label_by_chance)),
            (w.h_fs + w.h_fsy, lambda: ranges.selected_given(s, shared_cancels)),
            (w.h_f + w.h_fy + w.h_fs + w.h_fsy, lambda: ranges.own),
        )
        shared = (
            (w.h_sy, lambda: ranges.label_given),
            (w.h_sy + w.h_fsy, lambda: ranges.label_by_chance),
            (w.h_s + w.h_sy, lambda: ranges.own),
        )
        ends = _combined(*(() if shared_cancels else shared))
        return Term(
            own, Interval(*(np.broadcast_to(end, ranges.envelope.width)[s, None] for end in ends)), w.h_y
        )

    def interval(self, ranges: Intervals, s: list[int]) -> Interval:
        term = self.term(ranges, s, False)
        return _combined(
            (1, lambda: term.own),
            (1, lambda: term.selected),
            (term.label, lambda: ranges.label),
        )


@dataclass(frozen=True, eq=False)
class _Bend(_Symbol):
    function: Any
    a: _Symbol
    b: _Symbol

    def interval(self, ranges: Intervals, s: list[int]) -> Interval:
        return Interval(*map(self.function, self.a.interval(ranges, s), self.b.interval(ranges, s)))

    @property
    def is_balanced(self) -> bool:
        return self.a.is_balanced and self.b.is_balanced


@dataclass(frozen=True, eq=False)
class _Ratio(_Symbol):
    top: _Linear
    bottom: _Linear

    @property
    def is_balanced(self) -> bool:
        return self.top.is_balanced and self.bottom.is_balanced

    def interval(self, ranges: Intervals, s: list[int]) -> Interval:
        top, bottom = self.top.interval(ranges, s), self.bottom.interval(ranges, s)
        known = (bottom.low > 1e-9) & np.isfinite(top.low) & np.isfinite(top.high)
        corners = [np.where(known, a, 0) / np.where(known, b, 1) for a in top for b in bottom]
        return Interval(
            np.where(known, np.min(corners, axis=0), -np.inf),
            np.where(known, np.max(corners, axis=0), np.inf),
        )


_SYMBOLS = Pair(*map(_Linear, np.eye(len(Pair._fields))))
_NOTHING = Interval(np.zeros(()), np.zeros(()))


def _as_symbol(operand: Any) -> _Symbol:
    """Zero is the only constant that means the same in bits and in bits times rows."""
    if isinstance(operand, Real) and operand == 0:
        return _Linear(np.zeros(len(Pair._fields)))
    if isinstance(operand, _Linear | _Bend):
        return operand
    raise TypeError


def _combined(*parts: tuple[float, Any]) -> Interval:
    """Add up intervals with these weights, and compute only those that count."""
    low, high = _NOTHING
    for weight, compute in parts:
        if weight:
            ends = compute()[:: 1 if weight > 0 else -1]
            low, high = low + weight * ends[0], high + weight * ends[1]
    return Interval(low, high)


@dataclass(frozen=True)
class Provable:
    """A criterion whose term has a sound interval."""

    criterion: Criterion
    symbol: _Symbol | None

    @staticmethod
    def of(method: object, debias: bool) -> "Provable | None":
        if not isinstance(method, Criterion) or method.combine == "joint":
            return None
        try:
            symbol = method.term and method.term(_SYMBOLS)
            # A multiple of the redundancy needs no clip, and a linear term has the tighter interval.
            if symbol is not None and not (isinstance(symbol, _Linear) and symbol.only_takes_redundancy):
                symbol = method.corrected(debias).term(_SYMBOLS)  # type: ignore[misc]
        except (TypeError, AttributeError):
            return None
        mixes_units = isinstance(symbol, _Ratio) and method.with_relevance
        return Provable(method, symbol) if isinstance(symbol, _Symbol | None) and not mixes_units else None

    @property
    def scales_with_rows(self) -> bool:
        return not isinstance(self.symbol, _Ratio)

    @property
    def sets_labels_apart(self) -> bool:
        """Whether the amounts that `Intervals` may take off for new labels cancel between candidates."""
        is_sum = isinstance(self.symbol, _Linear) and self.criterion.combine != "min"
        return self.symbol is None or is_sum or self.symbol.is_balanced

    def relevance(self, ranges: Intervals) -> Term:
        low, high = ranges.label_given.plus(ranges.label_by_chance)
        return Term(Interval(-high, -low), _NOTHING, 1)

    def terms_hold_relevance(self, ranges: Intervals) -> bool:
        """Whether each term is bounded together with the relevance, as it can be for mRMR."""
        return (
            (ranges.envelope.sets_labels_apart or ranges.envelope.only_adds_counts)
            and (self.criterion.combine, self.criterion.with_relevance) == ("mean", True)
            and isinstance(self.symbol, _Linear)
            and np.array_equal(self.symbol.weights, -_SYMBOLS.redundancy.weights)
        )

    def term(self, ranges: Intervals, s: list[int]) -> Term:
        if self.terms_hold_relevance(ranges):
            return Term(ranges.relevance_less_redundancy(s), _NOTHING, 0)
        if isinstance(self.symbol, _Linear):
            return self.symbol.term(ranges, s, self.criterion.combine != "min")
        assert self.symbol is not None
        return Term(self.symbol.interval(ranges, s), _NOTHING, 0)
