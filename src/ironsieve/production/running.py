"""Read what the user's own detector said about each row."""

from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.heldout.judge import Losses
from ironsieve.production.gate import Gate, Shortfalls
from ironsieve.schema.labels import two_classes
from ironsieve.schema.names import spelling_key
from ironsieve.table.families import values_for_rows

_FLAGS = {"0": False, "1": True, "false": False, "true": True}


def running_beside_retrained(gate: Gate, picks: list[int], predictions: Any) -> Shortfalls:
    """Compare these predictions with those of a detector that is trained again on the picks."""
    judge, label = gate.judge, gate.label
    said = values_for_rows(gate.problem.data, predictions, "predictions")[0]
    retrained = judge.losses(picks)
    if said.has_missing or (judge.scale and not said.ordered):
        raise InputError(f"predictions must hold a {'number' if judge.scale else 'class'} for every row.")
    if judge.scale:
        numbers = said.spelled_out().clip(judge.scale.low, judge.scale.high)
        return gate.compare(judge.losses_of(numbers[:, None]), retrained)
    keys, classes = (list(map(_key, each.values.tolist())) for each in (said, judge.data.label))
    known = {
        *classes,
        *map(_key, (*(label.classes or ()), *(two_classes(label.benign) if label.benign else ()))),
    }
    are_flags = judge.benign is not None and _FLAGS.keys() >= set(keys) and not known >= set(keys)
    if not are_flags and (known.isdisjoint(keys) or (said.ordered and not known >= set(keys))):
        raise InputError(
            "predictions must hold classes or, if a class is harmless, flags that are true for any other; got "
            f"{next(each for each in said.values.tolist() if _key(each) not in known)!r}."
        )
    if judge.benign is None:
        codes = np.array([classes.index(key) if key in classes else -1 for key in keys])
        wrong = codes[said.partition.codes] != judge.truth
        return gate.compare(Losses.alike(wrong), Losses.alike(retrained.wrong))
    harmless = {classes[judge.benign], *map(_key, label.benign)}
    alarms = np.array([_FLAGS[key] if are_flags else key not in harmless for key in keys])
    wrong = alarms[said.partition.codes] == (judge.truth == judge.benign)
    return gate.compare(Losses.alike(wrong), Losses.alike(retrained.misjudged))


def _key(value: object) -> str:
    return spelling_key(str(value)).removesuffix(".0").removesuffix(".")
