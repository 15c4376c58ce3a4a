"""The commands `audit` and `reproduce`."""

import json
from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import (
    Job,
    check_reporting,
    json_option,
    methods_option,
    report_option,
    several,
    takes_job,
    write_report,
)
from ironsieve.cli.splits import split_options
from ironsieve.cli.terminal import say, show, showing_progress
from ironsieve.cli.threat import as_arguments, attack_options


@click.command()
@methods_option("jmi, mim, mrmr and, on small tables, the paper's others")
@click.option(
    "--attacks",
    type=several,
    default="harm,lasso,scramble",
    show_default=True,
    metavar="A,B",
    help="The controls always run too.",
)
@click.option(
    "--defences",
    metavar="A,B|none",
    help="Any of robust and update.  [default: all, with the harm attack]",
)
@split_options
@click.option(
    "--ratios", type=several, metavar="A,B", help="Added rows over clean rows.  [default: 0.01 to 0.2]"
)
@click.option("--repeats", type=int, help="Random splits.  [default: 15, or 4 on large data]")
@click.option("--bootstraps", type=int, help="Resamples that measure consistency.  [default: 15, or 4]")
@click.option(
    "--sample",
    type=int,
    metavar="ROWS",
    default=8000,
    show_default=True,
    help="How many rows of a large split are poisoned.",
)
@click.option(
    "--certify/--no-certify", default=True, help="Also certify the first method's picks, for the report."
)
@takes_job
@attack_options
@report_option
@json_option
def audit(
    job: Job,
    defences: str | None,
    test: tuple[Path, ...],
    report: Path | None,
    wants_json: bool,
    **design: Any,
) -> None:
    """Measure the harm that poison does to a detector, and what the defences save."""
    import ironsieve as iv

    check_reporting(report, (*job.inputs, *test))
    table, options = job.load("An audit")
    if test:
        options["test"] = job.read_like(table, test)
    if defences is not None:
        options["defences"] = filter(None, several(defences))
    study = iv.audit(table, **as_arguments(table, **design), **options)
    show(study, wants_json)
    write_report(study, report)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--as-published",
    is_flag=True,
    help="Do what the authors' code does, with their poison (NAME.poison.csv).",
)
@click.option(
    "--repeats", type=click.IntRange(3), default=15, show_default=True, help="Random splits of each file."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Fixes the random splits.")
@click.option("--jobs", type=int, help="Processes.  [default: every core]")
@json_option
def reproduce(
    folder: Path, as_published: bool, repeats: int, seed: int, jobs: int | None, wants_json: bool
) -> None:
    """Repeat the poisoning experiment of Gupta, Golota and Ditzler (2021).

    FOLDER holds CSV files whose last column is the label.
    """
    from ironsieve.poison.audit import paper
    from ironsieve.poison.audit.text import paper_text

    with showing_progress():
        rows = (paper.as_published if as_published else paper.as_described)(folder, repeats, seed, jobs)
    say(
        json.dumps({"as_published": as_published, "outcomes": rows}, indent=2)
        if wants_json
        else paper_text(rows)
    )
