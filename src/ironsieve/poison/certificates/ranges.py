"""How low and how high each conditional entropy, times the rows, can be under one budget."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ironsieve.info.significance import Evidence
from ironsieve.lazy import lazy
from ironsieve.poison.certificates.atoms import Dose
from ironsieve.poison.certificates.bounds import Lines
from ironsieve.poison.certificates.chance import Correction
from ironsieve.poison.certificates.envelope import Envelope
from ironsieve.poison.certificates.one_row import Slope

Parts = TypeVar("Parts", Lines, Correction, Slope)
_FEW_LEVELS = 16


class Interval(NamedTuple):
    low: np.ndarray
    high: np.ndarray

    def plus(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)


def _stacked(rows: Iterable[Parts]) -> Parts:
    rows = list(rows)
    return type(rows[0])(*np.array(rows).swapaxes(0, 1))


class Intervals:
    """Intervals over all candidates f, read off the lines of an envelope for the same budget or a larger one.

    Where a method takes `selected` columns, its intervals have a row for each. If the envelope sets labels apart,
    each G(y | ..., s) is less an amount that depends on the poison and on s, but not on f.
    """

    def __init__(self, envelope: Envelope, budget: Dose) -> None:
        self.envelope = envelope
        self.budget = budget

    def _interval(self, lines: Lines) -> Interval:
        added, removed, *_ = self.budget
        return Interval(lines.low(removed), lines.high(added))

    def _correction(self, chance: Correction) -> Interval:
        return Interval(chance.low, chance.ceiling + self.budget.added * chance.rise)

    def _either(self, by_known: Any, by_new: Any) -> np.ndarray:
        """The most that the added rows come to, at one rate if their label is a present one and another if not."""
        return self.budget.added * np.maximum(by_known, by_new)

    def _of_label(self, lines: Lines) -> Interval:
        """Charge the toll for each row with a new label, and take off what f can gain from those rows."""
        toll = self.envelope.toll
        gain = lines.gain + self._either(lines.gain_by_known, lines.gain_by_new - toll)
        return Interval(self._interval(lines).low - gain, lines.ceiling + self._either(lines.rise, toll))

    def label_given_pair(self, selected: list[int]) -> Interval:
        """Bound G(y | f, s), with the correction for what f tells by chance beside s."""
        lines = _stacked(map(self.envelope.label_given, selected))
        chance = _stacked(self.envelope.label_by_chance(s, True) for s in selected)
        return self._of_label(lines).plus(self._correction(chance))

    def _of_selected(
        self, selected: list[int], centred: bool, with_gain: bool
    ) -> tuple[Lines, Lines, Interval]:
        given, alone = zip(
            *(self.envelope.selected_given(s, centred, with_gain) for s in selected), strict=True
        )
        chance = _stacked(map(self.envelope.selected_by_chance, selected))
        return _stacked(given), _stacked(alone), self._correction(chance)

    def selected_given(self, selected: list[int], centred: bool) -> Interval:
        """Bound G(s | f), with the correction for chance, which does not raise it above G(s).

        If `centred`, it is less an amount that depends on the bins of s but is the same for every f.
        """
        given, alone, chance = self._of_selected(selected, centred, False)
        return Interval(*map(np.minimum, self._interval(given).plus(chance), self._interval(alone)))

    def relevance_less_redundancy(self, selected: list[int]) -> Interval:
        """Bound I(f; y) - I(f; s), both corrected for chance, less an amount that is the same for every f.

        Labels must be set apart, or poison must only add counts. The same rows move both, and one with a new label
        cannot raise the first without raising the second, so this is tighter than the two intervals added up.
        """
        envelope = self.envelope
        if envelope.only_adds_counts:
            slopes = zip(*map(envelope.relevance_less_redundancy, selected), strict=True)
            low, high, relevance = (_stacked(each).at(self.budget.added) for each in slopes)
            chance = self._correction(_stacked(map(envelope.selected_by_chance, selected)))
            return Interval(
                np.minimum(low + chance.low, relevance) - self.label_by_chance.high,
                high + chance.high - self.label_by_chance.low,
            )
        given, alone, chance = self._of_selected(selected, True, True)
        levels = envelope.most_levels.clip(max=envelope.budget.new_values)
        label = envelope.known_label_given(math.log2(min(np.median(levels), _FEW_LEVELS)) + 1)
        label_chance = envelope.label_by_chance(None, False)

        told_apart = np.log2(np.minimum(levels, levels[selected, None]))
        lost = self._either(label.rise + label_chance.rise, told_apart + label_chance.steepest)
        least = np.minimum(self._interval(given).low + chance.low, self._interval(alone).low)

        def most(lines: Lines, gain: Lines) -> np.ndarray:
            return lines.ceiling + gain.gain + self._either(lines.rise + gain.gain_by_known, gain.gain_by_new)

        return Interval(
            least - label.ceiling - label_chance.ceiling - lost,
            np.minimum(most(given, given) + chance.high, most(alone, label))
            - self._interval(label).low
            - label_chance.low,
        )

    @lazy
    def label_by_chance(self) -> Interval:
        """The correction of G(y | f) for chance."""
        return self._correction(self.envelope.label_by_chance(None, True))

    @lazy
    def plausible(self) -> Interval:
        """Whether each column is sure to pass `Evidence.is_plausible`, and whether it can."""
        envelope, rows = self.envelope, self.envelope.rows
        lines = envelope.known_label_given(0.0)
        label, given = self._interval(envelope.known_label), self._interval(lines)
        gain = lines.gain + self._either(lines.gain_by_known, lines.gain_by_new)
        least, most = label.low - given.high, label.high - given.low + gain
        nats, rounding = math.log(2), 1e-9 * (1 + rows)
        worst = Evidence(least * nats - rounding, self.label_by_chance.high * nats, rows + self.budget.added)
        best = Evidence(most * nats + rounding, self.label_by_chance.low * nats, rows - self.budget.removed)
        return Interval(worst.is_plausible(), best.is_plausible())

    @lazy
    def label_given(self) -> Interval:
        """G(y | f), without the correction for chance."""
        return self._of_label(self.envelope.label_given(None))

    @lazy
    def own(self) -> Interval:
        """G(f)"""
        return self._interval(self.envelope.own)

    @lazy
    def label(self) -> Interval:
        """G(y)"""
        return self._of_label(self.envelope.label)
