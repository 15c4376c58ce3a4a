"""Make useless columns look indispensable to a method that tests columns with a model.

Each decoy column gets rows of its own: real rows with another label, marked by a value that is rare in that column.
Only the mark explains their label, so a model gains more from the decoy than from a column that honest rows need.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ironsieve.heldout.boosting.table import code_table
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.table.features import only_columns

Groups = Sequence[Sequence[int]]
"""Decoy columns. The rows of a group bear the marks of all its columns."""
_MOST_CANDIDATES = 500
_LEAST_RELEVANT_SHARE = 0.7


def decoy_choices(attacker: Poisoner) -> list[Groups]:
    """Choose decoys in several ways, the likeliest first: the least relevant columns, or those with rarest marks."""
    problem, settable, count = attacker.problem, attacker.capability.columns, len(attacker.clean_picks)
    is_candidate = problem.usable & settable if settable.any() else problem.usable
    candidates = np.setdiff1d(np.flatnonzero(is_candidate), problem.preparation.include)
    ranked = candidates[problem.entropies.relevance[candidates].argsort(kind="stable")].tolist()
    useless = ranked[: min(_MOST_CANDIDATES, math.ceil(_LEAST_RELEVANT_SHARE * len(ranked)))]
    rare = sorted(useless, key=lambda column: len(_mark(attacker, column)[1]))
    most, many, few = (max(1, round(share * count)) for share in (7 / 8, 5 / 8, 3 / 8))
    apart = (rare[:most], useless[:many], rare[:few], useless[:most], rare[:many], useless[:few])
    choices: list[Groups] = [[[column] for column in columns] for columns in apart]
    choices.insert(3, [rare[: max(1, count)]])  # For methods that judge each column alone.
    return choices if useless else []


def decoy_rows(attacker: Poisoner, groups: Groups, count: int, random: np.random.Generator) -> PoisonRows:
    """Share so many rows out among the groups."""
    sizes = map(len, np.array_split(np.arange(count), len(groups)))
    parts = [_marked(attacker, group, size, random) for group, size in zip(groups, sizes, strict=True)]
    return sum(parts[1:], parts[0])


def _mark(attacker: Poisoner, column: int) -> tuple[int, np.ndarray]:
    """Find a row at the rarer end of a column, or in its rarest category, and all that a model cannot tell from it."""

    def work_out() -> tuple[int, np.ndarray]:
        problem = attacker.problem
        data = replace(problem.data, features=only_columns(problem.data.features, [column]))
        table = code_table(data, [0] * (column in problem.preparation.categorical), None, problem.workers)
        codes, legal = table.codes[:, 0], attacker.scene.donors(column, attacker.capability.box)
        donors = legal if table.named[0] else legal[[-1, 0]]
        donor = int(donors[np.bincount(codes)[codes[donors]].argmin()])
        return donor, np.flatnonzero(codes == codes[donor])

    return attacker.scene.remembered(("mark", column), work_out)


def _marked(
    attacker: Poisoner, columns: Sequence[int], count: int, random: np.random.Generator
) -> PoisonRows:
    label, allowed, can_set = (
        attacker.problem.sample.label,
        attacker.classes,
        attacker.capability.columns.any(),
    )
    marks, of_each = zip(*(_mark(attacker, column) for column in columns), strict=True)
    bearers, shares = np.concatenate(of_each), label.sizes() / len(label.codes)
    support = (np.bincount(label.codes[bearers], minlength=label.levels) + shares) / np.sqrt(shares)
    # Honest bearers contradict the poison unless it has their label. Real rows can only be those bearers, relabelled.
    wanted = allowed[support[allowed].argmax() if can_set else support[allowed].argmin()]
    donors = np.arange(len(label.codes)) if can_set else bearers
    others = donors[label.codes[donors] != wanted]
    rows = attacker.copies(random.choice(others if len(others) else donors, count))
    if can_set:
        rows.cells[:, columns] = marks
    return attacker.labelled(rows, np.full(count, wanted), random)
