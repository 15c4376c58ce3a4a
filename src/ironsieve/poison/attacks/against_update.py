"""`update`, in the form in which an attacker can try poison on it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ironsieve.production.gate import Gate
from ironsieve.production.guard import revise
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.procedure import Procedure
from ironsieve.table.problem import Problem


def updating(
    procedure: Procedure, width: int, saved: Sequence[int], hostile: int | float, reselect: bool = False
) -> Procedure:
    """Make the procedure whose picks are those of a first update of the `saved` ones, in a table of this width.

    With `reselect`, the update also runs `procedure`, and may give up the picks that this has not.
    """

    def steps(problem: Problem, _: int) -> list[Step]:
        fresh = procedure.picks(problem) if reselect else None
        # An attacker may see fewer rows than the victim expects to be hostile.
        gate = Gate(problem, min(hostile, problem.data.rows - 1), also={*saved, *(fresh or ())})
        return [Step(column, 0.0, -math.inf) for column in revise(gate, saved, fresh).picks]

    method = Picker(steps, finds_size=True)
    return replace(procedure, method=method, count=width, count_is_asked=False, least=0)
