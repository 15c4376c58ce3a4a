"""Note a selection's arguments without its rows or the user's code, and give them again later."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.heldout.forgeable import GROW, Attacker
from ironsieve.selection.basis import Settings
from ironsieve.selection.budget import Budget
from ironsieve.selection.options import Options, with_defaults
from ironsieve.selection.together import Bundles
from ironsieve.table.data import Data
from ironsieve.table.options import Preparation

_COLUMN_OPTIONS = ("include", "drop", "keep", "categorical")
_PLAIN_OPTIONS = "bins debias balance cap robust seed threshold scoring split max_cost rewrites".split()
_OTHER_OPTIONS = ("stop", "trusted", "sample_weight")
_DEFAULTS: Mapping[str, Any] = with_defaults({})
_PLAIN = (str, int, float, type(None), np.number, np.bool_)
_CANNOT_DO_WITHOUT = {"method", "stop", "bins", "options"}


def settings_of(
    method: object,
    k: object,
    options: Mapping[str, Any],
    data: Data,
    preparation: Preparation,
    bundles: Bundles,
    budget: Budget | None,
    attacker: Attacker | None,
) -> Settings:
    """Keep the arguments that are plain values, and name the others."""
    kept: dict[str, Any] = {"k": list(k) if isinstance(k, tuple) else k}
    unsaved = [name for name in _OTHER_OPTIONS if options.get(name) is not None]
    unsaved += ["method"] * (not isinstance(method, str))
    for name in _PLAIN_OPTIONS:
        if (value := options.get(name, _DEFAULTS[name])) is not _DEFAULTS[name]:
            if not isinstance(value, _PLAIN):
                unsaved.append(name)
            elif value != _DEFAULTS[name]:
                kept[name] = value
    for name in _COLUMN_OPTIONS:
        if columns := getattr(preparation, name):
            kept[name] = list(map(data.features.name, dict.fromkeys(columns)))
    if bundles:
        kept["together"] = [list(map(data.features.name, bundle)) for bundle in bundles]
    if budget and options.get("costs") is not None:
        kept["costs"] = [[data.features.name(column), cost] for column, cost in budget.costs.items()]
    if attacker and attacker.forgeable is not None:
        kept["forgeable"] = list(map(data.features.name, attacker.forgeable))
        kept["growing"] = list(map(data.features.name, attacker.growing))
    if data.source_column is not None:
        kept["groups"] = data.source_column
    elif data.sources:
        unsaved.append("groups")
        kept.pop("cap", None)
    if data.split and options.get("by") is not None:
        if data.split.column is not None:
            kept["by"] = data.split.column
        else:
            unsaved.append("by")
    if "by" in unsaved or ("groups" in unsaved and options.get("split") == "group"):
        kept.pop("split", None)
    if "split" in unsaved:
        kept.pop("by", None)
    if own := options.get("options"):
        if all(isinstance(value, _PLAIN) for value in own.values()):
            kept["options"] = dict(own)
        else:
            unsaved.append("options")
    return Settings(kept, tuple(unsaved))


def saved_options(settings: Settings, renamed: Mapping[str, Any]) -> Options:
    """Give the saved options as a verb takes them. `renamed` has the present name for the text of a saved one."""

    def references(names: list[Any]) -> list[str]:
        return [f"name:{renamed[str(name)]}" for name in names if str(name) in renamed]

    saved = settings.options
    options: Any = {name: saved[name] for name in (*_PLAIN_OPTIONS, "options") if name in saved}
    options |= {name: references(saved[name]) for name in _COLUMN_OPTIONS if name in saved}
    if "together" in saved:
        options["together"] = list(map(references, saved["together"]))
    if "forgeable" in saved:
        growing = [GROW + each for each in references(saved.get("growing", []))]
        options["forgeable"] = references(saved["forgeable"]) + growing
    if "costs" in saved:
        options["costs"] = {each: cost for name, cost in saved["costs"] for each in references([name])}
    for name in saved.keys() & {"groups", "by"}:
        options[name] = f"name:{renamed.get(str(saved[name]), saved[name])}"
    return options


def check_repeatable(settings: Settings, given: Mapping[str, Any]) -> list[str]:
    """Refuse to select again without code that was not saved. Returns notes on the rows that were not."""
    absent = [name for name in settings.unsaved if given.get(name) is None]
    if needed := sorted(_CANNOT_DO_WITHOUT.intersection(absent)):
        raise InputError(
            f"The selection was made with your own {needed[0]}=, which a saved selection does not hold. Give "
            "it again."
        )
    return [f"The saved selection was made with {name}=, and this update without." for name in absent]
