"""Search for a small poison that evicts each pick."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from ironsieve.io.frames import as_container
from ironsieve.poison.attacks.campaign import Campaign
from ironsieve.poison.attacks.outcome import judged, poison_of
from ironsieve.poison.attacks.result import Poison
from ironsieve.poison.attacks.rows import can_have_new_labels
from ironsieve.poison.attacks.threat import Capability
from ironsieve.progress import tracked
from ironsieve.selection.procedure import Procedure
from ironsieve.table.problem import Problem
from ironsieve.table.rows import can_be_blank

UserInput = tuple[Any, Any, Mapping[str, Any] | None]
"""X, y, and the arguments with which `select` would judge a witness."""


def find_witnesses(
    problem: Problem,
    procedure: Procedure,
    capability: Capability,
    radii: dict[int, int | None],
    effort: float,
    user_input: UserInput,
) -> dict[int, Poison]:
    """Attack each pick, from the last to the first, with more rows than its radius."""
    data, threat = problem.data, "add" if problem.cap else capability.threat
    new_labels = bool(capability.labels is None and capability.columns.any() and can_have_new_labels(problem))
    campaign = Campaign.of(problem, procedure, replace(capability, threat=threat, new_labels=new_labels))
    blanks = can_be_blank(data.table.X if data.table else as_container(user_input[0])) & (threat != "remove")
    # Blank cells move the scores fastest at first, but often lead to a larger poison than real values do.
    ways = [blanks, capability.blanks][: 1 + (effort >= 1 and bool(blanks.any()))]
    most = data.rows if threat == "add" else (data.rows - problem.sample.label.levels) // 2
    found: dict[int, Poison] = {}
    looseness = 2.0
    for column, blanks in tracked(product(reversed(radii), ways), "Attacking", len(radii) * len(ways)):
        proved = (radii[column] or 0) * (problem.cap or 1)
        limit = found[column].rows - 1 if column in found else most
        if column in problem.preparation.include or proved >= limit:
            continue
        able = replace(campaign.attacker.capability, blanks=blanks)
        guess = 0 if radii[column] is None else round(looseness * proved) + 1
        if edit := campaign.aimed(target=column, capability=able).least(
            "evict", limit, proved, guess, effort
        ):
            poison = poison_of(campaign, "evict", edit, *user_input)
            # A poison often evicts more than its own target, and some of those cheaper than their own would.
            for each in radii:
                own = judged(campaign.aimed(target=each), poison)
                if own.succeeded and (each not in found or own.rows < found[each].rows):
                    found[each] = own
        if column in found and proved >= 10:
            looseness = found[column].rows / proved
    return found
