"""The command `evade`."""

from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import (
    ATTACKER,
    families_option,
    jobs_option,
    json_option,
    output_option,
    report_option,
    write_output,
    write_report,
)
from ironsieve.cli.saved import OF_LABELLED_FILES, loaded, takes_saved
from ironsieve.cli.terminal import show


@click.command()
@takes_saved(
    OF_LABELLED_FILES,
    *ATTACKER.values(),
    click.option(
        "--false-alarms",
        type=float,
        help="The share of harmless rows that may raise an alarm.  [default: 0.01]",
    ),
    families_option,
    output_option("disguised attack rows to train on"),
    report_option,
    json_option,
    click.option("--most-attacks", default=2000, show_default=True, help="How many attack rows to try."),
    jobs_option,
)
def evade(
    picks: Path,
    files: tuple[Path, ...],
    reading: dict[str, Any],
    output: Path | None,
    report: Path | None,
    wants_json: bool,
    **design: Any,
) -> None:
    """Measure how many attacks are still detected when an attacker rewrites cells of their rows.

    The attacker is the saved one, or else one who sets any two cells. --forgeable without --rewrites means all of
    those columns at once. This is a measurement against an attacker who edits columns, and no proof about packets.
    """
    from ironsieve.evasion.evade import evade as measure
    from ironsieve.io.write import check_output

    check_output(output, (picks, *files, *reading["label_file"]))
    study = measure(*loaded(picks, files, reading, report), **design)
    show(study, wants_json)
    write_report(study, report)
    if output:
        write_output([study.rows], output)
