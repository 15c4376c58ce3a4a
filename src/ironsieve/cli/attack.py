"""The command `attack`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ironsieve.cli.options import (
    Job,
    check_before_reading,
    hostile_option,
    json_option,
    method_option,
    output_option,
    reading_like,
    takes_job,
    typed_options,
    write_output,
)
from ironsieve.cli.terminal import show
from ironsieve.cli.threat import as_arguments, attack_options

if TYPE_CHECKING:
    from ironsieve.table.table import Table


@click.command()
@click.option(
    "--kind",
    metavar="NAME",
    help="harm, evict, promote, scramble, lasso, ridge, elastic-net, or a control: unoptimised, flip, noise, clean.  "
    "[default: evict with --target, else scramble]",
)
@click.option(
    "--rows", type=int, help="How many rows to add. With no budget, the fewest that succeed are sought."
)
@click.option("--ratio", type=float, help="The budget as added rows over clean rows.")
@click.option("--least", is_flag=True, help="Seek the fewest rows within the budget.")
@click.option(
    "--update",
    type=click.Path(path_type=Path),
    metavar="PICKS.json",
    help="Attack `ironsieve update` of this saved selection, in the place of `select`.",
)
@hostile_option("With --update, the poison that the victim expects.  [default: the budget]")
@method_option("residual")
@takes_job
@attack_options
@output_option("the poison in the input's columns")
@json_option
def attack(
    job: Job,
    update: Path | None,
    method: str,
    output: Path | None,
    wants_json: bool,
    **design: Any,
) -> None:
    """Make rows that change the picks when they are added to the file."""
    import ironsieve as iv

    job = replace(job, selecting=job.selecting | {"like": update}) if update else job
    check_before_reading(job, method, output)
    table, options = _load_for_update(job, update) if update else job.load("An attack")
    options["method"] = method
    options = typed_options(options) if update else options
    poison = iv.attack(table, **as_arguments(table, **design), **options)
    show(poison, wants_json)
    if output:
        write_output([poison.source], output)


def _load_for_update(job: Job, path: Path) -> tuple["Table", dict[str, Any]]:
    """Read the files as the saved selection says, and add that selection to the options."""
    from ironsieve.selection.stored.saved import load

    saved, selecting = load(path), job.selecting | {"like": None, "include": ()}
    table, options = replace(job, reading=reading_like(saved, job.reading), selecting=selecting).load(
        "An attack"
    )
    del options["like"]
    return table, options | {"update": saved, "include": table.find(job.selecting["include"])}
