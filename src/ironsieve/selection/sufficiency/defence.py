"""A first selection from rows that may be poisoned, which goes on until the gate passes."""

from functools import partial

from ironsieve.preparation.problem import Problem
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Method, PickFunction, Steps, steps_of
from ironsieve.selection.together import Bundles


def until_enough(method: Method, bundles: Bundles, hostile: int | float, tolerance: float) -> PickFunction:
    """Follow a method's picks with those that the honest rows need, whichever `hostile` rows are poison."""
    return partial(_steps, method, bundles, hostile, tolerance)


def _steps(
    method: Method, bundles: Bundles, hostile: int | float, tolerance: float, problem: Problem, k: int
) -> Steps:
    from ironsieve.selection.sufficiency.closing import closing_steps
    from ironsieve.selection.sufficiency.gate import Gate

    steps: list[Step] = list(steps_of(method, problem, k))
    picks = [step.column for step in steps]
    gate = Gate(problem, hostile, tolerance, also=picks)
    steps += closing_steps(gate, picks, k - len(picks), bundles)
    yield from steps
    verdict = gate.verdict(step.column for step in steps)
    whichever = f"whichever {gate.hostile:,} rows are hostile"
    if verdict.failures:
        return (
            f"the picks cannot be shown to be enough, {whichever}, and no other column helps. Beside all columns, "
            f"{verdict.failures[0]}"
        )
    return f"the picks are enough, {whichever}. Beside all columns, {verdict.overall[0]}"
