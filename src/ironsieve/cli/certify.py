"""The `certify` command."""

from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import (
    Job,
    check_before_reading,
    check_saving,
    json_option,
    output_option,
    save_option,
    save_selection,
    takes_job,
    write_output,
)
from ironsieve.cli.terminal import fail_gate, show
from ironsieve.cli.threat import as_arguments, limit_options
from ironsieve.errors import InputError


@click.command()
@click.option("--method", metavar="NAME", help="The method to cover, such as jmi or mim.  [required]")
@click.option(
    "--threat",
    type=click.Choice(["add", "remove", "change"]),
    default="add",
    show_default=True,
    help="What the attacker does to rows.",
)
@click.option(
    "--budget", type=click.IntRange(0), help="Judge each feature against this many hostile rows, or sources."
)
@click.option(
    "--witnesses/--no-witnesses",
    default=None,
    help="Also attack, or only prove.  [default: attack where there is a proof]",
)
@click.option(
    "--effort", type=float, default=1.0, show_default=True, help="How long to search, against the default."
)
@takes_job
@limit_options
@click.option(
    "--witness",
    metavar="COLUMN",
    help="The feature whose attack --output is for.  [default: the cheapest to evict]",
)
@output_option("the rows to append or, if the attack takes rows out, the whole edited table")
@save_option
@json_option
def certify(
    job: Job,
    method: str | None,
    witness: str | None,
    output: Path | None,
    save: Path | None,
    wants_json: bool,
    **design: Any,
) -> None:
    """Prove how many hostile rows each feature withstands, and find how many evict it.

    It covers `select` with the same method and options. With --budget, the exit status is 1
    unless every feature is proved safe.
    """
    import ironsieve as iv
    from ironsieve.poison.certificates.certify import NEEDS_METHOD
    from ironsieve.table.rows import edited

    if method is None:
        raise InputError(NEEDS_METHOD)
    if (witness and not output) or (output and design["witnesses"] is False):
        raise InputError("--witness needs --output, and --output needs witnesses.")
    design["witnesses"] = True if output else design["witnesses"]
    check_saving(save, job.inputs)
    table, options = job.load(check_before_reading(job, method, output))
    wanted = table.find(witness)
    proof = iv.certify(table, method=method, **as_arguments(table, **design), **options)
    show(proof, wants_json)
    save_selection(proof.selection.certified(proof), save, job.files)
    if output:
        poisons = [poison for poison in proof.witnesses.values() if wanted in ([], [f"name:{poison.target}"])]
        if not poisons:
            raise InputError(f"Nothing to write: no attack evicted {witness or 'a feature'}.")
        poison = min(poisons, key=lambda poison: poison.rows)
        rows = edited(table.source, poison.removed, poison.source) if len(poison.removed) else poison.source
        content = "the edited table" if len(poison.removed) else "rows to append"
        write_output([rows], output, f"{content}, to evict {poison.target}")
    if design["budget"] is not None and set(proof.status()) != {"safe"}:
        fail_gate()
