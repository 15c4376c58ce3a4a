"""The commands `check` and `update`."""

from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import (
    HELD_OUT,
    check_saving,
    families_option,
    hostile_option,
    jobs_option,
    json_option,
    literal,
    report_option,
    save_option,
    save_selection,
    typed_options,
    write_output,
    write_report,
)
from ironsieve.cli.saved import OF_LABELLED_FILES, loaded, takes_saved
from ironsieve.cli.terminal import fail_gate, show

_GATE_OPTIONS = (
    hostile_option("How many rows, or what share of them, may be poison.  [default: 0]", "0"),
    click.option(
        "--tolerance",
        default=0.01,
        show_default=True,
        help="The shortfall that passes in errors, missed attacks and false alarms, or in R².",
    ),
    click.option(
        "--class-tolerance",
        default=0.1,
        show_default=True,
        help="The shortfall that passes within one class.",
    ),
    families_option,
    *HELD_OUT.values(),
    click.option("--groups", metavar="COLUMN", help="The column whose equal values keep rows in one fold."),
    jobs_option,
    report_option,
    json_option,
)


@click.command()
@takes_saved(
    OF_LABELLED_FILES,
    _GATE_OPTIONS[0],
    click.option(
        "--predictions", metavar="COLUMN", help="What your running detector said, to judge that too."
    ),
    click.option(
        "--suspects",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Write the rows whose labels look planted, as CSV or Parquet.",
    ),
    *_GATE_OPTIONS[1:],
)
def check(
    picks: Path,
    files: tuple[Path, ...],
    reading: dict[str, Any],
    report: Path | None,
    suspects: Path | None,
    wants_json: bool,
    **gate: Any,
) -> None:
    """Ask whether the saved picks are still enough on new rows. Unless they pass, the exit status is 1.

    The score, the split and the groups are by default those that were saved. Rows without labels are tested for
    drift alone, and are inconclusive.
    """
    import numpy as np

    import ironsieve as iv
    from ironsieve.io.write import check_output

    check_output(suspects, (picks, *files, *reading["label_file"]))
    saved, table = loaded(picks, files, reading, report)
    found = iv.check(saved, table, **typed_options(gate))
    show(found, wants_json)
    write_report(found, report)
    if suspects:
        rows = found.suspects if len(found.suspects) else np.zeros(1, int)  # One row gives the header.
        count = len(found.suspects)
        write_output([table.take(rows).source[:count]], suspects, f"{count:,} suspect row(s)")
    if not found.passed:
        fail_gate()


@click.command()
@takes_saved(
    OF_LABELLED_FILES,
    save_option,
    click.option(
        "--max-picks",
        type=int,
        help="Add nothing beyond this many picks.  "
        "[default: half as many again as the first selection, and at least two more]",
    ),
    click.option("--reselect", is_flag=True, help="Run the method again, and follow it as far as is safe."),
    click.option("--method", metavar="NAME", help="Reselect by another method than the saved one."),
    click.option(
        "-k", type=literal, metavar="COUNT|FRACTION|auto", help="Reselect with another k than the saved one."
    ),
    *_GATE_OPTIONS,
)
def update(
    picks: Path,
    files: tuple[Path, ...],
    reading: dict[str, Any],
    save: Path | None,
    report: Path | None,
    wants_json: bool,
    **design: Any,
) -> None:
    """Add the columns that the saved picks lack. Drop one only if asked to, and if the rows show that it can go."""
    import ironsieve as iv

    check_saving(save, (*files, *reading["label_file"]))
    newer = iv.update(*loaded(picks, files, reading, report), **typed_options(design))
    show(newer, wants_json)
    save_selection(newer, save, files)
    write_report(newer, report)
