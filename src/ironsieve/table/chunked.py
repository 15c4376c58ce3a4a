"""Old names, until their last users have gone."""

from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

ChunkedData = Data


class ChunkedProblem(Problem):
    pass
