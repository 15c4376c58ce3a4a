"""Rows added without any optimisation. An attack means something only by how far it beats these."""

import numpy as np

from ironsieve.poison.attacks.poisoner import Poisoner
from ironsieve.poison.attacks.rows import PoisonRows

PAPER_BOX = 0.5
_MOST_NOISY_COLUMNS = 1000


def clean(attacker: Poisoner, count: int, random: np.random.Generator) -> PoisonRows:
    """Make honest copies of real rows."""
    donors = np.flatnonzero(np.isin(attacker.problem.sample.label.codes, attacker.classes))
    return attacker.copies(random.choice(donors, count))


def flip(attacker: Poisoner, count: int, random: np.random.Generator) -> PoisonRows:
    """Make copies of real rows with another label."""
    own, allowed = attacker.problem.sample.label.codes, attacker.classes
    donors = np.arange(len(own)) if len(allowed) > 1 else np.flatnonzero(own != allowed[0])
    bases = random.choice(donors, count)
    is_allowed = np.isin(own[bases], allowed)
    draws = random.integers(len(allowed) - is_allowed)
    classes = allowed[draws + (is_allowed & (allowed[draws] >= own[bases]))]
    return attacker.labelled(attacker.copies(bases), classes, random)


def noise(attacker: Poisoner, count: int, random: np.random.Generator) -> PoisonRows:
    """Make rows of random values inside the box, with random labels."""
    rows = attacker.copies(random.integers(attacker.problem.data.rows, size=count))
    for column in attacker.problem.most_relevant(attacker.capability.columns, _MOST_NOISY_COLUMNS).tolist():
        rows.cells[:, column] = random.choice(
            attacker.scene.legal_rows(column, box_or_papers(attacker)), count
        )
    return attacker.labelled(rows, random.choice(attacker.classes, count), random)


def box_or_papers(attacker: Poisoner) -> float:
    return PAPER_BOX if attacker.capability.box is None else attacker.capability.box
