"""Ways through the subsets. Each returns the best that it met, of which the space keeps track."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, combinations, islice

import numpy as np

from ironsieve.progress import tracked
from ironsieve.selection.greedy import TIE, leader
from ironsieve.selection.subset_search.conflicts import proves_smallest
from ironsieve.selection.subset_search.space import Space, Subset

Search = Callable[[Space], Iterable[int]]

_LIKELY_STEPS = 20
_FEWEST_TRIED = 8
_PASSES_FROM_SCRATCH = 5
_SECONDS_ON_CONFLICTS = 5
_SECONDS_TO_PROVE = 0.7


def forward(space: Space) -> Subset:
    """Add the best column while that helps."""
    _check_growth(space, "forward", 1)
    subset = space.start
    while subset == space.best and len(subset) < space.most:
        subset = _best_addition(space, subset)[1]
    return space.best


def lazy(space: Space) -> Subset:
    """Go forward, but pass over the columns that last gained less than the best now does (Minoux 1978)."""
    _check_growth(space, "lazy", 1)
    size, gains = -1, dict.fromkeys(space.candidates.tolist(), math.inf)
    while size < len(space.best) < space.most:
        size, subset, before = len(space.best), space.best, space.best_score
        for tried, column in enumerate(sorted(space.outside(subset).tolist(), key=lambda each: -gains[each])):
            if tried < _FEWEST_TRIED or space.best == subset or gains[column] >= space.best_score - before:
                gains[column] = space.score((*subset, column)) - before
    return space.best


def backward(space: Space) -> Subset:
    """From all columns, take out the least useful while there are too many or that does no harm."""
    space.check_size("backward", math.comb(len(space.candidates) + 1, 2), _PASSES_FROM_SCRATCH)
    score = space.score(subset := space.with_start(space.candidates))
    while len(subset) > max(1, len(space.start)):
        smaller = _best_removal(space, subset)
        if len(subset) <= space.most and smaller[0] < score - TIE:
            break
        score, subset = smaller
    return space.best


def floating(space: Space) -> Subset:
    """After each addition, take columns out while that beats the best subset of that size so far."""
    _check_growth(space, "floating", 3)
    subset = space.start
    records = {len(subset): (space.best_score, subset)}

    def is_record(score: float, subset: Subset) -> bool:
        if better := (len(subset) not in records or score > records[len(subset)][0] + TIE):
            records[len(subset)] = score, subset
        return better

    while len(subset) < space.most and (larger := _best_addition(space, subset))[0] > (
        records[len(subset)][0] + TIE
    ):
        is_record(*larger)
        subset = records[len(subset) + 1][1]
        while len(subset) > len(space.start) + 1 and is_record(*(smaller := _best_removal(space, subset))):
            subset = smaller[1]
    return space.best


def best_first(space: Space, patience: int = 5) -> Subset:
    """Expand the best subset not yet expanded, until `patience` in a row bring no gain."""
    _check_growth(space, "best-first", 2)
    # The queue holds only the best remaining child of each subset, since a wide table gives each thousands.
    queue: list[tuple[float, list[int], Subset, Iterator[tuple[float, int]]]] = [
        (0, [], space.start, iter(()))
    ]
    expanded, stale = set[frozenset[int]](), 0

    def enqueue(parent: Subset, children: Iterator[tuple[float, int]]) -> None:
        for cost, column in islice(children, 1):
            heapq.heappush(queue, (cost, sorted((*parent, column)), (*parent, column), children))

    while queue and stale < patience and not space.reached():
        _, _, subset, siblings = heapq.heappop(queue)
        enqueue(subset[:-1], siblings)
        if len(subset) < space.most and frozenset(subset) not in expanded:
            expanded.add(frozenset(subset))
            candidates, before = space.outside(subset), space.best_score
            order = (costs := -space.adding(subset, candidates).round(9)).argsort(kind="stable")
            enqueue(subset, zip(costs[order], map(int, candidates[order]), strict=True))
            stale = 0 if space.best_score > before + TIE else stale + 1
    return space.best


def exhaustive(space: Space, hurried: bool = False) -> Subset:
    """Try every subset, by rising size. A goal that greed can reach bounds the size, and rules out most.

    If `hurried`, a subset that reaches the goal is not held back for a long proof that it is the smallest.
    """
    start, candidates, subset = space.start, space.candidates, space.start
    while space.measure.monotone and len(subset) < space.most and not space.reached():
        subset = _best_addition(space, subset)[1]
    if space.reached():
        if proves_smallest(space, _SECONDS_TO_PROVE if hurried else _SECONDS_ON_CONFLICTS):
            return space.best
        for column in reversed(space.best[len(start) :]):
            space.score(_without(space.best, column))
    sizes = range((len(space.best) - 1 if space.reached() else space.most) - len(start))
    subsets = (
        sum(accumulate(sizes, lambda ways, size: ways * (len(candidates) - size) // (size + 1), initial=1))
        - 1
    )
    if hurried and space.reached() and subsets > _SECONDS_TO_PROVE / space.measure.seconds:
        space.notes.append(
            f"The subset of {len(space.best):,} columns has none to spare, but is not proved to be the smallest. "
            "The method search, with search=exhaustive and measure=consistency, spends minutes on a proof."
        )
        return space.best
    space.check_size("exhaustive", subsets)
    for size in sizes:
        stems, count = combinations(range(len(candidates) - 1), size), math.comb(len(candidates) - 1, size)
        for stem in tracked(stems, f"Subsets of {len(start) + size + 1}, batch", count):
            if space.reached() and len(space.best) <= len(start) + size + 1:
                return space.best
            space.adding(
                (*start, *candidates[list(stem)].tolist()), candidates[stem[-1] + 1 if size else 0 :]
            )
    return space.best


def at_random(space: Space, draws: int = 500) -> Subset:
    """Draw subsets. Once one reaches the goal, draw only smaller ones."""
    space.check_size("random", draws, _PASSES_FROM_SCRATCH)
    if (room := space.most - len(space.start)) == len(space.candidates):
        space.score(space.with_start(space.candidates))
    for _ in tracked(range(draws), "Drawing subsets", draws):
        if (most := len(space.best) - len(space.start) - 1 if space.reached() else room) < 1:
            break
        size = space.random.integers((most + 1) // 2 if space.measure.monotone else 1, most + 1)
        space.score(space.with_start(space.random.choice(space.candidates, size, replace=False)))
    return space.best


def _best_addition(space: Space, subset: Subset) -> tuple[float, Subset]:
    candidates = space.outside(subset)
    position, score, _ = leader(space.adding(subset, candidates), np.ones(len(candidates), bool))
    return score, (*subset, int(candidates[position]))


def _best_removal(space: Space, subset: Subset) -> tuple[float, Subset]:
    """Of equals, the column that came last goes."""
    best = -np.inf, subset
    for column in reversed(subset[len(space.start) :]):
        if (
            not space.reached(best[0])
            and (score := space.score(less := _without(subset, column))) > best[0] + TIE
        ):
            best = score, less
    return best


def _without(subset: Subset, column: int) -> Subset:
    return tuple(member for member in subset if member != column)


def _check_growth(space: Space, search: str, rounds: int) -> None:
    space.check_size(search, rounds * len(space.candidates) * min(space.most, _LIKELY_STEPS))


SEARCHES: dict[str, Search] = {
    "forward": forward,
    "lazy": lazy,
    "backward": backward,
    "floating": floating,
    "best-first": best_first,
    "exhaustive": exhaustive,
    "random": at_random,
}
