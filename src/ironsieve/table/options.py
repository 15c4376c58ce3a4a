"""The options that say how rows become codes."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypedDict, get_args

from ironsieve.errors import InputError, check_number
from ironsieve.schema.names import Columns
from ironsieve.schema.schema import Task
from ironsieve.table.binning.rules import BinsOption
from ironsieve.table.data import Data
from ironsieve.table.loading import trusted_rows
from ironsieve.table.saved_bins import as_frozen


class Option(NamedTuple):
    """An option's default, and what `help` says of it."""

    default: Any
    meaning: str


class RowOptions(TypedDict, total=False):
    """The options that every verb takes to prepare rows. One that is added here reaches them all."""

    bins: Annotated[
        BinsOption,
        Option(
            "auto",
            '"auto" or a number for quantile bins; "mdl"; "uniform"; the result of `fit_bins`; or None, which '
            "takes each distinct value as a category and turns every guard off.",
        ),
    ]
    debias: Annotated[
        bool,
        Option(True, "Take from each score what chance alone would give. False gives the plug-in formulas."),
    ]
    balance: Annotated[
        bool | float,
        Option(
            False,
            "Give the classes equal weight, but no row more than 10 times (or this many times) the weight of a "
            "row in the largest class.",
        ),
    ]
    task: Annotated[
        Task,
        Option("auto", '"classification", or "regression" for a numeric y. "auto" judges by its values.'),
    ]
    like: Annotated[
        Any,
        Option(
            None,
            "A `Selection` or a `Table`, whose column types, label and set-aside columns are applied by name. "
            "Nothing is judged again, and cells that do not fit are counted. A selection's bins are applied too, "
            'unless `bins` names a rule, such as "quantile".',
        ),
    ]
    include: Annotated[Columns, Option((), "Columns to pick first, in this order. They count towards k.")]
    drop: Annotated[Columns, Option((), "Columns never to pick.")]
    keep: Annotated[
        Columns, Option((), "Columns that stay candidates even if they look like constants, copies or leaks.")
    ]
    categorical: Annotated[Columns, Option((), "Numeric columns whose values are names, such as ports.")]
    groups: Annotated[
        Any,
        Option(
            None,
            "Each row's source (a host, a sensor, a day), or the column that names it. No source then weighs "
            "more than `cap` rows.",
        ),
    ]
    split: Annotated[
        Any,
        Option(
            "stratified",
            'How rows are held out: "stratified", "group", "time", "family" (one kind of attack at a time), or '
            "a scikit-learn splitter. Copies of a row, and the rows of one of `groups`, stay in one fold.",
        ),
    ]
    by: Annotated[
        Any,
        Option(
            None,
            "Each row's group, time or family for `split`, or the column that names it. By default `groups`, "
            "the order of the rows, or the label as written.",
        ),
    ]
    scoring: Annotated[
        Any,
        Option(
            None,
            "The held-out score: a scikit-learn scorer or its name, a function of (y_true, y_pred), or "
            '"detection@1%" for the attacks detected at that false-alarm rate. By default "explained", the '
            "share of the label's variance that is explained, in which each class counts alike.",
        ),
    ]
    cap: Annotated[
        int | None,
        Option(None, "The most rows that a source counts for. By default about a typical source's."),
    ]
    robust: Annotated[
        bool,
        Option(False, "Leave out the rows that look like poison. The result lists them as `distrusted`."),
    ]
    trusted: Annotated[
        Any,
        Option(
            None,
            "Rows known to be clean, which make `robust` better: a mask or positions of rows of X, or other "
            "data as (X, y) or from `read`.",
        ),
    ]
    seed: Annotated[int, Option(0, "For whatever is drawn at random.")]


def declared(options: type) -> dict[str, tuple[Any, Option]]:
    """List the type and the description of each option in a typed dictionary."""
    return {name: get_args(hint) for name, hint in options.__annotations__.items()}


_DEFAULTS: Any = {name: option.default for name, (_, option) in declared(RowOptions).items()}


@dataclass(frozen=True)
class Preparation:
    """How rows become codes, with columns given by position."""

    bins: BinsOption
    balance: bool | float
    include: tuple[int, ...]
    drop: tuple[int, ...]
    keep: tuple[int, ...]
    categorical: tuple[int, ...]
    seed: int
    cap: int | None
    robust: bool
    trusted: Data | None
    debias: bool = True
    scoring: Any = None

    @staticmethod
    def of(data: Data, given: RowOptions | None = None) -> "Preparation":
        """Check the options against the rows, and find the columns that they name."""
        options: RowOptions = _DEFAULTS | (given or {})
        check_number("seed", options["seed"], 0, whole=True)
        if options["cap"] is not None:
            check_number("cap", options["cap"], 1, whole=True)
            if data.sources is None:
                raise InputError("A cap needs groups, which say whose weight to cap.")
        find = data.find
        forced = find(options["include"])
        dropped = find(options["drop"])
        kept = find(options["keep"]) + find(
            data.table.find(data.table.roles.keep) if data.table and data.table.roles else ()
        )
        if both := set(dropped) & {*forced, *kept}:
            raise InputError(f"Column {data.features.name(min(both))!r} is both dropped and asked for.")
        trusted = None if options["trusted"] is None else trusted_rows(options["trusted"], data)
        bins, categorical = options["bins"], tuple(find(options["categorical"]))
        if data.origin and data.origin.bins and bins == "auto":
            ruled_out = {*data.set_aside, *dropped}.difference(forced, kept)
            bins = as_frozen(data.origin.bins, data.features.width, ruled_out, categorical) or bins
        return Preparation(
            bins=bins,
            balance=options["balance"],
            include=tuple(forced),
            drop=tuple(dropped),
            keep=tuple(kept),
            categorical=categorical,
            seed=options["seed"],
            cap=options["cap"],
            robust=bool(options["robust"]) or trusted is not None,
            trusted=trusted,
            debias=bool(options["debias"]),
            scoring=options["scoring"],
        )
