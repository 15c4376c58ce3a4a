"""The options that describe an attacker."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ironsieve.cli.options import Job, literal, with_options
from ironsieve.cli.reading import columns_option

if TYPE_CHECKING:
    from ironsieve.table.table import Table


class CapabilityOptions(NamedTuple):
    """What the attacker can do to a row."""

    can_set: tuple[str, ...]
    can_label: tuple[str, ...]
    box: float | None
    real_rows: bool

    def arguments(self, table: "Table") -> dict[str, Any]:
        return {
            "columns": table.find(self.can_set) or None,
            "labels": self.can_label or None,
            "box": self.box,
            "real_rows": self.real_rows,
        }


class ThreatOptions(NamedTuple):
    """What the attacker wants, knows and can do."""

    target: str | None
    knowledge: str
    capability: CapabilityOptions

    def arguments(self, table: "Table") -> dict[str, Any]:
        return self.capability.arguments(table) | {
            "target": None if self.target is None else table.find(self.target)[0],
            "knowledge": literal(self.knowledge) or self.knowledge,
        }


def _gathering(command: Callable, name: str, group: Any, *options: Callable) -> Callable:
    @wraps(command)
    def gathered(*job: Job, **given: Any) -> None:
        own = group(*(given.pop(field) for field in group._fields))
        command(*job, **{name: own}, **given)

    return with_options(gathered, *options)


def takes_capability(command: Callable) -> Callable:
    """Give a command the limits on an attacker, gathered into its argument `capability`."""
    return _gathering(
        command,
        "capability",
        CapabilityOptions,
        columns_option("--can-set", "A column that the attacker can set; by default all."),
        click.option(
            "--can-label",
            multiple=True,
            metavar="VALUE",
            help="A label that poison can carry.  [default: any]",
        ),
        click.option("--box", type=float, help="How many standard deviations from the mean a value may be."),
        click.option(
            "--real-rows",
            is_flag=True,
            help="The attacker only chooses which real rows to send, and their labels.",
        ),
    )


def takes_threat(command: Callable) -> Callable:
    """Give a command the whole threat model, gathered into its argument `threat`."""
    return takes_capability(
        _gathering(
            command,
            "threat",
            ThreatOptions,
            click.option("--target", metavar="COLUMN", help="The column to evict or promote."),
            click.option(
                "--knowledge",
                type=str,
                default="perfect",
                metavar="perfect|none|SHARE",
                help="What the attacker sees of the rows.",
            ),
        )
    )
