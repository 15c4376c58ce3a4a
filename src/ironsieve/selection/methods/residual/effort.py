"""How much work each step of the search gets. The figures were tuned with benchmarks/quality.py."""

from typing import NamedTuple

from ironsieve.boosting.trees import Growth

_SMALL_TABLE = 1000
_LARGE_TABLE = 20_000


class Effort(NamedTuple):
    """The size of a step.

    Attributes:
        batch_rows: About how many rows the trees of one step learn from.
        candidates: How many of the most promising columns get a trial.
        trial: The trees that a candidate is tried with.
        adoption: The trees that the winner adds to the models, in one round.
    """

    batch_rows: int
    candidates: int
    trial: Growth
    adoption: Growth


def effort_for(rows: int) -> Effort:
    """A small table is learned slowly and partly forgotten again, or its residuals would soon be only noise."""
    if rows < _SMALL_TABLE:
        leaves = min(12, max(4, rows // 15))
        return Effort(rows, 5, Growth(2, leaves, 0.5, 1.0, 0.85), Growth(2, leaves, 0.4, 2.0, 0.85))
    if rows < _LARGE_TABLE:
        return Effort(4000, 5, Growth(2, 16, 0.6, 1.0, 0.95), Growth(4, 16, 0.5, 2.0, 0.95))
    return Effort(rows // 4, 6, Growth(3, 32, 0.5, 1.0, 0.95), Growth(4, 32, 0.5, 2.0, 0.95))
