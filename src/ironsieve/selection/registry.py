"""Every method, by name. The command line, the manual's table and the common tests read this."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ironsieve.errors import InputError, unknown
from ironsieve.preparation.problem import Problem
from ironsieve.selection import criteria, linear, relief
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.greedy import Step

Method = Criterion | Callable[[Problem, int], Iterable[Step]]
"""A greedy criterion, or any function that yields picks for a problem, given how many are wanted."""

METHODS: dict[str, Callable[..., Method]] = {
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
    "relief": relief.relief,
    "relieff": relief.relieff,
    "fisher": linear.fisher,
    "lasso": linear.lasso,
    "ridge": linear.ridge,
    "elastic-net": linear.elastic_net,
}


def method_name(method: str) -> str:
    name = str(method).lower().replace("_", "-")
    if name not in METHODS:
        raise unknown("method", method, METHODS)
    return name


def option_names(method: str) -> list[str]:
    return list(inspect.signature(METHODS[method_name(method)]).parameters)


def find_method(method: str, options: Mapping[str, Any]) -> tuple[str, Method]:
    name = method_name(method)
    if stray := [option for option in options if option not in option_names(name)]:
        takes = ", ".join(option_names(name)) or "none"
        raise InputError(f"Method {name!r} has no option {stray[0]!r}. It takes {takes}.")
    return name, METHODS[name](**options)
