"""The commands `check` and `update`."""

from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import (
    check_saving,
    hostile_option,
    jobs_option,
    json_option,
    literal,
    report_option,
    save_option,
    save_selection,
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
    click.option(
        "--families", metavar="COLUMN", help="Each row's kind of attack.  [default: the label as written]"
    ),
    jobs_option,
    report_option,
    json_option,
)


@click.command()
@takes_saved(OF_LABELLED_FILES, *_GATE_OPTIONS)
def check(
    picks: Path,
    files: tuple[Path, ...],
    reading: dict[str, Any],
    report: Path | None,
    wants_json: bool,
    **gate: Any,
) -> None:
    """Ask whether the saved picks are still enough on new, labelled rows. If not, the exit status is 1."""
    import ironsieve as iv

    found = iv.check(*loaded(picks, files, reading, report), **gate)
    show(found, wants_json)
    write_report(found, report)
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
    click.option("--method", metavar="NAME", help="Another method than the saved one."),
    click.option("-k", type=literal, metavar="COUNT|FRACTION|auto", help="Another k than the saved one."),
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
    """Select again, but give up a saved pick only where the honest rows provably lose little by it."""
    import ironsieve as iv

    check_saving(save, (*files, *reading["label_file"]))
    newer = iv.update(*loaded(picks, files, reading, report), **design)
    show(newer, wants_json)
    save_selection(newer, save, files)
    write_report(newer, report)
