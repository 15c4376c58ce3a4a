"""Every method, by name. The command line, the manual's table and the common tests read this."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ironsieve.errors import InputError, unknown
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.method import Method
from ironsieve.selection.methods import clusters, dynamic, fcbf, linear, relief, tree
from ironsieve.selection.subset_search import methods as subsets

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
    "dmifs": dynamic.dmifs,
    "dmifs-interaction": dynamic.dmifs_interaction,
    "cmi-cluster": clusters.cmi_cluster,
    "mici": clusters.mici,
    "fcbf": fcbf.fcbf,
    "cfs": subsets.cfs,
    "focus": subsets.focus,
    "lvf": subsets.lvf,
    "search": subsets.subset_search,
    "wrapper": subsets.wrapper,
    "relief": relief.relief,
    "relieff": relief.relieff,
    "fisher": linear.fisher,
    "correlation": linear.correlation,
    "lasso": linear.lasso,
    "ridge": linear.ridge,
    "elastic-net": linear.elastic_net,
    "tree": tree.tree,
}


def method_name(method: str | Method) -> str:
    if isinstance(method, Criterion):
        return method.name
    if callable(method):
        return getattr(method, "__name__", "custom").strip("<>")
    name = str(method).lower().replace("_", "-")
    if name not in METHODS:
        raise unknown("method", method, METHODS)
    return name


def option_names(method: str | Method) -> list[str]:
    return list(inspect.signature(METHODS[method_name(method)]).parameters) if isinstance(method, str) else []


def find_method(method: str | Method, options: Mapping[str, Any]) -> tuple[str, Method]:
    """A method by its name, or the user's own."""
    name = method_name(method)
    if stray := [option for option in options if option not in option_names(method)]:
        takes = ", ".join(option_names(method)) or "none"
        raise InputError(f"Method {name!r} has no option {stray[0]!r}. It takes {takes}.")
    return name, METHODS[name](**options) if isinstance(method, str) else method
