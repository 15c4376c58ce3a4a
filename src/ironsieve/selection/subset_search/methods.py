"""Methods that are a search and a measure of subsets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ironsieve.errors import InputError, check_number, unknown
from ironsieve.heldout.scores import Scoring
from ironsieve.progress import working
from ironsieve.selection.greedy import next_step
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.screening import check_candidates
from ironsieve.selection.subset_search.cross_validation import cross_validated, is_own_classifier
from ironsieve.selection.subset_search.measures import MEASURES, distance, supplied
from ironsieve.selection.subset_search.searches import SEARCHES, Search, at_random, best_first, exhaustive
from ironsieve.selection.subset_search.space import Measure, Space, Subset
from ironsieve.table.problem import Problem


def subset_search(
    search: str | Search = "forward",
    measure: str | Callable[[Problem, Subset], float] = "information",
    tolerance: float = 0,
    patience: int = 5,
    draws: int = 500,
) -> Picker:
    """any search with any measure of subsets"""
    check_number("tolerance", tolerance, 0)
    if tolerance and measure not in ("information", "consistency", "dependence"):
        raise InputError("A tolerance needs the measure 'information', 'consistency' or 'dependence'.")
    if measure == "classifier":
        return wrapper(search=search, patience=patience, draws=draws)
    make = partial(supplied, measure) if callable(measure) else MEASURES.get(str(measure))
    if make is None:
        raise unknown("measure", measure, [*MEASURES, "classifier"])
    return Picker(
        partial(_steps, _as_search(search, patience, draws), make, tolerance),
        finds_size=True,
        reads_values=make is distance,
        runs_on_sparse=not callable(measure) and make is not distance,
    )


def cfs(patience: int = 5) -> Picker:
    """best-first search for sum SU(f,Y) / sqrt(k + 2 sum SU(i,j))"""
    return replace(_whatever_k(subset_search("best-first", "merit", patience=patience)), runs_in_chunks=True)


def focus(tolerance: float = 0) -> Picker:
    """the smallest subset as consistent as all columns"""
    return _whatever_k(subset_search(partial(exhaustive, hurried=True), "consistency", tolerance))


def lvf(tolerance: float = 0, draws: int = 500) -> Picker:
    """the smallest such subset among random draws"""
    return _whatever_k(subset_search("random", "consistency", tolerance, draws=draws))


def wrapper(
    classifier: Any = "boosted",
    search: str | Search = "lazy",
    scoring: Scoring = None,
    folds: Any = 3,
    sample: int = 5000,
    patience: int = 5,
    draws: int = 500,
    candidates: int | None = 100,
) -> Picker:
    """a search for the best cross-validated score of a classifier or regressor"""
    check_candidates(candidates)
    check_number("folds", 2 if hasattr(folds, "split") else folds, 2, 100, whole=True)
    check_number("sample", sample, 4, whole=True)
    make = partial(cross_validated, classifier, scoring, folds, sample, candidates)
    return Picker(
        partial(_steps, _as_search(search, patience, draws), make, 0),
        finds_size=True,
        reads_values=True,
        reads_numeric_label=not is_own_classifier(classifier),
        runs_on_sparse=True,
    )


def _as_search(search: str | Search, patience: int, draws: int) -> Search:
    check_number("patience", patience, 1, 10_000, whole=True)
    check_number("draws", draws, 1, whole=True)
    if callable(search):
        return search
    tuned = {"best-first": partial(best_first, patience=patience), "random": partial(at_random, draws=draws)}
    if (name := str(search).replace("_", "-")) not in SEARCHES:
        raise unknown("search", search, SEARCHES)
    return tuned.get(name) or SEARCHES[name]


def _whatever_k(method: Picker) -> Picker:
    """Let a method find its subset without regard to k, which then takes the first of its members."""
    return replace(method, steps=lambda problem, _: method(problem, len(problem.usable)))


def _steps(
    search: Search, make: Callable[[Problem], Measure], tolerance: float, problem: Problem, k: int
) -> Steps:
    """Run a search, and yield the members of its subset in the order in which they add most to its score."""
    space = Space(problem, make(problem), k, tolerance)
    with working("Searching subsets"):
        members = {*space.start, *search(space)}
    if stray := members - {*space.start, *space.candidates.tolist()}:
        raise InputError(f"The search returned {stray.pop()!r}, which is not among its candidates.")
    open_, scores = np.zeros(len(problem.usable), bool), np.zeros(len(problem.usable))
    open_[list(members)] = True
    picked: Subset = ()
    for position in range(len(members)):
        scores[open_] = space.measure.adding(picked, np.flatnonzero(open_))
        step = next_step(scores, open_, space.start[position] if position < len(space.start) else None)
        picked += (step.column,)
        yield step
    if space.reached(space.score(picked)):
        return f"they score {f'within {tolerance:g} of' if tolerance else 'as well as'} all columns together"
    return "the search found no larger subset that scores higher"
