"""The commands `select` and `methods`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from ironsieve.cli.compile import compiling_beside
from ironsieve.cli.options import (
    Job,
    check_before_reading,
    check_saving,
    json_option,
    method_option,
    output_option,
    save_option,
    save_selection,
    takes_job,
    write_output,
)
from ironsieve.cli.terminal import show


@click.command()
@method_option("residual")
@takes_job
@output_option("the picks and the label, without distrusted rows")
@save_option
@click.option("--all", "explain", is_flag=True, help="List every column with its scores, picked or not.")
@json_option
def select(
    job: Job, method: str, output: Path | None, save: Path | None, explain: bool, wants_json: bool
) -> None:
    """Pick the columns that tell most about the label."""
    import ironsieve as iv
    from ironsieve.selection.result import EveryColumn

    check_saving(save, job.inputs)
    if method == "residual":
        click.get_current_context().with_resource(compiling_beside(job.selecting["jobs"]))
    table, options = job.load(check_before_reading(job, method, output))
    # The default's table shows its curve in the place of the joint information, which takes passes over all rows.
    cumulative = method != "residual" or any((wants_json, save, options.get("k")))
    selection = iv.select(table, method=method, cumulative=cumulative, explain=explain, **options)
    show(EveryColumn(selection) if explain else selection, wants_json)
    save_selection(selection, save, job.files)
    if output:
        parts = table.source_chunks([*selection.names, table.label])
        write_output(_without_rows(parts, selection.distrusted), output)


def _without_rows(parts: Iterable[Any], rows: Sequence[int]) -> Iterator[Any]:
    """Leave the rows at these positions out of a table that comes in parts."""
    import numpy as np

    start = 0
    for part in parts:
        positions = np.arange(start, start := start + len(part))
        yield part.filter(~np.isin(positions, rows)) if rows else part


@click.command()
def methods() -> None:
    """List the selection methods."""
    from ironsieve.report.view import Grid
    from ironsieve.selection.registry import METHODS

    click.echo(
        Grid(("method", "picks by"), [(name, make.__doc__) for name, make in METHODS.items()], left=(0, 1))
    )
    click.echo(
        "\nf is a candidate column, s a picked one, S all picks and Y the label.\n"
        "I is mutual information, H entropy and SU symmetric uncertainty."
    )
