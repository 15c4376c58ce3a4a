"""Bounds on N (I(f; y) - I(f; s)) that charge both parts to the same added rows. docs/proof.md has the argument.

They need frozen bins, closed classes, and an attacker who only adds. With phi(n) = n log n, the term is the sum of
phi over the cells of (f, y), less that over the cells of (f, s), plus what every candidate f shares.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.info.sums import n_log_n_of

NEW_LEVELS = 2
"""Frozen bins have room for missing values, and for one pool of unknown categories."""
_LOG_E = math.log2(math.e)


class Slope(NamedTuple):
    """A bound for each candidate, as a line in the added weight."""

    start: np.ndarray
    rate: np.ndarray

    def at(self, added: float) -> np.ndarray:
        return self.start + added * self.rate


def relevance_less_redundancy(
    table: np.ndarray, firsts: np.ndarray, added: float
) -> tuple[Slope, Slope, Slope]:
    """Bound the term from below and from above, and the relevance alone from below, all less one shared amount.

    The table is by (level of s, class, level of every f in turn), and the levels of each f begin at `firsts`.
    """
    table = np.insert(
        np.pad(table, [(0, NEW_LEVELS), (0, 0), (0, 0)]), firsts[1:].repeat(NEW_LEVELS), 0, axis=2
    )
    firsts = firsts + NEW_LEVELS * np.arange(len(firsts))
    with_s, with_label = table.sum(axis=1), table.sum(axis=0)
    alone = with_label.sum(axis=0, keepdims=True)
    s_sizes, class_sizes, rows = (
        each[:, : firsts[1]].sum(axis=1, keepdims=True) for each in (with_s, with_label, alone)
    )

    def total(cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells.sum(axis=0), firsts[:-1])

    def chord(counts: np.ndarray) -> np.ndarray:
        return (n_log_n_of(counts + added) - n_log_n_of(counts)) / added

    def most(counts: np.ndarray, worth: np.ndarray) -> Slope:
        """Bound what added rows are worth in their cells, less the rise of phi. Any rate is sound; bisect for one."""
        low, rate = np.zeros(len(firsts) - 1), np.full(len(firsts) - 1, 64.0)
        filled = 2 ** (worth - _LOG_E)
        for _ in range(11):
            middle = (low + rate) / 2
            is_short = total((filled * (2**-middle).repeat(np.diff(firsts)) - counts).clip(0)) > added
            low, rate = np.where(is_short, middle, low), np.where(is_short, rate, middle)
        net = worth - rate.repeat(np.diff(firsts))
        best = (2 ** (net - _LOG_E) - counts).clip(0)
        return Slope(total(best * net - n_log_n_of(counts + best) + n_log_n_of(counts)), rate)

    # Each added row brings these into the shared amount. Halfway between the two extremes is about the tightest.
    by_s, by_label = (chord(s_sizes) + chord(rows)) / 2, chord(class_sizes)
    rise = most(with_s, (chord(with_label) - by_label).max(axis=0) + by_s)
    fall = most(with_label, (chord(with_s) - by_s).max(axis=0) + by_label)
    own_fall = most(with_label, chord(alone) - np.log2(rows) - _LOG_E + by_label)
    term = total(n_log_n_of(with_label)) - total(n_log_n_of(with_s))
    relevance = (
        total(n_log_n_of(with_label))
        - total(n_log_n_of(alone))
        + n_log_n_of(rows).sum()
        - n_log_n_of(s_sizes).sum()
    )
    return (
        Slope(term - fall.start, -fall.rate),
        Slope(term + rise.start, rise.rate),
        Slope(relevance - own_fall.start, -own_fall.rate),
    )
