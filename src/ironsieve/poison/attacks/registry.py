"""Every attack and control, by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ironsieve.errors import unknown
from ironsieve.poison.attacks import controls, direct, gradient
from ironsieve.poison.attacks.harm import harm
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.poison.attacks.threat import Attacker
from ironsieve.selection.methods.linear import LeastSquares

Craft = Callable[[Attacker, int, np.random.Generator], PoisonRows]

DIRECT: dict[str, Craft] = {
    "harm": harm,
    "evict": direct.evict,
    "promote": direct.promote,
    "scramble": direct.scramble,
}
"""These are made against the method in use. The others are the same whatever the method."""
GRADIENT: dict[str, Craft] = {
    "lasso": partial(gradient.gradient_attack, LeastSquares(None, 1.0)),
    "ridge": partial(gradient.gradient_attack, LeastSquares(1.0, 0.0)),
    "elastic-net": partial(gradient.gradient_attack, LeastSquares(None, 0.5)),
}
CONTROLS: dict[str, Craft] = {
    "unoptimised": gradient.unoptimised,
    "flip": controls.flip,
    "noise": controls.noise,
    "clean": controls.clean,
}
ATTACKS = DIRECT | GRADIENT | CONTROLS


def attack_name(kind: str) -> str:
    name = str(kind).lower().replace("_", "-")
    if name not in ATTACKS:
        raise unknown("attack", kind, ATTACKS)
    return name
