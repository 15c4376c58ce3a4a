"""The command `apply`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import output_option, write_output
from ironsieve.cli.saved import OF_ANY_FILE, takes_saved
from ironsieve.cli.terminal import note


@click.command()
@takes_saved(
    OF_ANY_FILE,
    output_option("the picked columns to a file instead of standard output"),
    click.option("--encode", is_flag=True, help="Write numbers only, with the saved codes of categories."),
)
def apply(
    picks: Path, files: tuple[Path, ...], reading: dict[str, Any], output: Path | None, encode: bool
) -> None:
    """Cut new rows down to the saved picks. They need no label, and "-" is standard input."""
    import ironsieve as iv
    from ironsieve.io.write import check_output, write_delimited
    from ironsieve.progress import paused, tracked
    from ironsieve.selection.picked import read_picked

    check_output(output, (picks, *files))
    saved = iv.load(picks)
    if not len(saved):
        raise iv.InputError(f"{picks}: The selection has no picks.")
    profiles = saved.basis.measures.profiles if encode else None
    chunks, notes = read_picked(files, saved.basis.schema, saved.positions, profiles, **reading)
    note(*notes)
    if output:
        write_output(tracked(chunks, "Writing parts"), output)
    else:
        with paused() if sys.stdout.isatty() else nullcontext():
            write_delimited(tracked(chunks, "Writing parts"), sys.stdout.buffer)
