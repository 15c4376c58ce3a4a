"""The options that every verb shares, and the decorator that gives them to a verb."""

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Annotated, Any, TypeVar, cast

from ironsieve.errors import InputError, suggestion
from ironsieve.schema.names import Columns
from ironsieve.selection.registry import METHODS, option_names
from ironsieve.selection.stopping import Stop
from ironsieve.table.options import Option, RowOptions, declared

Verb = TypeVar("Verb", bound=Callable[..., Any])


_OUR_NAMES = {
    "cv": "split",
    "random_state": "seed",
    "n_jobs": "jobs",
    "n_features_to_select": "k",
    "max_features": "k",
    "class_weight": "balance",
}
"""What scikit-learn's options are called here."""


class EstimatorOptions(RowOptions, total=False):
    """The shared options that `Selector` takes before it sees any rows."""

    threshold: Annotated[float | None, Option(None, "Stop before the first pick that scores less.")]
    stop: Annotated[
        Stop | None,
        Option(
            None,
            "A rule of your own: a function of (problem, picks so far, next step) that returns why to stop.",
        ),
    ]
    together: Annotated[
        Sequence[Columns],
        Option(
            (),
            "Lists of columns that are picked together or not at all, such as the indicators of one category. "
            "Each list is scored as one column, and counts once towards k.",
        ),
    ]
    rewrites: Annotated[
        int | None,
        Option(None, "Pick for an attacker who sets this many cells of each attack row to harmless values."),
    ]
    forgeable: Annotated[
        Columns | None,
        Option(
            None,
            'The columns that this attacker can set, by default all; "known" for the list of a known layout; or '
            '"grow:NAME" for an amount that can only grow. Without `rewrites`, all of them are set at once.',
        ),
    ]
    costs: Annotated[
        Mapping[Any, float] | str | os.PathLike | None,
        Option(
            None,
            "What each column costs to collect: a mapping, or a file of names and costs. Other columns cost 1. "
            "Columns that go `together` are paid for once, at the price of the dearest.",
        ),
    ]
    max_cost: Annotated[float | None, Option(None, "The most that all picks may cost.")]
    jobs: Annotated[int | None, Option(None, "Threads. By default one for each core.")]
    options: Annotated[
        Mapping[str, Any] | None,
        Option(
            None,
            'The method\'s own options, such as {"beta": 1} for "mifs". With several methods, each goes to those '
            "that have it. One whose name is not taken here can also be a keyword: beta=1.",
        ),
    ]


class Options(EstimatorOptions, total=False):
    """The keyword arguments that `select`, `validate`, `attack`, `certify` and `audit` share.

    Use this type to write them once for several verbs.

    >>> import ironsieve as iv
    >>> options = iv.Options(bins=5, drop=["x0"])
    >>> iv.select([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1], k=1, **options).names
    ['x1']
    """

    sample_weight: Annotated[Any, Option(None, "How much each row counts.")]


_DEFAULTS: Any = {name: option.default for name, (_, option) in declared(Options).items()}


def with_defaults(options: Options) -> Options:
    """Fill in the options that were not given."""
    together: Any = options.get("together")
    return _DEFAULTS | options | ({"together": together.tolist()} if hasattr(together, "tolist") else {})


def method_options(options: Options) -> Mapping[str, Any]:
    """Find the method's own options among the shared ones."""
    own = options.get("options") or {}
    if not isinstance(own, Mapping):
        raise InputError(f"options must be a dictionary of the method's own options; got {own!r}.")
    return own


def takes_options(shared: type) -> Callable[[Verb], Verb]:
    """Give a function that ends in `**shared` the options of that typed dictionary.

    They show in its signature and docstring. A method's own option that comes as a keyword is moved into
    `options`, and any other keyword is refused with the likely one.
    """

    def decorate(verb: Verb) -> Verb:
        signature = _signature_with(verb, shared)
        names = list(signature.parameters)

        @wraps(verb)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            return verb(
                *arguments, **gather_method_options(keywords, names, verb.__qualname__.partition(".")[0])
            )

        vars(checked)["__signature__"] = signature
        checked.__doc__ = verb.__doc__ and documented(verb.__doc__, shared)
        return cast(Verb, checked)

    return decorate


def gather_method_options(keywords: dict[str, Any], names: list[str], verb: str) -> dict[str, Any]:
    """Move the keywords that are not among `names`, but that some method takes, into `options`."""
    loose = {name: value for name, value in keywords.items() if name not in names}
    if not loose:
        return keywords
    own = method_options(cast(Options, keywords))
    for name in loose:
        if name in _OUR_NAMES and name not in _options_of_any_method():
            raise InputError(f"{verb} has no option {name!r}. Here it is called {_OUR_NAMES[name]}.")
        if name not in _options_of_any_method():
            raise InputError(
                f"{verb} has no option {name!r}. {suggestion(name, [*names, *_options_of_any_method()])}"
            )
        if name in own:
            raise InputError(f"{name!r} is given twice: as a keyword, and in options.")
    return {name: keywords[name] for name in keywords if name not in loose} | {"options": {**own, **loose}}


@cache
def _options_of_any_method() -> list[str]:
    return sorted({name for method in METHODS for name in option_names(method)})


def _signature_with(verb: Callable[..., Any], shared: type) -> inspect.Signature:
    signature = inspect.signature(verb)
    *own, _ = signature.parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
        for name, (kind, option) in declared(shared).items()
    ]
    return signature.replace(parameters=[*own, *added])


def documented(docstring: str, shared: type) -> str:
    """Add the shared options to the end of a docstring's `Args` section."""
    lines = (
        textwrap.fill(f"{name}: {option.meaning}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, (_, option) in declared(shared).items()
    )
    return re.sub(r"Args:(\n.+)+", lambda args: "\n".join([args[0], *lines]), inspect.cleandoc(docstring))
