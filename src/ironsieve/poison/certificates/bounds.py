"""Bounds on G = N H(class | cell), in bits, over every poison within a budget and every binning that it causes.

G is concave, and never falls when rows are added. docs/proof.md has the arguments. Each bound is a line in the
size of the poison, so that it also serves every smaller budget.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.sums import n_log_n, sum_of
from ironsieve.poison.certificates.atoms import Placing, Placings, placing

LABEL_GIVEN_BOTH, S_GIVEN_F, F_GIVEN_S = range(3)
"""Which of the candidate f, the selected column s and the label is the class, and which make the cell."""
_LOG_E = math.log2(math.e)


class Lines(NamedTuple):
    """G is at least floor - removed * fall, and at most ceiling + added * rise."""

    floor: np.ndarray
    fall: np.ndarray
    ceiling: np.ndarray
    rise: np.ndarray
    gain: np.ndarray
    """Rows with new labels raise G(f | s) by at most gain + known * gain_by_known + new * gain_by_new."""
    gain_by_known: np.ndarray
    gain_by_new: np.ndarray

    def low(self, removed: float) -> np.ndarray:
        return self.floor - removed * self.fall

    def high(self, added: float) -> np.ndarray:
        return self.ceiling + added * self.rise


class Aim(NamedTuple):
    """The largest poison that the lines must cover, which is also the one that they are tightest for."""

    added: float
    removed: float
    lightest: float
    """The least weight of a present row."""
    new_classes: float
    least_rise: float
    """There is no use in a `rise` or a `gain_by_new` below this."""
    new_labels: float
    """The weight with new labels that the gain is tightest for, or 0 for no gain, as F_GIVEN_S must have."""


class _Entries(NamedTuple):
    """The counts above zero of a table by (atom of f, atom of s, label), those of one pair of atoms together."""

    places: np.ndarray
    weights: np.ndarray
    labels: int


class Side(NamedTuple):
    """The selected column s, or a constant one where there is none."""

    placings: Placings
    column: int
    sizes: np.ndarray
    """The most that each of its cells holds."""
    centre: np.ndarray
    """What is taken off for each present row, by its cell of the column that is the class. It may be empty."""


@kernel
def lines_of(
    table: np.ndarray,
    columns: np.ndarray,
    placings: Placings,
    most_levels: np.ndarray,
    s: Side,
    role: int,
    aim: Aim,
) -> np.ndarray:
    """Find the `Lines` of some columns f, from a table by (atom of s, label, atom of every f in turn)."""
    lines = np.zeros((7, len(columns)))
    for position in range(len(columns)):
        f = columns[position]
        entries = _entries(table, placings.firsts[f], placings.firsts[f + 1], role)
        first, second = placing(placings, f), placing(s.placings, s.column)
        if role == F_GIVEN_S:
            first, second = second, first
        counts = _cell_counts(
            entries, first, second, entries.labels if role == LABEL_GIVEN_BOTH else second.size
        )
        costs, lines[3, position] = _code_lengths(counts[1], aim)
        lines[2, position] = _dearest_placing(entries, first, second, costs, s.centre, 1.0)
        if aim.new_labels:
            certain = counts[0].reshape(first.size, second.size, entries.labels)
            lines[4, position], lines[5, position], lines[6, position] = _gain(
                certain, s.sizes, most_levels[f], aim
            )
        costs, constant, of_certain = _planes_below(counts)
        floor = constant - _dearest_placing(entries, first, second, costs, s.centre, -1.0)
        drop, fall = _largest_drop(counts[0], counts[2], aim) if aim.removed else (0.0, 0.0)
        lines[0, position] = (floor if len(s.centre) else max(floor, of_certain)) - drop + aim.removed * fall
        lines[1, position] = fall
    return lines


@kernel
def _entries(table: np.ndarray, start: int, stop: int, role: int) -> _Entries:
    most = (stop - start) * table.shape[0] * table.shape[1]
    places, weights, found = np.empty((most, 3), np.int32), np.empty(most), 0
    swapped = int(role == F_GIVEN_S)
    for b in range(table.shape[0]):
        for a in range(stop - start):
            for y in range(table.shape[1]):
                places[found, swapped], places[found, 1 - swapped], places[found, 2] = a, b, y
                weights[found] = table[b, y, start + a]
                found += weights[found] > 0
    return _Entries(places[:found], weights[:found], table.shape[1])


@kernel
def _cell_counts(entries: _Entries, f: Placing, s: Placing, classes: int) -> np.ndarray:
    """What each (cell, class) holds for certain, with each atom spread evenly, and at most."""
    places, weights, labels = entries
    counts = np.zeros((3, f.size * s.size * labels))
    for entry in range(len(weights)):
        a, b, weight = places[entry, 0], places[entry, 1], weights[entry]
        options = (f.starts[a + 1] - f.starts[a]) * (s.starts[b + 1] - s.starts[b])
        for p in range(f.starts[a], f.starts[a + 1]):
            for q in range(s.starts[b], s.starts[b + 1]):
                at = (f.cells[p] * s.size + s.cells[q]) * labels + places[entry, 2]
                counts[0, at] += weight if options == 1 else 0.0
                counts[1, at] += weight / options
                counts[2, at] += weight
    return counts.reshape(3, -1, classes)


@kernel
def _planes_below(counts: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Bound each cell's G from below by a plane in its counts, wherever they lie between the certain and the most.

    G = T log T - sum n log n. One plane is a tangent of the first part less the chords of the second. The other adds
    up the chords of G itself along each class. A cell takes the one that is higher at its likely counts.
    Returns a cost for each (cell, class) and a constant, and also the G of the certain rows alone.
    """
    _, cells, classes = counts.shape
    costs, along_total, constant, of_certain = np.zeros(cells * classes), np.empty(classes), 0.0, 0.0
    for cell in range(cells):
        total = certain = 0.0
        for own in range(classes):
            certain, total = certain + counts[0, cell, own], total + counts[1, cell, own]
        if total > 0:
            at_certain = n_log_n(certain)
            of_certain += at_certain
            by_chords = through_zero = at_certain
            for own in range(classes):
                low, high = counts[0, cell, own], counts[2, cell, own]
                if high > 0:
                    at_low = n_log_n(low)
                    of_certain -= at_low
                    slope = along_total[own] = 0.0
                    if high > low:
                        slope = (n_log_n(high) - at_low) / (high - low)
                        along_total[own] = (n_log_n(certain + high - low) - at_certain) / (high - low)
                    costs[cell * classes + own] = -slope
                    constant += slope * low - at_low
                    by_chords += along_total[own] * (counts[1, cell, own] - low)
                    through_zero -= along_total[own] * low
            takes_tangent = total > certain and n_log_n(total) > by_chords
            tangent = math.log2(total) + _LOG_E if takes_tangent else 0.0
            constant += -total * _LOG_E if takes_tangent else through_zero
            for own in range(classes):
                if counts[2, cell, own] > 0:
                    costs[cell * classes + own] += tangent if takes_tangent else along_total[own]
    return costs, constant, of_certain


@kernel
def _dearest_placing(
    entries: _Entries, f: Placing, s: Placing, costs: np.ndarray, centre: np.ndarray, sign: float
) -> float:
    """At least the largest total of sign * (cost - centre[cell of s]) over the rows, wherever the atoms fall."""
    places, weights, labels = entries
    f_starts, f_cells, f_loose, _ = f
    s_starts, s_cells, s_loose, s_size = s
    by_f, by_s = np.zeros(f_starts[-1] - f_starts[0]), np.zeros(s_starts[-1] - s_starts[0])
    total, stop = 0.0, 0
    while stop < len(weights):
        start, a, b = stop, places[stop, 0], places[stop, 1]
        while stop < len(weights) and places[stop, 0] == a and places[stop, 1] == b:
            stop += 1
        p, p_stop, q_first, q_stop = f_starts[a], f_starts[a + 1], s_starts[b], s_starts[b + 1]
        f_chooses, s_chooses = p_stop - p > 1 and not f_loose[a], q_stop - q_first > 1 and not s_loose[b]
        # An atom that moves as one tries each of its cells. A loose one has them all open at once.
        p_step = 1 if f_chooses else p_stop - p
        q_step = 1 if s_chooses else q_stop - q_first
        best = -np.inf
        while p < p_stop:
            q = q_first
            while q < q_stop:
                placed = 0.0
                for entry in range(start, stop):
                    dearest = -np.inf
                    for other in range(q, q + q_step):
                        offset = centre[s_cells[other]] if len(centre) else 0.0
                        for cell in range(p, p + p_step):
                            cost = costs[
                                (f_cells[cell] * s_size + s_cells[other]) * labels + places[entry, 2]
                            ]
                            dearest = max(dearest, sign * (cost - offset))
                    placed += weights[entry] * dearest
                if f_chooses == s_chooses:
                    best = max(best, placed)
                elif f_chooses:
                    by_f[p - f_starts[0]] += placed
                else:
                    by_s[q - s_starts[0]] += placed
                q += q_step
            p += p_step
        total += best if f_chooses == s_chooses else 0.0
    return total + _best_choices(by_f, f_starts) + _best_choices(by_s, s_starts)


@helper
def _best_choices(totals: np.ndarray, starts: np.ndarray) -> float:
    result = 0.0
    for atom in range(len(starts) - 1):
        best = -np.inf
        for option in range(starts[atom], starts[atom + 1]):
            best = max(best, totals[option - starts[0]])
        result += best
    return result


@kernel
def _code_lengths(counts: np.ndarray, aim: Aim) -> tuple[np.ndarray, float]:
    """-log share for each (cell, class), and the most that any row costs, in a new class or cell too.

    G is at most the length of the rows in any such code, since its own shares are the best. These shares are the
    ones after the added weight has filled up the rarest classes.
    """
    cells, classes = counts.shape
    dearest = math.log2(classes + aim.new_classes)
    costs = np.full(cells * classes, dearest)
    floor = 2 ** -_filled_cost(counts, max(dearest + 1e-3, aim.least_rise), aim)
    for cell in range(cells):
        least = floor * _filled_total(counts[cell], floor, aim.new_classes)
        if least > 0:
            total = least * aim.new_classes
            for own in range(classes):
                total += max(counts[cell, own], least)
            of_rarest = math.log2(total / least)
            dearest = max(dearest, of_rarest if aim.new_classes else 0.0)
            for own in range(classes):
                cost = math.log2(total / counts[cell, own]) if counts[cell, own] > least else of_rarest
                costs[cell * classes + own], dearest = cost, max(dearest, cost)
    return costs, dearest


@kernel
def _filled_cost(counts: np.ndarray, least: float, aim: Aim) -> float:
    """Find about the cost of the rarest classes once the added weight has filled them up, if above the `least`."""
    low, high, cost = least, least + 32, least
    for attempt in range(10):
        needed, floor = 0.0, 2**-cost
        for cell in range(len(counts)):
            needed += _filled_total(counts[cell], floor, aim.new_classes) - sum_of(counts[cell])
        excess = math.log2(max(needed, 1e-9) / max(aim.added, 0.25))
        if abs(excess) < 0.1 or (excess < 0 and not attempt):
            return cost
        low, high = (cost, high) if excess > 0 else (low, cost)
        # One bit more about halves the weight that is needed. Where that guess fails, bisect.
        cost = cost + excess if attempt < 4 and low < cost + excess < high else (low + high) / 2
    return high


@helper
def _filled_total(counts: np.ndarray, floor: float, new_classes: float) -> float:
    """A cell's total once each class has at least this share of it."""
    total = 0.0
    for _ in range(4):
        raised, rest = new_classes, 0.0
        for count in counts:
            raised, rest = (raised + 1, rest) if count <= floor * total else (raised, rest + count)
        if rest <= total * (1 - raised * floor):
            break
        total = rest / (1 - raised * floor)
    return total


@kernel
def _gain(certain: np.ndarray, s_sizes: np.ndarray, levels: float, aim: Aim) -> tuple[float, float, float]:
    """Bound how far rows with new labels raise G(f | s), as the last three of the `Lines`.

    `certain` is by (cell of f, cell of s, label), `s_sizes` the most that each cell of s holds, and f has at most
    so many `levels`. The code gives every level of f at least a fixed share of each cell of s.
    """
    held = np.zeros((len(s_sizes), len(certain)))
    for b in range(certain.shape[1]):
        for a in range(len(certain)):
            held[b, a] = sum_of(certain[a, b]) - aim.removed
    least_rate = max(aim.least_rise, math.log2(levels) + 0.1)
    rate = max(least_rate, math.log2(1 + sum_of(s_sizes) / aim.new_labels))
    for attempt in range(3):
        share, nats, filling, by_known = 2**-rate, 0.0, 0.0, 0.0
        for b in range(len(s_sizes)):
            ample = share * (s_sizes[b] + aim.added) / (1 - levels * share)
            empty = rare = levels
            for a in range(held.shape[1]):
                empty, rare = empty - (held[b, a] > 0), rare - (held[b, a] >= ample)
            by_row = share / (1 - max(rare, 0.0) * share)
            least = by_row * s_sizes[b]
            by_known = max(by_known, rare * by_row)
            lacking = max(empty, 0.0) * least
            for a in range(held.shape[1]):
                if 0 < held[b, a] < least:
                    lacking += least - held[b, a]
                    nats -= held[b, a] * math.log(least / held[b, a])
            filling += lacking
        if attempt < 2:
            rate = max(least_rate, rate + 0.8 * math.log2(max(filling / aim.new_labels, 0.1)))
    return (nats + filling) * _LOG_E, by_known * _LOG_E, rate


@kernel
def _largest_drop(least: np.ndarray, most: np.ndarray, aim: Aim) -> tuple[float, float]:
    """The most that removal lowers G by, and how much less for each unit of weight that stays after all.

    Taking from one class of a cell lowers G ever faster, so each gets the slope of its steepest chord.
    """
    slopes, room, found, removed = np.empty(most.size), np.empty(most.size), 0, aim.removed
    for cell in range(len(most)):
        total = sum_of(most[cell])
        for own in range(most.shape[1]):
            if 0 < most[cell, own] < total:
                others, top = total - most[cell, own], max(least[cell, own], aim.lightest)
                bottom = max(0.0, top - removed)
                fall = n_log_n(top + others) - n_log_n(top) - n_log_n(bottom + others) + n_log_n(bottom)
                slopes[found], room[found] = fall / (top - bottom), most[cell, own]
                found += 1
    drop = 0.0
    while found:
        steepest = 0
        for other in range(found):
            steepest = other if slopes[other] > slopes[steepest] else steepest
        if removed <= room[steepest]:
            return drop + slopes[steepest] * removed, slopes[steepest]
        drop, removed = drop + slopes[steepest] * room[steepest], removed - room[steepest]
        found -= 1
        slopes[steepest], room[steepest] = slopes[found], room[found]
    return drop, 0.0
