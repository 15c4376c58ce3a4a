"""Turn an edit into what the user gets: rows in the input's form, and what `select` makes of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.poison.attacks.campaign import Campaign
from ironsieve.poison.attacks.damage import Damage
from ironsieve.poison.attacks.export import exported
from ironsieve.poison.attacks.replay import replayed
from ironsieve.poison.attacks.result import Poison
from ironsieve.poison.attacks.rows import Edit
from ironsieve.schema.set_aside import IDENTIFIER, ROW_NUMBER
from ironsieve.selection.procedure import Procedure

_MOST_JUDGED_ROWS = 60_000


def poison_of(
    campaign: Campaign, kind: str, edit: Edit, X: Any, y: Any, asked: Mapping[str, Any] | None
) -> Poison:
    """Export an edit, and select again with the arguments `asked`. X and y are what `campaign.origin` was made of."""
    victim, procedure = campaign.victim.problem, campaign.attacker.procedure
    data, cap, sent = victim.data, victim.cap, campaign.sent(edit)
    fresh = {name: 1 for name, why in victim.set_aside if why.kind in (IDENTIFIER.kind, ROW_NUMBER.kind)}
    if cap and data.source_column is not None:
        fresh[data.source_column] = cap
    poison = Poison(
        *exported(sent.added, campaign.origin, X, y, fresh),
        groups=np.array([f"added source {row // cap}" for row in range(len(sent.added))], object)
        if cap
        else None,
        removed=data.in_x(sent.removed),
        kind=kind,
        target=None,
        rows=len(edit),
        before=campaign.victim.result_of(Procedure.selection, procedure),
        after=procedure.selection(campaign.poisoned(edit)),
        succeeded=False,
    )
    return poison if asked is None else replace(poison, after=replayed(poison, data, asked))


def judged(campaign: Campaign, poison: Poison) -> Poison:
    """Decide from its two selections whether the poison did what the attacker wants."""
    victim, target = campaign.victim.problem, campaign.attacker.target
    # In a file, positions in X shift if the poison changes what is set aside. Names do not.
    names = set(poison.after.names)
    after = [column for column, name in enumerate(victim.data.features.names) if name in names]
    if poison.kind != "harm":
        name = None if target is None else victim.data.features.name(target)
        met = bool(poison.evicted) if target is None else campaign.met(poison.kind, after)
        return replace(poison, target=name, succeeded=met)
    damage = Damage.on_halves(victim, _MOST_JUDGED_ROWS, stream=2)
    clean, poisoned = damage.mistakes(poison.before.indices), damage.mistakes(after)
    return replace(
        poison, succeeded=poisoned.loss > clean.loss, mistakes_before=clean, mistakes_after=poisoned
    )
