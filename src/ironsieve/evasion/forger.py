"""Search for the rewrites that make attack rows look most harmless, and harden a detector against them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.detectors import Cells
from ironsieve.heldout.disguise import amounts
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.forgeable import Attacker

HARMLESS = 0
"""The code of the harmless class, in a table whose other class is all the attacks."""
_ROUNDS = 3
_HARDENING_DRAWS = 12
_ATTACK_DRAWS = 48
_MOST_CELLS = 2**21


class Target(NamedTuple):
    """A detector under attack."""

    harmlessness: Callable[[Cells], np.ndarray]
    """A score for each row, which is higher where the detector suspects less."""
    bins: list[np.ndarray]
    """For each pick, one row from each of its bins."""


class Forger:
    """An attacker who works on the picks of one table. Its rows are `Cells`, so every value is that of a real row."""

    def __init__(self, held_out: HeldOut, picks: Sequence[int], attacker: Attacker) -> None:
        self.held_out, self.picks = held_out, list(picks)
        self.places = [place for place, pick in enumerate(picks) if attacker.can_set(pick)]
        self.rewrites = attacker.rewrites or len(self.places)
        self.counts = tuple(
            range(self.rewrites + 1)
            if attacker.rewrites
            else sorted({0, min(1, self.rewrites), self.rewrites})
        )
        self._amounts = {
            picks.index(pick): amounts(held_out, pick) for pick in picks if pick in attacker.growing
        }

    def untouched(self, rows: np.ndarray) -> Cells:
        return rows[:, None].repeat(len(self.picks), axis=1)

    def trained(self, rows: np.ndarray, cells: Cells | None = None) -> Target:
        """Fit a detector to these rows, or to other `cells` with their labels."""
        model = self.held_out.fit(self.picks, rows, cells)
        return Target(lambda cells: model(cells)[:, HARMLESS], self.bins(rows))

    def bins(self, rows: np.ndarray) -> list[np.ndarray]:
        """Find a row, harmless if possible, in each bin that trees which learn from `rows` can tell apart."""
        held_out = self.held_out
        places = [held_out.columns.index(pick) for pick in self.picks]
        known = np.bincount(rows, held_out.weights[rows], held_out.data.rows).astype(np.float32)
        codes = held_out.table.learning_from(known, places).codes
        order = held_out.order[held_out.truth[held_out.order].argsort(kind="stable")]
        return [order[np.unique(codes[order, place], return_index=True)[1]] for place in places]

    def hardening(self, rows: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, Cells]:
        """Give these rows and then disguised copies of their attacks: the row whose label each has, and its cells.

        The first copy is random. Each later one is the draw that best fools a detector on all before it.
        """
        is_attack = self.held_out.truth[rows] != HARMLESS
        attacks, harmless, cells = rows[is_attack], rows[~is_attack], self.untouched(rows)
        for number in range(_ROUNDS if self.places else 0):
            if number:
                target = self.trained(rows, cells)
                more = self._best_draw(target, attacks, self.rewrites, harmless, _HARDENING_DRAWS, random)
            else:
                more = self._draw(self.bins(rows), attacks, self.rewrites, harmless, random)
            rows, cells = np.append(rows, attacks), np.vstack([cells, more])
        return rows, cells

    def attack(
        self,
        target: Target,
        rows: np.ndarray,
        harmless: np.ndarray,
        enough: float,
        random: np.random.Generator,
    ) -> np.ndarray:
        """Find the highest scores that these rows reach. The search leaves a row once its score is above `enough`.

        Returns a line for each of `counts`, and then one for each forgeable pick when that alone is rewritten.
        One cell is tried at every bin. Each further cell is too, from the best row so far, beside random draws
        that get past a detector which no single cell moves.
        """
        cells = self.untouched(rows)
        best = target.harmlessness(cells).astype(float)
        by_count, by_pick = [best.copy()], []

        def keep_better(which: np.ndarray, tried: Cells) -> np.ndarray:
            scores = target.harmlessness(tried) if len(which) else best[which]
            is_better = scores > best[which]
            cells[which[is_better]], best[which[is_better]] = tried[is_better], scores[is_better]
            return scores

        for count in self.counts[1:]:
            # Where every forgeable cell may change, each step can build on the last.
            start = cells if count >= len(self.places) else cells.copy()
            if count > 1 and len(caught := np.flatnonzero(best <= enough)):
                keep_better(
                    caught, self._best_draw(target, rows[caught], count, harmless, _ATTACK_DRAWS, random)
                )
            for place in self.places:
                caught = np.flatnonzero((best if count > 1 else by_count[0]) <= enough)
                scores = keep_better(caught, self._best_bin(target, rows[caught], start[caught], place))
                if count == 1:
                    by_pick.append(by_count[0].copy())
                    by_pick[-1][caught] = np.maximum(scores, by_count[0][caught])
            by_count.append(best.copy())
        return np.array(by_count + by_pick)

    def _best_bin(self, target: Target, rows: np.ndarray, cells: Cells, place: int) -> Cells:
        """Try one cell of each row at every bin."""
        bins = target.bins[place]

        def tries(part: slice) -> Cells:
            tried = cells[part, None].repeat(len(bins), axis=1)
            tried[:, :, place] = self._allowed(place, rows[part, None], bins)
            return tried

        return self._best_of(target, len(rows), len(bins), tries)

    def _best_draw(
        self,
        target: Target,
        rows: np.ndarray,
        count: int,
        harmless: np.ndarray,
        draws: int,
        random: np.random.Generator,
    ) -> Cells:
        def tries(part: slice) -> Cells:
            return self._draw(target.bins, rows[part].repeat(draws), count, harmless, random)

        return self._best_of(target, len(rows), draws, tries)

    def _best_of(self, target: Target, rows: int, each: int, tries: Callable[[slice], Cells]) -> Cells:
        """Keep the most harmless of `each` tries for every row. They are made in parts, to bound the memory."""
        width = len(self.picks)
        best, step = np.empty((rows, width), np.intp), max(1, _MOST_CELLS // (each * width))
        for start in range(0, rows, step):
            tried = tries(slice(start, start + step)).reshape(-1, width)
            winners = target.harmlessness(tried).reshape(-1, each).argmax(axis=1)
            best[start : start + step] = tried[each * np.arange(len(winners)) + winners]
        return best

    def _draw(
        self,
        bins: list[np.ndarray],
        rows: np.ndarray,
        count: int,
        harmless: np.ndarray,
        random: np.random.Generator,
    ) -> Cells:
        """Rewrite so many random cells: in half of the rows from one harmless row, and in the others from any bins."""
        cells, donors = self.untouched(rows), random.choice(harmless, len(rows))
        copies_a_row = random.random(len(rows)) < 0.5
        is_chosen = random.random((len(rows), len(self.places))).argsort(axis=1) < count
        for place, chosen in zip(self.places, is_chosen.T, strict=True):
            sources = np.where(copies_a_row[chosen], donors[chosen], random.choice(bins[place], chosen.sum()))
            cells[chosen, place] = self._allowed(place, rows[chosen], sources)
        return cells

    def _allowed(self, place: int, rows: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Put a row's own cell in the place of each that would shrink an amount which can only grow."""
        if place not in self._amounts:
            return sources
        return np.where(self._amounts[place][sources] > self._amounts[place][rows], sources, rows)
