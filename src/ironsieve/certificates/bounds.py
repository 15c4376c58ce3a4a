"""Bounds on G = N H(class | cell), in bits, over every poison within a budget and every binning it causes.

G is concave, and never falls when rows are added. docs/certificates.md has the proof.
A table is indexed by (atom of f, atom of s, y). Either y is the class and (f, s) the cell or, with
`s_is_class`, s is the class, f the cell, and there is one y.
"""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.certificates.atoms import Atoms
from ironsieve.counting.compiled import helper, kernel
from ironsieve.info.sums import n_log_n

_LOG_E = math.log2(math.e)


class Placements(NamedTuple):
    """Atom a may fall in cells[starts[a] : starts[a + 1]]."""

    starts: np.ndarray
    cells: np.ndarray
    loose: np.ndarray
    size: int

    @staticmethod
    def exact(atoms: Atoms) -> "Placements":
        return Placements._of(atoms.options, atoms.loose)

    @staticmethod
    def refined(atoms: Atoms, large: np.ndarray) -> "Placements":
        """A cell of its own for each large atom that moves as one. That can only lower G."""
        apart = (atoms.options.sum(axis=1) > 1) & ~atoms.loose & large
        return Placements._of(
            np.hstack([atoms.options & ~apart[:, None], np.eye(len(apart), dtype=bool)[:, apart]]),
            atoms.loose,
        )

    @staticmethod
    def _of(options: np.ndarray, loose: np.ndarray) -> "Placements":
        starts = np.concatenate([[0], options.sum(axis=1).cumsum()])
        return Placements(starts, np.ascontiguousarray(options.nonzero()[1]), loose, options.shape[1])


@kernel
def highest(
    table: np.ndarray,
    f: Placements,
    s: Placements,
    s_is_class: bool,
    centre: np.ndarray,
    added: float,
    new_classes: float,
) -> float:
    """G is at most the code length of the rows under any fixed class shares, since its own are the best."""
    _, likely, _ = cell_counts(table, f, s)
    costs = _code_lengths(_by_cell(likely, s_is_class), max(added, 0.25), new_classes)
    dearest = costs[0]
    for cost in costs:
        dearest = max(dearest, cost)
    return _dearest_placing(table, f, s, costs[:-1].reshape(likely.shape), centre, 1.0) + added * dearest


@kernel
def lowest(
    table: np.ndarray,
    f: Placements,
    s: Placements,
    s_is_class: bool,
    centre: np.ndarray,
    removed: float,
    lightest: float,
) -> float:
    """G = sum T log T - sum n log n. Tangents lie below the first sum, and chords above the second."""
    certain, likely, possible = cell_counts(table, f, s)
    least, middle, most = (
        _by_cell(certain, s_is_class),
        _by_cell(likely, s_is_class),
        _by_cell(possible, s_is_class),
    )
    costs, constant, without_uncertain = np.zeros(middle.shape), 0.0, 0.0
    for cell in range(len(middle)):
        total = middle[cell].sum()
        if total > 0:
            constant -= total * _LOG_E
            tangent = math.log2(total) + _LOG_E
            without_uncertain += n_log_n(least[cell].sum())
            for own in range(middle.shape[1]):
                low, high = least[cell, own], most[cell, own]
                if high > 0:
                    floor = n_log_n(low)
                    slope = (
                        (n_log_n(high) - floor) / (high - low)
                        if high > low * 1.000001
                        else math.log2(high) + _LOG_E
                    )
                    costs[cell, own] = tangent - slope
                    constant += slope * low - floor
                    without_uncertain -= floor
    bound = constant - _dearest_placing(table, f, s, costs.reshape(likely.shape), centre, -1.0)
    if not centre.any():
        bound = max(bound, without_uncertain)
    return bound - (_largest_drop(least, most, removed, lightest) if removed else 0.0)


@kernel
def _by_cell(counts: np.ndarray, s_is_class: bool) -> np.ndarray:
    return counts.reshape(-1, counts.shape[1] if s_is_class else counts.shape[2])


@kernel
def cell_counts(table: np.ndarray, f: Placements, s: Placements) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What each cell holds for certain, with each atom spread evenly, and at most."""
    counts = np.zeros((3, f.size, s.size, table.shape[2]))
    for a in range(table.shape[0]):
        for b in range(table.shape[1]):
            places = (f.starts[a + 1] - f.starts[a]) * (s.starts[b + 1] - s.starts[b])
            for y in range(table.shape[2]):
                if table[a, b, y] > 0:
                    for p in range(f.starts[a], f.starts[a + 1]):
                        for q in range(s.starts[b], s.starts[b + 1]):
                            counts[0, f.cells[p], s.cells[q], y] += table[a, b, y] if places == 1 else 0.0
                            counts[1, f.cells[p], s.cells[q], y] += table[a, b, y] / places
                            counts[2, f.cells[p], s.cells[q], y] += table[a, b, y]
    return counts[0], counts[1], counts[2]


@kernel
def _dearest_placing(
    table: np.ndarray, f: Placements, s: Placements, costs: np.ndarray, centre: np.ndarray, sign: float
) -> float:
    """At least the largest total of sign * (cost - centre[cell of s]) over the rows, wherever the atoms fall."""
    by_f, by_s, total = np.zeros(len(f.cells)), np.zeros(len(s.cells)), 0.0
    f_starts, f_cells, f_loose, _ = f
    s_starts, s_cells, s_loose, _ = s
    for a in range(table.shape[0]):
        f_chooses = f_starts[a + 1] - f_starts[a] > 1 and not f_loose[a]
        for b in range(table.shape[1]):
            rows = 0.0
            for y in range(table.shape[2]):
                rows += table[a, b, y]
            if not rows:
                continue
            p_first, p_stop, q_first, q_stop = f_starts[a], f_starts[a + 1], s_starts[b], s_starts[b + 1]
            s_chooses = q_stop - q_first > 1 and not s_loose[b]
            # An atom that moves as one tries each of its cells. A loose one has them all open at once.
            p_step = 1 if f_chooses else p_stop - p_first
            q_step = 1 if s_chooses else q_stop - q_first
            best = -np.inf
            for p in range(p_first, p_stop, p_step):
                for q in range(q_first, q_stop, q_step):
                    placed = 0.0
                    for y in range(table.shape[2]):
                        if table[a, b, y] > 0:
                            dearest = -np.inf
                            for cell in range(p, p + p_step):
                                for other in range(q, q + q_step):
                                    cost = costs[f_cells[cell], s_cells[other], y] - centre[s_cells[other]]
                                    dearest = max(dearest, sign * cost)
                            placed += table[a, b, y] * dearest
                    if f_chooses == s_chooses:
                        best = max(best, placed)
                    elif f_chooses:
                        by_f[p] += placed
                    else:
                        by_s[q] += placed
            total += best if f_chooses == s_chooses else 0.0
    return total + _best_choices(by_f, f.starts) + _best_choices(by_s, s.starts)


@helper
def _best_choices(totals: np.ndarray, starts: np.ndarray) -> float:
    result = 0.0
    for atom in range(len(starts) - 1):
        best = totals[starts[atom]]
        for option in range(starts[atom], starts[atom + 1]):
            best = max(best, totals[option])
        result += best
    return result


@kernel
def _code_lengths(counts: np.ndarray, added: float, new_classes: float) -> np.ndarray:
    """-log share for each cell and class, and last the most that a new class or cell costs.

    Any shares would be sound. These are the ones after `added` weight has filled up the rarest classes.
    """
    classes = counts.shape[1] + new_classes
    low, high = math.log2(classes), math.log2(classes) + 32
    used = np.flatnonzero(counts.sum(axis=1))
    for _ in range(9):
        needed = 0.0
        for cell in used:
            needed += _filled_total(counts[cell], 2 ** -((low + high) / 2), new_classes) - counts[cell].sum()
        low, high = ((low + high) / 2, high) if needed > added else (low, (low + high) / 2)
    floor = 2**-high
    costs = np.full(counts.size + 1, math.log2(classes))
    for cell in used:
        least = floor * _filled_total(counts[cell], floor, new_classes)
        total = least * new_classes
        for count in counts[cell]:
            total += max(count, least)
        for own in range(counts.shape[1]):
            costs[cell * counts.shape[1] + own] = math.log2(total / max(counts[cell, own], least))
        if new_classes:
            costs[-1] = max(costs[-1], math.log2(total / least))
    return costs


@helper
def _filled_total(counts: np.ndarray, floor: float, new_classes: float) -> float:
    """A cell's total once each class has at least this share of it."""
    total = 0.0
    for _ in range(4):
        raised, rest = new_classes, 0.0
        for count in counts:
            raised, rest = (raised + 1, rest) if count <= floor * total else (raised, rest + count)
        if rest / (1 - raised * floor) <= total:
            break
        total = rest / (1 - raised * floor)
    return total


@kernel
def _largest_drop(least: np.ndarray, most: np.ndarray, removed: float, lightest: float) -> float:
    """Taking from one class of a cell lowers G ever faster, so each gets the slope of its steepest chord."""
    slopes, room = np.zeros(most.size), most.ravel()
    for cell in range(len(most)):
        total = most[cell].sum()
        for own in range(most.shape[1]):
            if most[cell, own] > 0:
                others, top = max(0.0, total - most[cell, own]), max(least[cell, own], lightest)
                bottom = max(0.0, top - removed)
                fall = n_log_n(top + others) - n_log_n(top) - n_log_n(bottom + others) + n_log_n(bottom)
                slopes[cell * most.shape[1] + own] = fall / (top - bottom)
    drop = 0.0
    for _ in range(len(slopes)):
        steepest = slopes.argmax()
        if removed <= 0 or slopes[steepest] <= 0:
            break
        drop += slopes[steepest] * min(removed, room[steepest])
        removed, slopes[steepest] = removed - room[steepest], 0.0
    return drop
