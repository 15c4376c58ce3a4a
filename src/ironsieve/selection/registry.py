"""Every method, by name. The command line, the manual's table and the common tests read this."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ironsieve.errors import InputError, suggestion, unknown
from ironsieve.selection import criteria
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.method import Method, as_picker
from ironsieve.selection.methods import clusters, dynamic, fcbf, linear, quotients, relevant, relief, tree
from ironsieve.selection.residual.method import residual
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
    "residual": residual,
    "relevant": relevant.relevant,
    "miq": quotients.miq,
    "gain-ratio": quotients.gain_ratio,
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
    """Find the name that results give a method."""
    if isinstance(method, Criterion):
        return method.name
    if callable(method):
        return getattr(as_picker(method).steps, "__name__", "custom").strip("<>")
    name = str(method).lower().replace("_", "-")
    if name not in METHODS:
        raise unknown("method", method, METHODS)
    return name


def option_names(method: str | Method) -> list[str]:
    """List a method's own options. One that the user made has none."""
    return list(inspect.signature(METHODS[method_name(method)]).parameters) if isinstance(method, str) else []


def check_options(methods: Sequence[str | Method], options: Iterable[str]) -> None:
    """Refuse an option that none of these methods has."""
    for option in options:
        known = dict.fromkeys(name for method in methods for name in option_names(method))
        if option not in known:
            who = (
                f"Method {method_name(methods[0])!r} has no"
                if len(methods) == 1
                else "None of the methods has an"
            )
            raise InputError(
                f"{who} option {option!r}. {suggestion(option, known) if known else 'There are none.'}"
            )


def find_method(method: str | Method, options: Mapping[str, Any]) -> tuple[str, Method]:
    """Make a method from its name and its own options, or pass on the user's own. Returns its name too."""
    check_options([method], options)
    name = method_name(method)
    return name, METHODS[name](**options) if isinstance(method, str) else method
