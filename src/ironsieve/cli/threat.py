"""The options that describe an attacker."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ironsieve.cli.options import literal, with_options
from ironsieve.cli.reading import columns_option

if TYPE_CHECKING:
    from ironsieve.table.table import Table

_LIMITS = (
    columns_option("--can-set", "A column that the attacker can set; by default all."),
    click.option(
        "--can-label", multiple=True, metavar="VALUE", help="A label that poison can carry.  [default: any]"
    ),
    click.option("--box", type=float, help="How many standard deviations from the mean a value may be."),
    click.option(
        "--real-rows",
        is_flag=True,
        help="The attacker only chooses which real rows to send, and their labels.",
    ),
)
_AIMS = (
    click.option("--target", metavar="COLUMN", help="The column to evict or promote."),
    click.option(
        "--knowledge",
        type=lambda text: literal(text) or text,
        default="perfect",
        metavar="perfect|none|SHARE",
        help="What the attacker sees of the rows.",
    ),
)


def limit_options(command: Callable) -> Callable:
    """Give a command the limits on what an attacker can put in a row."""
    return with_options(command, *_LIMITS)


def attack_options(command: Callable) -> Callable:
    """Give a command those, and what the attacker wants and knows."""
    return with_options(command, *_AIMS, *_LIMITS)


def as_arguments(
    table: "Table",
    can_set: tuple[str, ...],
    can_label: tuple[str, ...],
    target: str | None = None,
    **others: Any,
) -> dict[str, Any]:
    """Turn a command's options, with those of the attacker among them, into arguments of its verb."""
    aim = {} if target is None else {"target": table.find(target)[0]}
    return others | aim | {"columns": table.find(can_set) or None, "labels": can_label or None}
