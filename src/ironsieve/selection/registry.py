"""Every method, by name. The command line, the manual's table and the common tests read this."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ironsieve.errors import InputError, unknown
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion

METHODS: dict[str, Callable[..., Criterion]] = {
    "mim": criteria.mim,
    "mifs": criteria.mifs,
    "mifs-u": criteria.mifs_u,
    "mrmr": criteria.mrmr,
    "nmifs": criteria.nmifs,
    "jmi": criteria.jmi,
    "disr": criteria.disr,
    "jmim": criteria.jmim,
    "njmim": criteria.njmim,
    "if": criteria.informative_fragments,
    "cmim": criteria.cmim,
    "cife": criteria.cife,
    "icap": criteria.icap,
    "cmi": criteria.cmi,
}


def find_method(method: str, options: Mapping[str, Any]) -> tuple[str, Criterion]:
    name = str(method).lower().replace("_", "-")
    if name not in METHODS:
        raise unknown("method", method, METHODS)
    if options:
        accepted = inspect.signature(METHODS[name]).parameters
        if stray := [option for option in options if option not in accepted]:
            takes = f"It takes {', '.join(accepted)}." if accepted else "It takes none."
            raise InputError(f"Method {name!r} has no option {stray[0]!r}. {takes}")
    return name, METHODS[name](**options)
