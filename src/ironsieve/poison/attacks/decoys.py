"""Make useless columns look indispensable to a method that tests columns with a model.

Each decoy column gets rows of its own: real rows with another label, marked by a value that is rare in that column.
Only the mark explains their label, so a model gains more from the decoy than from a column that honest rows need.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.boosting.table import code_table
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.table.features import only_columns

_MOST_CANDIDATES = 500
_LEAST_RELEVANT_SHARE = 0.7


class Mark(NamedTuple):
    """One end of a column's range, or one of its categories."""

    donor: int
    """The row to take the value from."""
    bearers: np.ndarray
    """The clean rows that a model cannot tell from it in this column."""


def find_marks(attacker: Poisoner) -> dict[int, Mark]:
    """Find the rarest mark of each of the less relevant columns, the least relevant first."""
    problem, settable = attacker.problem, attacker.capability.columns
    candidates = np.flatnonzero(problem.usable & settable if settable.any() else problem.usable)
    candidates = np.setdiff1d(candidates, problem.preparation.include)
    count = min(_MOST_CANDIDATES, int(np.ceil(_LEAST_RELEVANT_SHARE * len(candidates))))
    columns = candidates[np.argsort(problem.entropies.relevance[candidates], kind="stable")[:count]].tolist()
    return {column: _mark(attacker, column) for column in columns}


def _mark(attacker: Poisoner, column: int) -> Mark:
    def work_out() -> Mark:
        problem = attacker.problem
        data = replace(problem.data, features=only_columns(problem.data.features, [column]))
        table = code_table(data, [0] * (column in problem.preparation.categorical), None, problem.workers)
        codes, legal = table.codes[:, 0], attacker.scene.donors(column, attacker.capability.box)
        donors = legal if table.named[0] else legal[[-1, 0]]
        donor = int(donors[np.bincount(codes)[codes[donors]].argmin()])
        return Mark(donor, np.flatnonzero(codes == codes[donor]))

    return attacker.scene.remembered(("mark", column), work_out)


def decoy_rows(
    attacker: Poisoner, groups: Sequence[Sequence[int]], count: int, random: np.random.Generator
) -> PoisonRows:
    """Share the rows out among the groups of columns, and give each row all the marks of its group."""
    sizes = map(len, np.array_split(np.arange(count), len(groups)))
    parts = [_marked(attacker, group, size, random) for group, size in zip(groups, sizes, strict=True)]
    return sum(parts[1:], parts[0])


def _marked(
    attacker: Poisoner, columns: Sequence[int], count: int, random: np.random.Generator
) -> PoisonRows:
    label, allowed = attacker.problem.sample.label, attacker.classes
    bearers = np.concatenate([_mark(attacker, column).bearers for column in columns])
    shares = label.sizes() / len(label.codes)
    support = (np.bincount(label.codes[bearers], minlength=label.levels) + shares) / np.sqrt(shares)
    can_set = attacker.capability.columns.any()
    # Honest bearers contradict the poison unless it has their label. Real rows can only be those bearers, relabelled.
    wanted = allowed[support[allowed].argmax() if can_set else support[allowed].argmin()]
    donors = np.arange(len(label.codes)) if can_set else bearers
    others = donors[label.codes[donors] != wanted]
    bases = random.choice(others if len(others) else donors, count)
    cells = PoisonRows.copies(bases, attacker.problem.data.features.width).cells
    for column in columns if can_set else ():
        cells[:, column] = _mark(attacker, column).donor
    return PoisonRows(bases, cells, attacker.scene.rows_of_classes(np.full(count, wanted), random))
