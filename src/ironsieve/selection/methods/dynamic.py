"""Dynamic mutual information: count again, at each step, on the rows that are not yet recognised."""

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Entropies, Sample
from ironsieve.info.joint import Known
from ironsieve.selection.greedy import TIE, next_step
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.pairwise import pair_with
from ironsieve.table.problem import Problem

_MOST_PAIRED = 100


def dmifs() -> Picker:
    """I(f;Y) on the rows whose class the picks do not yet fix"""
    return Picker(lambda problem, _: _steps(problem, with_interaction=False), finds_size=True)


def dmifs_interaction() -> Picker:
    """I(f;Y) - mean I(f;s) + mean I(f;s|Y) on those rows"""
    return Picker(lambda problem, _: _steps(problem, with_interaction=True), finds_size=True)


def _steps(problem: Problem, with_interaction: bool) -> Steps:
    known, open_, forced = (
        Known.nothing(problem.sample),
        problem.usable.copy(),
        list(problem.preparation.include),
    )
    picked: list[int] = []
    while open_.any():
        rows, scores = known.rows, np.zeros(len(open_))
        if len(rows):
            entropies = Entropies(_part(problem.sample, rows), np.arange(len(open_)), problem.workers)
            scores = entropies.relevance
            if with_interaction and picked:
                scores = scores + np.mean([pair_with(entropies, s).interaction for s in picked], axis=0)
        if with_interaction and not (picked or forced) and scores[open_].max() <= TIE:
            forced = _first_of_best_pair(problem)
        if not forced and scores[open_].max() <= TIE:
            return (
                "no other column tells anything about the rows left"
                if len(rows)
                else "they fix every row's class"
            )
        step = next_step(scores, open_, forced.pop(0) if forced else None)
        picked.append(step.column)
        yield step
        known = known.after(problem.sample.codes.column(step.column))
    return None


def _first_of_best_pair(problem: Problem) -> list[int]:
    """Where no column tells anything alone, as with XOR, find one that does beside another, if any does."""
    columns = problem.most_relevant(problem.usable, _MOST_PAIRED)
    jointly = np.array(
        [pair_with(problem.entropies, s).joint_relevance[problem.usable].max() for s in columns.tolist()]
    )
    return [int(columns[jointly.round(9).argmax()])] if jointly.max() > TIE else []


def _part(sample: Sample, rows: np.ndarray) -> Sample:
    codes, rows = sample.codes, np.sort(rows)
    wide = codes.wide.take(rows, axis=1) if len(codes.wide) else codes.wide
    return Sample(
        Codes(codes.narrow.T.take(rows, axis=1).T, codes.levels, wide),
        Partition.of(sample.label.codes[rows], sample.label.levels),
        None if sample.row_weights is None else sample.row_weights[rows],
        sample.class_weights,
        sample.debias,
    )
