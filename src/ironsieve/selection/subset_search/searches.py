"""Ways through the subsets. Each returns the best that it met; of equals, the smallest."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice

import numpy as np

from ironsieve.progress import tracked
from ironsieve.selection.greedy import TIE, leader
from ironsieve.selection.subset_search.conflicts import smallest_reaching
from ironsieve.selection.subset_search.measures import Subset
from ironsieve.selection.subset_search.space import Space

Search = Callable[[Space], Iterable[int]]

_LIKELY_STEPS = 20
_PASSES_FROM_SCRATCH = 5
_SECONDS_ON_CONFLICTS = 5
_SECONDS_TO_PROVE = 0.7


def forward(space: Space) -> Subset:
    """Add the best column while that helps."""
    _check_growth(space, "forward", 1)
    best, best_score = space.start, space.score(space.start)
    for subset, score in _growing(space):
        if score <= best_score + TIE:
            break
        best, best_score = subset, score
    return best


def backward(space: Space) -> Subset:
    """From all columns, take out the least useful while there are too many or that does no harm."""
    count = len(space.candidates)
    space.check_size("backward", count * (count + 1) // 2, passes=_PASSES_FROM_SCRATCH)
    subset = space.with_start(space.candidates)
    score = space.score(subset)
    while len(subset) > max(1, len(space.start)):
        smaller, smaller_score = _best_removal(space, subset)
        if len(subset) <= space.most and smaller_score < score - TIE:
            break
        subset, score = smaller, smaller_score
    return subset


def floating(space: Space) -> Subset:
    """After each addition, take columns out while that beats the best subset of that size so far."""
    _check_growth(space, "floating", 3)
    subset = space.start
    records = {len(subset): (space.score(subset), subset)}

    def is_record(subset: Subset, score: float) -> bool:
        if better := (len(subset) not in records or score > records[len(subset)][0] + TIE):
            records[len(subset)] = score, subset
        return better

    while len(subset) < space.most:
        larger, score = _best_addition(space, subset)
        if score <= records[len(subset)][0] + TIE:
            break
        is_record(larger, score)
        subset = records[len(larger)][1]
        while len(subset) > len(space.start) + 1 and is_record(*(smaller := _best_removal(space, subset))):
            subset = smaller[0]
    return max(records.values(), key=lambda record: (round(record[0], 9), -len(record[1])))[1]


def best_first(space: Space, patience: int = 5) -> Subset:
    """Expand the best subset not yet expanded, until `patience` in a row bring no gain."""
    _check_growth(space, "best-first", 2)
    best, best_score, stale = space.start, space.score(space.start), 0
    # The queue holds only the best remaining child of each subset, since a wide table gives each thousands.
    queue: list[tuple[float, list[int], Subset, Iterator[tuple[float, int]]]] = [
        (0.0, sorted(best), best, iter(()))
    ]
    expanded = set[frozenset[int]]()

    def enqueue(parent: Subset, children: Iterator[tuple[float, int]]) -> None:
        for cost, column in islice(children, 1):
            heapq.heappush(queue, (cost, sorted((*parent, column)), (*parent, column), children))

    while queue and stale < patience and not space.reached(best_score):
        _, _, subset, siblings = heapq.heappop(queue)
        enqueue(subset[:-1], siblings)
        if len(subset) >= space.most or frozenset(subset) in expanded:
            continue
        expanded.add(frozenset(subset))
        candidates, stale = space.outside(subset), stale + 1
        scores = space.adding(subset, candidates)
        order = (costs := -scores.round(9)).argsort(kind="stable")
        enqueue(subset, zip(costs[order], map(int, candidates[order]), strict=True))
        for position in np.flatnonzero(scores > best_score + TIE):
            if scores[position] > best_score + TIE:
                best, best_score, stale = (*subset, int(candidates[position])), scores[position], 0
    return best


def exhaustive(space: Space, hurried: bool = False) -> Subset:
    """Try every subset, by rising size. A goal that greed can reach bounds the size, and rules out most.

    If `hurried`, a subset that reaches the goal is not held back for a long proof that it is the smallest.
    """
    start, most, known = space.start, space.most, None
    if space.reached(space.score(start)):
        return start
    if space.measure.monotone:
        known = next((subset for subset, score in _growing(space) if space.reached(score)), None)
    if known:
        known, proved = smallest_reaching(
            space, known, _SECONDS_TO_PROVE if hurried else _SECONDS_ON_CONFLICTS
        )
        if proved:
            return known
        known = _without_spares(space, known)
        most = len(known) - 1
    subsets = _count_subsets(len(space.candidates), most - len(start))
    if known and hurried and subsets > space.subsets_in(_SECONDS_TO_PROVE):
        space.notes.append(
            f"The subset of {len(known):,} columns has none to spare, but is not proved to be the smallest. The "
            "method search, with search=exhaustive and measure=consistency, spends minutes on a proof."
        )
        return known
    space.check_size("exhaustive", subsets)
    best, best_score = _best_of_all(space, most)
    return known if known and not space.reached(best_score) else best


def _best_of_all(space: Space, most: int) -> tuple[Subset, float]:
    start, candidates = space.start, space.candidates
    best, best_score = start, space.score(start)
    for size in range(most - len(start)):
        stems, count = combinations(range(len(candidates) - 1), size), math.comb(len(candidates) - 1, size)
        for positions in tracked(stems, f"Subsets of {len(start) + size + 1}, batch", count):
            if space.reached(best_score):
                return best, best_score
            stem = (*start, *candidates[list(positions)].tolist())
            subset, score = _best_addition(space, stem, candidates[positions[-1] + 1 if size else 0 :])
            if score > best_score + TIE:
                best, best_score = subset, score
    return best, best_score


def _without_spares(space: Space, subset: Subset) -> Subset:
    """Take out each column without which the rest still reach the goal."""
    for column in reversed(subset[len(space.start) :]):
        if space.reached(space.score(smaller := _without(subset, column))):
            subset = smaller
    return subset


def at_random(space: Space, draws: int = 500) -> Subset:
    """Draw subsets. Once one reaches the goal, draw only smaller ones."""
    space.check_size("random", draws, passes=_PASSES_FROM_SCRATCH)
    room = space.most - len(space.start)
    best = space.with_start(space.candidates) if room == len(space.candidates) else space.start
    best_score = space.score(best)
    for _ in tracked(range(draws), "Drawing subsets", draws):
        most = len(best) - len(space.start) - 1 if space.reached(best_score) else room
        if most < 1:
            break
        size = space.random.integers((most + 1) // 2 if space.measure.monotone else 1, most + 1)
        subset = space.with_start(space.random.choice(space.candidates, size, replace=False))
        score = space.score(subset)
        if score > best_score + (-TIE if len(subset) < len(best) else TIE):
            best, best_score = subset, score
    return best


def _growing(space: Space) -> Iterator[tuple[Subset, float]]:
    subset = space.start
    while len(subset) < space.most:
        subset, score = _best_addition(space, subset)
        yield subset, score


def _best_addition(
    space: Space, subset: Subset, candidates: np.ndarray | None = None
) -> tuple[Subset, float]:
    candidates = space.outside(subset) if candidates is None else candidates
    position, score, _ = leader(space.adding(subset, candidates), np.ones(len(candidates), bool))
    return (*subset, int(candidates[position])), score


def _best_removal(space: Space, subset: Subset) -> tuple[Subset, float]:
    """Of equals, the column that came last goes."""
    best, best_score = subset, -np.inf
    for column in reversed(subset[len(space.start) :]):
        if (score := space.score(smaller := _without(subset, column))) > best_score + TIE:
            best, best_score = smaller, score
        if space.reached(best_score):
            break
    return best, best_score


def _without(subset: Subset, column: int) -> Subset:
    return tuple(member for member in subset if member != column)


def _check_growth(space: Space, search: str, rounds: int) -> None:
    space.check_size(search, rounds * len(space.candidates) * min(space.most, _LIKELY_STEPS))


def _count_subsets(columns: int, most: int) -> int:
    total, of_size = 0, 1
    for size in range(most):
        of_size = of_size * (columns - size) // (size + 1)
        total += of_size
    return total


SEARCHES: dict[str, Search] = {
    "forward": forward,
    "backward": backward,
    "floating": floating,
    "best-first": best_first,
    "exhaustive": exhaustive,
    "random": at_random,
}
