"""Describe the picks of a selection: their scores, leads and joint information."""

import math
from functools import partial

import numpy as np

from ironsieve.info.entropies import shared_bits
from ironsieve.info.prefixes import prefix_entropies
from ironsieve.preparation.problem import Problem
from ironsieve.results.selection import Pick
from ironsieve.selection.greedy import TIE, Step


def describe_picks(
    problem: Problem, steps: list[Step], cumulative: bool
) -> tuple[tuple[Pick, ...], tuple[str, ...]]:
    """Return the picks, and any notes about them."""
    columns = [step.column for step in steps]
    name, table = problem.data.features.name, problem.data.table
    joint = _joint_information(problem, columns) if cumulative else [None] * len(steps)
    return tuple(
        Pick(
            name(column),
            column,
            0.0 if -1e-12 < score < 1e-12 else score,
            relevance,
            None if rival == -math.inf else 0.0 if -TIE <= score - rival <= TIE else score - rival,
            so_far,
            table.file_columns[column] if table else None,
        )
        for (column, score, rival), relevance, so_far in zip(
            steps, problem.entropies.relevance[columns].tolist(), joint, strict=True
        )
    ), ()


def _joint_information(problem: Problem, columns: list[int]) -> list[float | None]:
    sample, partitions = problem.sample.jointly(columns)
    if not partitions:
        return [None] * len(columns)
    alone, with_label = problem.workers.map(
        partial(prefix_entropies, weights=sample.weights),
        [partitions, [sample.label, *partitions]],
        problem.workers.worth(20 * sample.codes.rows),
    )
    bits = shared_bits(np.array(alone), sample.label_entropy, np.array(with_label[1:]))
    return [*bits.tolist(), *[None] * (len(columns) - len(partitions))]
