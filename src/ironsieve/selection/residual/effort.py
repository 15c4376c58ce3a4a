"""How much work each step of the search gets. The figures were tuned with benchmarks/quality.py."""

from typing import NamedTuple

from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.boosting.trees import Growth

_SMALL_TABLE = 1000
_LARGE_TABLE = 20_000
_MANY_CHOICES = 50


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


def effort_for(table: CodedTable) -> Effort:
    """Size the steps for a table."""
    rows = min(table.rows, int(2 * table.telling_rows()))
    if rows < _SMALL_TABLE:
        # It is learned slowly and partly forgotten again, or its residuals would soon be only noise.
        adoption = Growth(
            trees=2,
            leaves=min(12, max(4, rows * rows // table.rows // 15)),
            rate=0.4,
            caution=2.0,
            memory=0.9,
        )
        return Effort(min(table.rows, 4000), 5, adoption._replace(rate=0.5, caution=1.0), adoption)
    adoption = Growth(trees=4, leaves=16, rate=0.5, caution=2.0, memory=0.9)
    if table.rows >= _LARGE_TABLE:
        adoption = adoption._replace(leaves=32)
        return Effort(table.rows // 4, 6, adoption._replace(trees=3, caution=1.0), adoption)
    if len(table.levels) * table.outputs >= _MANY_CHOICES:
        return Effort(4000, 10, adoption._replace(rate=0.4, caution=1.0), adoption)
    return Effort(4000, 5, adoption._replace(trees=2, rate=0.6, caution=1.0), adoption)
