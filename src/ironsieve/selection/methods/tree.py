"""The method `tree`: selection embedded in a decision tree."""

import numpy as np

from ironsieve.errors import check_number
from ironsieve.heldout.classifiers import Numbers, as_float32
from ironsieve.progress import working
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score
from ironsieve.selection.methods.trees.growing import Grower
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns
from ironsieve.table.problem import Problem


def tree(depth: int | None = None) -> Picker:
    """share of the information gained by an entropy tree's splits"""
    check_number("depth", 1 if depth is None else depth, 1, whole=True)

    def steps(problem: Problem, _: int) -> Steps:
        columns, sample = np.flatnonzero(problem.usable), problem.sample
        with working("Growing a tree"):
            grower = Grower(_sorted(problem, columns), sample.label.codes, sample.weights, by_entropy=True)
            gains = grower.grow(problem.preparation.seed, depth=depth).gains
        scores = np.full(len(problem.usable), -np.inf)
        scores[columns[gains > 0]] = gains[gains > 0] / gains.sum()
        yield from by_score(problem, scores)
        return "the tree splits on no other column"

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def _sorted(problem: Problem, columns: np.ndarray) -> SortedColumns:
    features = problem.data.features
    if features.sparse is not None and (features.sparse.data >= 0).all():
        matrix = features.sparse[:, columns].tocsc()
        matrix.data = as_float32(matrix.data.astype(float))
        return SortedColumns.of_sparse(matrix)
    numbers = Numbers.of(features.dense(), problem.preparation.categorical)
    return SortedColumns.of(numbers.encoded(columns.tolist(), np.arange(features.rows)))
