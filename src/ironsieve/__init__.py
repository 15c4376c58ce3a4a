"""Pick the columns of a table that matter, by mutual information."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Loaded on first use: numba and scikit-learn take a second to import, and `--help` needs neither.
if TYPE_CHECKING:
    from ironsieve import info as info
    from ironsieve.binning.bins import Bins as Bins
    from ironsieve.certificates.certify import certify as certify
    from ironsieve.errors import InputError as InputError
    from ironsieve.estimator import Selector as Selector
    from ironsieve.evaluation.attack import attack as attack
    from ironsieve.evaluation.audit.audit import Audit as Audit
    from ironsieve.evaluation.audit.audit import audit as audit
    from ironsieve.evaluation.check.check import Check as Check
    from ironsieve.evaluation.check.check import check as check
    from ironsieve.evaluation.update.update import update as update
    from ironsieve.evaluation.validation.validate import Validation as Validation
    from ironsieve.evaluation.validation.validate import validate as validate
    from ironsieve.info import stability as stability
    from ironsieve.preparation.fit_bins import fit_bins as fit_bins
    from ironsieve.preparation.problem import Problem as Problem
    from ironsieve.results.basis import Revision as Revision
    from ironsieve.results.certificate import Certificate as Certificate
    from ironsieve.results.check import Drift as Drift
    from ironsieve.results.check import Shortfall as Shortfall
    from ironsieve.results.poison import Poison as Poison
    from ironsieve.results.saved import load as load
    from ironsieve.results.selection import Pick as Pick
    from ironsieve.results.selection import Selection as Selection
    from ironsieve.results.set_aside import SetAside as SetAside
    from ironsieve.schema.schema import Schema as Schema
    from ironsieve.selection.criterion import Criterion as Criterion
    from ironsieve.selection.criterion import Pair as Pair
    from ironsieve.selection.criterion import ratio as ratio
    from ironsieve.selection.greedy import Step as Step
    from ironsieve.selection.method import Picker as Picker
    from ironsieve.selection.options import Options as Options
    from ironsieve.selection.select import select as select
    from ironsieve.selection.stopping import Auto as Auto
    from ironsieve.selection.subset_search.space import Space as Space
    from ironsieve.tables.read import read as read
    from ironsieve.tables.table import Table as Table

_HOMES = {
    "Bins": "binning.bins",
    "InputError": "errors",
    "Selection": "results.selection",
    "Selector": "estimator",
    "Schema": "schema.schema",
    "Table": "tables.table",
    "fit_bins": "preparation.fit_bins",
    "info": "info",
    "read": "tables.read",
    "attack": "evaluation.attack",
    "Poison": "results.poison",
    "certify": "certificates.certify",
    "Certificate": "results.certificate",
    "audit": "evaluation.audit.audit",
    "Audit": "evaluation.audit.audit",
    "validate": "evaluation.validation.validate",
    "Validation": "evaluation.validation.validate",
    "stability": "info.stability",
    "select": "selection.select",
    "Criterion": "selection.criterion",
    "Pair": "selection.criterion",
    "ratio": "selection.criterion",
    "Auto": "selection.stopping",
    "Options": "selection.options",
    "Picker": "selection.method",
    "Problem": "preparation.problem",
    "Step": "selection.greedy",
    "Space": "selection.subset_search.space",
    "Check": "evaluation.check.check",
    "check": "evaluation.check.check",
    "update": "evaluation.update.update",
    "load": "results.saved",
    "Shortfall": "results.check",
    "Drift": "results.check",
    "Revision": "results.basis",
    "Pick": "results.selection",
    "SetAside": "results.set_aside",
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
