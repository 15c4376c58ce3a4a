"""The command `validate`."""

from pathlib import Path
from typing import Any

import click

from ironsieve.cli.options import (
    Job,
    check_reporting,
    check_saving,
    json_option,
    methods_option,
    name_value_pairs,
    report_option,
    save_option,
    save_selection,
    several,
    takes_job,
    write_report,
)
from ironsieve.cli.splits import split_options
from ironsieve.cli.terminal import show


def _shares(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, Any] | None:
    return name_value_pairs(pairs) or None


@click.command()
@methods_option("residual,jmi,cmim,mrmr")
@split_options
@click.option(
    "--folds", type=int, default=3, show_default=True, help="How many parts the rows are tested in."
)
@click.option(
    "--share",
    "shares",
    multiple=True,
    metavar="CLASS=SHARE",
    callback=_shares,
    help="A class's share in deployment. Can be repeated.",
)
@click.option(
    "--false-alarms",
    type=float,
    metavar="RATE",
    help="Rank the sets by their detection at this false-alarm rate.",
)
@click.option(
    "--false-alarm-budget",
    type=float,
    metavar="RATE",
    help="The highest such rate that you can afford, which does the same.",
)
@click.option(
    "--classifier",
    default="boosted",
    metavar="boosted|forest|tree|logistic|linear|bayes",
    show_default=True,
    help="The model to train.",
)
@click.option(
    "--sample",
    type=int,
    metavar="ROWS",
    default=30_000,
    show_default=True,
    help="The most rows of a fold that a model learns from.",
)
@click.option(
    "--random-sets", type=int, default=5, show_default=True, help="How many of each size to compare with."
)
@click.option(
    "--reach",
    type=float,
    default=0.01,
    show_default=True,
    help="How much of the score a smaller set may cost.",
)
@takes_job
@report_option
@save_option
@json_option
def validate(
    job: Job, test: tuple[Path, ...], report: Path | None, save: Path | None, wants_json: bool, **design: Any
) -> None:
    """Compare models trained on selected, all and random features.

    Here -k takes a list of sizes, which is 3,6,12,24 by default, unless a method finds its own.
    """
    import ironsieve as iv

    check_reporting(report, (*job.inputs, *test))
    check_saving(save, (*job.inputs, *test))
    table, options = job.load("Validation")
    if isinstance(options.get("k"), str):
        options["k"] = several(options["k"])
    if test:
        options["test"] = job.read_like(table, test)
    study = iv.validate(table, **design, **options)
    show(study, wants_json)
    save_selection(study.selection, save, job.files)
    write_report(study, report)
