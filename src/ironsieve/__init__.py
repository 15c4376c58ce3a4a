"""Pick the columns of a table that matter, by mutual information."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Loaded on first use: numba and scikit-learn take a second to import, and `--help` needs neither.
if TYPE_CHECKING:
    from ironsieve import info as info
    from ironsieve import stability as stability
    from ironsieve.errors import InputError as InputError
    from ironsieve.estimator import Selector as Selector
    from ironsieve.evasion.evade import evade as evade
    from ironsieve.evasion.result import Evasion as Evasion
    from ironsieve.poison.attacks.attack import attack as attack
    from ironsieve.poison.attacks.result import Poison as Poison
    from ironsieve.poison.audit.audit import Audit as Audit
    from ironsieve.poison.audit.audit import audit as audit
    from ironsieve.poison.certificates.certify import certify as certify
    from ironsieve.poison.certificates.result import Certificate as Certificate
    from ironsieve.production.check import Check as Check
    from ironsieve.production.check import check as check
    from ironsieve.production.findings import Drift as Drift
    from ironsieve.production.findings import Shortfall as Shortfall
    from ironsieve.production.update import update as update
    from ironsieve.schema.schema import Schema as Schema
    from ironsieve.schema.set_aside import SetAside as SetAside
    from ironsieve.selection.basis import Revision as Revision
    from ironsieve.selection.criterion import Criterion as Criterion
    from ironsieve.selection.criterion import Pair as Pair
    from ironsieve.selection.criterion import ratio as ratio
    from ironsieve.selection.curve import Curve as Curve
    from ironsieve.selection.greedy import Step as Step
    from ironsieve.selection.method import Picker as Picker
    from ironsieve.selection.options import Options as Options
    from ironsieve.selection.result import Pick as Pick
    from ironsieve.selection.result import Selection as Selection
    from ironsieve.selection.select import select as select
    from ironsieve.selection.stopping import Auto as Auto
    from ironsieve.selection.stored.saved import load as load
    from ironsieve.selection.subset_search.space import Space as Space
    from ironsieve.table.binning.bins import Bins as Bins
    from ironsieve.table.fit_bins import fit_bins as fit_bins
    from ironsieve.table.problem import Problem as Problem
    from ironsieve.table.read import read as read
    from ironsieve.table.table import Table as Table
    from ironsieve.validation.validate import Validation as Validation
    from ironsieve.validation.validate import validate as validate

_HOMES = {
    "Bins": "table.binning.bins",
    "InputError": "errors",
    "Selection": "selection.result",
    "Selector": "estimator",
    "Schema": "schema.schema",
    "Table": "table.table",
    "fit_bins": "table.fit_bins",
    "info": "info",
    "read": "table.read",
    "attack": "poison.attacks.attack",
    "Poison": "poison.attacks.result",
    "certify": "poison.certificates.certify",
    "Certificate": "poison.certificates.result",
    "audit": "poison.audit.audit",
    "Audit": "poison.audit.audit",
    "validate": "validation.validate",
    "Validation": "validation.validate",
    "stability": "stability",
    "select": "selection.select",
    "Criterion": "selection.criterion",
    "Pair": "selection.criterion",
    "ratio": "selection.criterion",
    "Auto": "selection.stopping",
    "Options": "selection.options",
    "Picker": "selection.method",
    "Problem": "table.problem",
    "Step": "selection.greedy",
    "Space": "selection.subset_search.space",
    "Check": "production.check",
    "check": "production.check",
    "update": "production.update",
    "load": "selection.stored.saved",
    "Shortfall": "production.findings",
    "Drift": "production.findings",
    "Revision": "selection.basis",
    "Curve": "selection.curve",
    "evade": "evasion.evade",
    "Evasion": "evasion.result",
    "Pick": "selection.result",
    "SetAside": "schema.set_aside",
}
__all__ = list(_HOMES)


def _load(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_HOMES[name]}")
    globals()[name] = module if name in ("info", "stability") else getattr(module, name)
    return globals()[name]


if TYPE_CHECKING:
    __version__: str
else:  # A type checker that saw this would accept any name.
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
