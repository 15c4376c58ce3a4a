"""What an attacker knows and can do: the options, and what they mean for some rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, cast

import numpy as np

from ironsieve.errors import InputError, check_number
from ironsieve.heldout.folds import stratified_share
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.schema.labels import find_class
from ironsieve.schema.names import Columns, listed_references
from ironsieve.selection.options import Options
from ironsieve.table.data import Data
from ironsieve.table.loading import more_rows
from ironsieve.table.options import Option, declared
from ironsieve.table.table import Table

Threat = Literal["add", "remove", "change"]
Knowledge = str | float | Data


class LimitOptions(Options, total=False):
    """The options of `select`, and the limits on what an attacker can put in a row."""

    columns: Annotated[
        Columns, Option(None, "Those that the attacker can set. The others keep the values of a real row.")
    ]
    labels: Annotated[object, Option(None, "Those that the poison can carry.")]
    box: Annotated[
        float | None,
        Option(
            None,
            "How far from its mean a continuous column may be set, in standard deviations. By default the attacks "
            "that aim at the method are free, and the others have 0.5.",
        ),
    ]
    real_rows: Annotated[
        bool,
        Option(
            False, "The attacker sets no value, and only chooses which real rows to send, and their labels."
        ),
    ]


class AttackOptions(LimitOptions, total=False):
    """Those, and what the attacker wants and knows."""

    target: Annotated[Hashable, Option(None, "The column to promote or, for any other kind, to evict.")]
    knowledge: Annotated[
        str | float | Table | tuple,
        Option(
            "perfect",
            '"perfect"; a share of the rows; "none", which leaves only each column\'s values; or the attacker\'s own '
            "data, as (X, y) or from `read`. Poison made from own data comes in that data's container.",
        ),
    ]


def of_select(options: LimitOptions) -> Options:
    """Keep the options that describe the selection, and not the attacker."""
    return cast(Options, {name: value for name, value in options.items() if name in declared(Options)})


@dataclass(frozen=True)
class Capability:
    """What an attacker can do to the rows."""

    columns: np.ndarray
    """Which the attacker can set. The others keep the values of a real row."""
    labels: tuple[Any, ...] | None
    """Which the poison can carry; None for any."""
    box: float | None
    """How far from its mean a continuous column may be set, in standard deviations."""
    blanks: np.ndarray
    """Which columns the attacker can also leave empty."""
    threat: Threat = "add"
    new_labels: bool = False
    """Whether poison can also carry a label that no row has."""

    @staticmethod
    def of(data: Data, options: LimitOptions) -> "Capability":
        """Check the limits against the rows."""
        columns, labels, box = options.get("columns"), options.get("labels"), options.get("box")
        if options.get("real_rows") and (columns is not None or box is not None):
            raise InputError(
                "An attacker who sends real rows sets no values, so columns and box do not apply."
            )
        settable = np.full(data.features.width, columns is None and not options.get("real_rows"))
        settable[data.find(columns)] = True
        if box is not None and box != np.inf:
            check_number("box", box, 0)
        if labels is None:
            return Capability(settable, None, box, np.zeros_like(settable))
        if data.regression:
            raise InputError("A numeric label has no classes to limit the attacker to.")
        classes = [
            find_class(each, data.label.values.tolist()) for each in listed_references(labels) or [None]
        ]
        return Capability(settable, tuple(classes), box, np.zeros_like(settable))


def knowledge_of(data: Data, options: AttackOptions) -> Knowledge:
    """Check the option `knowledge`, and load any rows that it gives."""
    given = options.get("knowledge", "perfect")
    if isinstance(given, Table | tuple):
        return more_rows(given, data, "attacker's")
    is_share = isinstance(given, int | float) and not isinstance(given, bool) and 0 < given <= 1
    if not (is_share or (isinstance(given, str) and given in ("perfect", "none"))):
        raise InputError(
            f"knowledge must be 'perfect', 'none', a share of the rows or other data; got {given!r}."
        )
    return given


def view_of(
    data: Data, knowledge: Knowledge, capability: Capability, random: np.random.Generator
) -> PoisonRows | None:
    """Make the victim's rows as the attacker sees them. None if that is all as they are, or none of them."""
    if isinstance(knowledge, int | float):
        return PoisonRows.copies(
            stratified_share(data.label.partition, knowledge, random), data.features.width
        )
    if isinstance(knowledge, Data) or knowledge == "perfect":
        return None
    # Each column's values are known, but not how they go with the label or with each other.
    view = PoisonRows.copies(np.arange(data.rows), data.features.width)
    if not capability.columns.any():
        return PoisonRows(view.bases, view.cells, random.permutation(view.labels))
    view.cells[:, capability.columns] = random.permuted(view.cells[:, capability.columns], axis=0)
    return view


def describe_threat(data: Data, knowledge: Knowledge, capability: Capability) -> str:
    """Say in a sentence what the attacker knows and can do."""
    known = {"perfect": "every row", "none": "only each column's values"}.get(str(knowledge))
    known = f"{knowledge.rows:,} rows of their own" if isinstance(knowledge, Data) else known
    names = [str(data.features.name(column)) for column in np.flatnonzero(capability.columns).tolist()]
    power = "sets every column" if capability.columns.all() else f"sets only {', '.join(names)}"
    return (
        f"The attacker knows {known or f'{knowledge:.0%} of the rows'}, "
        f"{power if names else 'sends only rows that really occur'}"
        f"{'' if capability.box is None else f' within {capability.box:g} standard deviations of the mean'}, and uses "
        f"{'any label' if capability.labels is None else 'only the labels ' + ', '.join(map(str, capability.labels))}."
    )
