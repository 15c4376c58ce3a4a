"""Find the best threshold in a run of sorted entries. A row's *member* holds its weight and its class."""

from typing import Any

import numpy as np

from ironsieve.counting.compiled import helper
from ironsieve.info.sums import n_log_n
from ironsieve.selection.methods.trees.sorted_columns import have_one_value, row_of

CLASS_BITS = 24
TIE = 1e-9
_BLOCK = np.uintp(16)


@helper
def class_and_weight(member: int) -> tuple[Any, int]:
    return np.uint32(member & (2**CLASS_BITS - 1)), member >> CLASS_BITS


@helper
def _term(weight: int, look_up: np.ndarray, is_listed: bool) -> float:
    return look_up[np.uintp(weight)] if is_listed else n_log_n(float(weight))


@helper
def sum_up(totals: np.ndarray, present: np.ndarray, look_up: np.ndarray) -> tuple[int, float]:
    """Find a node's weight, and the sum over its classes of n log n or, for Gini's impurity, of n²."""
    whole, terms = 0, 0.0
    for own in present:
        weight = totals[own]
        whole += weight
        terms += _term(weight, look_up, weight < len(look_up)) if len(look_up) else float(weight) * weight
    return whole, terms


@helper
def better_cut(
    run: np.ndarray,
    members: np.ndarray,
    totals: np.ndarray,
    whole: int,
    terms: float,
    best: float,
    moved: np.ndarray,
    look_up: np.ndarray,
) -> tuple[float, int]:
    """Find the best split of a run that beats `best`: its purity, and how many entries lie above it, or 0.

    `moved` must be zero, and is left with the run's weight in each class.
    """
    above, terms_above, terms_below, cut, bar = 0, 0.0, terms, 0, best + TIE * whole
    for position in range(len(run)):
        own, weight = class_and_weight(members[row_of(run[position])])
        before, left = moved[own], totals[own] - moved[own]
        moved[own] = before + weight
        above += weight
        if len(look_up):
            # The same in every round, so the compiler makes a loop without calls.
            is_listed = whole < len(look_up)
            terms_above += _term(before + weight, look_up, is_listed) - _term(before, look_up, is_listed)
            terms_below += _term(left - weight, look_up, is_listed) - _term(left, look_up, is_listed)
            sides = _term(above, look_up, is_listed) + _term(whole - above, look_up, is_listed)
            purity = terms_above + terms_below - sides
        else:
            terms_above += float(weight) * (2 * before + weight)
            terms_below -= float(weight) * (2 * left - weight)
            purity = (terms_above * (whole - above) + terms_below * above) / (float(above) * (whole - above))
        if purity > bar and above < whole and _is_border(run, position):
            best, bar, cut = purity, purity + TIE * whole, position + 1
    return best, cut


@helper
def better_cut_of_two(
    run: np.ndarray, members: np.ndarray, first: int, total: int, whole: int, terms: float, best: float
) -> tuple[float, int]:
    """Do the same for Gini's impurity and two classes, of which the `first` weighs `total`.

    The gain then depends only on the first class's excess above the cut, and needs no division to be compared.
    A block of entries in which no cut can beat the best is only added up.
    """
    share, unsplit, tie = total / whole, terms / whole, TIE * whole
    above, of_first, cut = 0, 0, 0
    bar = max((best + tie - unsplit) / (2 * whole), -1.0)
    count = np.uintp(len(run))
    for start in range(np.uintp(0), count, _BLOCK):
        if start and start + _BLOCK < count:
            more = more_of_first = 0
            for offset in range(_BLOCK):
                own, weight = class_and_weight(members[row_of(run[start + offset])])
                more += weight
                more_of_first += weight * (own == first)
            # The excess is furthest from 0 if one class comes before the other, and `sides` is least at an end.
            lowest = of_first - share * (above + more - more_of_first)
            furthest = max(-lowest, of_first + more_of_first - share * (above + more_of_first))
            sides = min(float(above) * (whole - above), float(above + more) * (whole - above - more))
            if furthest * furthest < bar * sides:
                above, of_first = above + more, of_first + more_of_first
                continue
        for position in range(start, min(start + _BLOCK, count)):
            own, weight = class_and_weight(members[row_of(run[position])])
            above += weight
            of_first += weight * (own == first)
            excess, sides = of_first - share * above, float(above) * (whole - above)
            if excess * excess > bar * sides and above < whole and _is_border(run, int(np.intp(position))):
                gain = excess * excess / sides
                best, bar, cut = unsplit + 2 * whole * gain, gain + TIE / 2, int(np.intp(position)) + 1
    return best, cut


@helper
def _is_border(run: np.ndarray, position: int) -> bool:
    """Whether a threshold can part this entry from the next."""
    return position + 1 == len(run) or not have_one_value(run[position], run[position + 1])
