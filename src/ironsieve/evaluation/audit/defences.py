"""The defences that an audit sets beside no defence. The attacker knows which one it faces."""

from dataclasses import replace

from ironsieve.attacks.campaign import Campaign
from ironsieve.errors import unknown
from ironsieve.evaluation.update.as_defence import Guard
from ironsieve.preparation.problem import Problem
from ironsieve.results.audit import DEFENCES
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import Procedure


def defence_name(name: str) -> str:
    if name not in DEFENCES:
        raise unknown("defence", name, DEFENCES)
    return name


def against_defence(defence: str, campaign: Campaign, options: Options, hostile: int) -> Campaign:
    """Turn a campaign into one against a victim who expects `hostile` rows. Any other name stands for no defence."""
    victim, procedure = campaign.victim, campaign.attacker.procedure
    if defence == "robust":
        procedure = replace(procedure, preparation=replace(procedure.preparation, robust=True))
        victim = Problem(victim.data, procedure.preparation, victim.workers)
        robust = Campaign.of(victim, procedure, campaign.attacker.capability, campaign.knowledge)
        return robust.aimed(tries=campaign.attacker.tries)
    if defence == "hostile":
        own = options | {"hostile": hostile, "options": None, "threshold": None, "stop": None}
        return campaign.aimed(
            procedure=Procedure.of(victim.data, procedure.preparation, "residual", "auto", own)
        )
    if defence == "update":
        return campaign.aimed(defence=Guard(campaign.clean_picks, hostile))
    return campaign
