"""The one greedy loop."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.simd.vectors import LANES
from ironsieve.errors import InputError
from ironsieve.info.entropies import Entropies
from ironsieve.selection.criterion import Criterion, Pair
from ironsieve.table.problem import Problem

TIE = 1e-9
_MOST_AHEAD = 7
_CHEAP_CELLS = 3_000_000


class Step(NamedTuple):
    """One pick: the column's position, and its score."""

    column: int
    score: float
    rival: float
    """The best other candidate's score, or minus infinity."""


class _Selected(NamedTuple):
    given: int | Partition
    """A column, or all the picks so far as one."""
    h_s: float
    h_sy: float


class _Pool:
    """Candidates whose terms are counted together, and only when someone needs them."""

    def __init__(self, criterion: Criterion, problem: Problem, entropies: Entropies, k: int) -> None:
        self.criterion, self.entropies, self.columns = criterion, entropies, entropies.columns
        self.h_f, self.h_fy = problem.entropies.alone.take(self.columns, axis=1)
        self.relevance = problem.entropies.relevance[self.columns]
        self.open = problem.usable[self.columns]
        self.combined = criterion.start(self.relevance)
        self.absorbed = 0
        self.k = k
        self.leads = True
        """Whether the next picks are taken from this pool."""

    def absorb_next(self, selected: list[_Selected]) -> None:
        criterion = self.criterion
        given, h_s, h_sy = selected[self.absorbed]
        if isinstance(given, Partition):
            joint = self.entropies.given(given, criterion.needs_class)
        else:
            joint = self.entropies.given_column(given, criterion.needs_class, self._likely_next(selected))
        pair = Pair(self.h_f, h_s, self.entropies.sample.label_entropy, joint[0], self.h_fy, h_sy, joint[1])
        self.combined = criterion.absorb(self.combined, criterion.term(pair))  # type: ignore[misc]
        self.absorbed += 1

    def _likely_next(self, selected: list[_Selected]) -> Iterator[int]:
        """Yield the later picks, and then the candidates that lead, but no more than will be needed."""
        yield from (cast(int, later.given) for later in selected[self.absorbed + 1 :])
        scores, among = self.criterion.score(self.relevance, self.combined, self.absorbed), self.open.copy()
        for _ in range(min(_MOST_AHEAD, self.k - 1 - len(selected)) if self.leads else 0):
            if (position := leader(scores, among)[0]) >= 0:
                among[position] = False
                yield int(self.columns[position])

    def scores(self, selected: list[_Selected]) -> np.ndarray:
        while self.absorbed < len(selected):
            self.absorb_next(selected)
        return self.criterion.score(self.relevance, self.combined, len(selected))

    def all_below(self, bar: float, among: np.ndarray, selected: list[_Selected]) -> bool:
        """Count just enough to show that none of `among` reaches the bar."""
        while leader(self.criterion.score(self.relevance, self.combined, len(selected)), among)[1] >= bar:
            if self.absorbed == len(selected):
                return False
            self.absorb_next(selected)
        return True


def greedy_steps(criterion: Criterion, problem: Problem, k: int) -> Iterator[Step]:
    """Yield picks for as long as they are asked for. `k` is how many are expected."""
    criterion = criterion.corrected(problem.sample.debias)
    forced = problem.preparation.include
    everyone = _Pool(criterion, problem, problem.entropies, k)
    waiting = held_back(criterion, problem)
    favourites = _favourites(criterion, problem, k)
    outsiders = everyone.open.copy()
    if favourites:
        outsiders[favourites.columns] = everyone.leads = False
    selected: list[_Selected] = []
    for step in range(np.count_nonzero(everyone.open)):
        if waiting is not None and not (everyone.open & ~waiting).any():
            waiting = None
        passed_over = waiting if step else None
        if favourites:
            among = (
                favourites.open if passed_over is None else favourites.open & ~passed_over[favourites.columns]
            )
            position, score, rival = leader(favourites.scores(selected), among)
            favourites.open[position] = False
            pick = Step(int(favourites.columns[position]), score, rival)
            saves_little = everyone.absorbed > 3 + step / 2
            others = outsiders if passed_over is None else outsiders & ~passed_over
            if saves_little or position < 0 or not everyone.all_below(rival - TIE, others, selected):
                favourites, everyone.leads = None, True
        if not favourites:
            among = everyone.open if passed_over is None else everyone.open & ~passed_over
            pick = next_step(everyone.scores(selected), among, forced[step] if step < len(forced) else None)
        everyone.open[pick.column] = False
        yield pick
        if criterion.term:
            selected.append(_as_selected(criterion, problem, pick.column, selected))


def held_back(criterion: Criterion, problem: Problem) -> np.ndarray | None:
    """Find the columns that wait, after the first pick, until no plausible one is left.

    Noise, or a column with one odd value, scores about zero. That beats a useful column with much redundancy.
    """
    if problem.sample.debias and criterion.only_lowers_relevance:
        return ~problem.entropies.evidence.is_plausible()
    return None


def next_step(scores: np.ndarray, open_: np.ndarray, forced: int | None) -> Step:
    """Pick the best open column, or the forced one, and close it."""
    column, score, rival = leader(scores, open_)
    if forced is not None and forced != column:
        column, score, rival = forced, float(scores[forced]), score
    if column < 0:
        raise InputError("The method scores every remaining column as NaN. For 0/0, divide with iv.ratio.")
    open_[column] = False
    return Step(column, score, rival)


def _favourites(criterion: Criterion, problem: Problem, k: int) -> _Pool | None:
    """The most relevant few, where the criterion can prove that the rest need no counting."""
    size = LANES * -(-max(k + 8, len(problem.usable) // 32) // LANES)
    lazy = criterion.term and criterion.partial_scores_are_ceilings and not problem.preparation.include
    if not lazy or np.count_nonzero(problem.usable) < 3 * size:
        return None
    # A sum's ceilings seldom hold to the end, so they are not worth a second pass where a pass is cheap anyway.
    if criterion.combine != "min" and (problem.sample.codes.rows + 200) * len(problem.usable) < _CHEAP_CELLS:
        return None
    columns = np.argpartition(np.where(problem.usable, -problem.entropies.relevance, 1), size)[:size]
    columns.sort()
    return _Pool(criterion, problem, problem.entropies.among(columns), k)


def _as_selected(criterion: Criterion, problem: Problem, column: int, earlier: list[_Selected]) -> _Selected:
    entropies = problem.entropies
    if criterion.combine != "joint":
        return _Selected(column, *entropies.alone[:, column].tolist())
    partition = entropies.column(column)
    if not earlier:
        return _Selected(partition, *entropies.alone[:, column].tolist())
    partition = cast(Partition, earlier[-1].given).join(partition)
    return _Selected(partition, *entropies.of_partition(partition))


@kernel
def leader(scores: np.ndarray, among: np.ndarray) -> tuple[int, float, float]:
    """The first position whose score ties with the best, that score, and the best of the others."""
    best = second = -np.inf
    for position in range(len(scores)):
        if scores[position] > second and among[position]:
            best, second = max(best, scores[position]), min(best, scores[position])
    for position in range(len(scores)):
        if scores[position] >= best - TIE and among[position]:
            return position, scores[position], second if scores[position] == best else best
    return -1, best, second
