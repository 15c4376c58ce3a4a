"""The attacker as every attack reads it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ironsieve.errors import InputError
from ironsieve.lazy import lazy
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.poison.attacks.scene import Scene
from ironsieve.poison.attacks.threat import Capability
from ironsieve.selection.procedure import Procedure
from ironsieve.table.problem import Problem


class Pace(NamedTuple):
    """How much work goes into one poison."""

    plans: int
    """How many the harm attack tries."""
    batches: int
    """How many distinct rows an attack on the count tables makes."""
    refits: tuple[float, ...]
    """After what shares of its rows that attack fits the bins again."""


THOROUGH, BRISK = Pace(12, 24, (0.6, 0.9)), Pace(5, 10, (0.7,))


@dataclass(frozen=True)
class Poisoner:
    """What an attacker sees, can do and aims at."""

    scene: Scene
    """The rows that the attacker sees. Poison refers to them."""
    procedure: Procedure
    capability: Capability
    scale: float = 1.0
    """The rows that the attacker sees, over the rows that there are."""
    target: int | None = None
    pace: Pace = THOROUGH
    sharpness: float = 3.0
    """How much an attack on the count tables favours the closest races over the others."""

    @property
    def problem(self) -> Problem:
        return self.scene.problem

    @property
    def clean_picks(self) -> list[int]:
        """What the method picks from the rows that the attacker sees."""
        return self.scene.result_of(Procedure.picks, self.procedure)

    @property
    def size(self) -> int:
        """How many picks to reckon with."""
        return self.procedure.count if self.procedure.fixed_size else max(1, len(self.clean_picks))

    @property
    def hides(self) -> bool:
        """Whether rows must vary, so that they do not look like colluders."""
        return self.procedure.preparation.robust

    def copies(self, rows: np.ndarray) -> PoisonRows:
        """Make copies of these rows, for an attack to change."""
        return PoisonRows.copies(rows, self.problem.data.features.width)

    def labelled(self, rows: PoisonRows, classes: np.ndarray, random: np.random.Generator) -> PoisonRows:
        """Give the rows these classes."""
        return replace(rows, labels=self.scene.rows_of_classes(classes, random))

    @lazy
    def classes(self) -> np.ndarray:
        """Those that poison can carry."""
        values, allowed = self.problem.data.label.values.tolist(), self.capability.labels
        classes = np.flatnonzero([allowed is None or value in allowed for value in values])
        if not len(classes):
            raise InputError("The attacker's data has no row with a label that the attacker can use.")
        return classes
