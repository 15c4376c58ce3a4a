"""Make poison rows differ from each other and from the clean rows, so that `dedupe` merges none of them."""

from itertools import product

import numpy as np

from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import PoisonRows

_COMPARED_COLUMNS = 64
_MOST_SEARCHES = 200


def distinct(attacker: Poisoner, rows: PoisonRows, random: np.random.Generator) -> PoisonRows:
    """Change the repeated rows as little as it takes, if the victim merges rows.

    Values first move within their bins, which the count tables do not see. Then they move anywhere, in the least
    relevant columns first. Rows that still repeat are swapped for the real rows most like them.
    """
    if not ((scene := attacker.scene).dedupe and rows):
        return rows
    problem, box, rows = attacker.problem, attacker.capability.box, rows[np.arange(len(rows))]
    by_relevance = np.argsort(problem.entropies.relevance, kind="stable")
    settable = by_relevance[attacker.capability.columns[by_relevance]].tolist()
    counts = [min(2**power, len(settable)) for power in range(len(settable).bit_length() + 3)]
    for within_bins, count in product((True, False), counts if settable else ()):
        if not len(repeated := np.flatnonzero(scene.repeats(rows.data(problem.data)))):
            return rows
        for column in settable[:count]:
            rows.cells[repeated, column] = (
                scene.of_same_bin(column, box, rows.cells[repeated, column], random)
                if within_bins
                else random.choice(scene.legal_rows(column, box), len(repeated))
            )
    return rows if attacker.capability.columns.all() else _with_other_bases(attacker, rows)


def _with_other_bases(attacker: Poisoner, rows: PoisonRows) -> PoisonRows:
    """Give each repeated row the fixed columns of a similar real row, which has another label."""
    problem, fixed = attacker.problem, ~attacker.capability.columns
    label = problem.sample.label.codes
    compared = problem.most_relevant(fixed, _COMPARED_COLUMNS).tolist()
    codes = np.stack([problem.sample.codes.column(column).codes for column in compared])
    stakes = np.maximum(problem.entropies.relevance[compared], 1e-3).astype(np.float32)
    repeated = np.flatnonzero(attacker.scene.repeats(rows.data(problem.data)))
    wishes = np.column_stack([rows.bases, label[rows.labels]])
    kinds, sizes = np.unique(wishes[repeated], axis=0, return_counts=True)
    for base, wanted in kinds[np.argsort(-sizes, kind="stable")[:_MOST_SEARCHES]]:
        free = label != wanted
        free[rows.bases[wishes[:, 1] == wanted]] = False
        members = repeated[(wishes[repeated] == (base, wanted)).all(axis=1)][: free.sum()]
        distances = np.where(free, stakes @ (codes != codes[:, [base]]), np.inf)
        rows.bases[members] = np.argsort(distances, kind="stable")[: len(members)]
        rows.cells[np.ix_(members, fixed)] = rows.bases[members, None]
    return rows
