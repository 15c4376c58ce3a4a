"""The defences that an audit sets beside no defence. The attacker knows which one it faces."""

from dataclasses import replace

from ironsieve.errors import unknown
from ironsieve.poison.attacks.against_update import Guard
from ironsieve.poison.attacks.campaign import Campaign
from ironsieve.poison.audit.result import DEFENCES
from ironsieve.table.problem import Problem


def defence_name(name: str) -> str:
    if name not in DEFENCES:
        raise unknown("defence", name, DEFENCES)
    return name


def against_defence(defence: str, campaign: Campaign, hostile: int) -> Campaign:
    """Turn a campaign into one against a victim who expects `hostile` rows. Any other name stands for no defence."""
    victim, procedure = campaign.victim, campaign.attacker.procedure
    if defence == "robust":
        procedure = replace(procedure, preparation=replace(procedure.preparation, robust=True))
        victim = Problem(victim.data, procedure.preparation, victim.workers)
        robust = Campaign.of(victim, procedure, campaign.attacker.capability, campaign.knowledge)
        return robust.aimed(tries=campaign.attacker.tries)
    if defence == "update":
        return campaign.aimed(defence=Guard(campaign.clean_picks, hostile))
    return campaign
