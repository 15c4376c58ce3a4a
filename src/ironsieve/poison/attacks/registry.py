"""Every attack and control, by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ironsieve.errors import unknown
from ironsieve.poison.attacks import controls, gradient
from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.selection.methods.linear import LeastSquares

Craft = Callable[[Poisoner, int, np.random.Generator], PoisonRows]

AIMED = ("harm", "evict", "promote", "scramble")
"""These are made against the method in use."""
CONTROLS: dict[str, Craft] = {
    "unoptimised": gradient.unoptimised,
    "flip": controls.flip,
    "noise": controls.noise,
    "clean": controls.clean,
}
UNAIMED: dict[str, Craft] = {
    "lasso": partial(gradient.gradient_attack, LeastSquares(None, 1.0)),
    "ridge": partial(gradient.gradient_attack, LeastSquares(1.0, 0.0)),
    "elastic-net": partial(gradient.gradient_attack, LeastSquares(None, 0.5)),
    **CONTROLS,
}
"""These are the same whatever the method."""
ATTACKS = (*AIMED, *UNAIMED)


def attack_name(kind: str) -> str:
    name = str(kind).lower().replace("_", "-")
    if name not in ATTACKS:
        raise unknown("attack", kind, ATTACKS)
    return name
