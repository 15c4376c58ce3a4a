from pathlib import Path

import click

from ironsieve.cli.options import (
    Job,
    check_before_reading,
    json_option,
    method_option,
    output_option,
    takes_job,
)
from ironsieve.cli.terminal import note, show


@click.command()
@method_option
@takes_job
@output_option("the picks and the label")
@json_option
def select(job: Job, method: str, output: Path | None, wants_json: bool) -> None:
    """Choose features."""
    import ironsieve as iv
    from ironsieve.io.write import write_parts

    table, options = job.load(check_before_reading(job, method, output))
    selection = iv.select(table, method=method, cumulative=True, **options)
    show(selection, wants_json)
    if output:
        write_parts(table.source_parts([*selection.names, table.label]), output)
        note(f"Wrote {output}.")


@click.command()
def methods() -> None:
    """List the selection methods."""
    from ironsieve.results.view import Grid
    from ironsieve.selection.registry import METHODS

    click.echo(
        Grid(("method", "picks by"), [(name, make.__doc__) for name, make in METHODS.items()], left=(0, 1))
    )
