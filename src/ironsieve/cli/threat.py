"""The options that describe an attacker."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ironsieve.cli.options import Job, literal
from ironsieve.cli.reading import columns_option

if TYPE_CHECKING:
    from ironsieve.tables.table import Table


class ThreatOptions(NamedTuple):
    target: str | None
    knowledge: str
    can_set: tuple[str, ...]
    can_label: tuple[str, ...]
    box: float | None
    real_rows: bool

    def arguments(self, table: "Table") -> dict[str, Any]:
        return {
            "target": None if self.target is None else table.find(self.target)[0],
            "knowledge": literal(self.knowledge) or self.knowledge,
            "columns": table.find(self.can_set) or None,
            "labels": self.can_label or None,
            "box": self.box,
            "real_rows": self.real_rows,
        }


def takes_threat(command: Callable) -> Callable:
    """Give a command the threat model's options, gathered into its argument `threat`."""

    @wraps(command)
    def gathered(*job: Job, **given: Any) -> None:
        command(
            *job, threat=ThreatOptions(**{name: given.pop(name) for name in ThreatOptions._fields}), **given
        )

    for add in (
        click.option(
            "--real-rows",
            is_flag=True,
            help="The attacker only chooses which real rows to send, and their labels.",
        ),
        click.option("--box", type=float, help="How many standard deviations from the mean a value may be."),
        click.option(
            "--can-label",
            multiple=True,
            metavar="VALUE",
            help="A label that poison can carry.  [default: any]",
        ),
        columns_option("--can-set", "A column that the attacker can set; by default all."),
        click.option(
            "--knowledge",
            type=str,
            default="perfect",
            metavar="perfect|none|SHARE",
            help="What the attacker sees of the rows.",
        ),
        click.option("--target", metavar="COLUMN", help="The column to evict or promote."),
    ):
        gathered = add(gathered)
    return gathered
