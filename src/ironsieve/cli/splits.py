"""The options that say which rows test a detector."""

from collections.abc import Callable
from pathlib import Path

import click

from ironsieve.cli.options import with_options

_OPTIONS = (
    click.option(
        "--test",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Test on these rows, and not on a part of the main ones.",
    ),
    click.option(
        "--split",
        type=click.Choice(["stratified", "group", "time", "family"]),
        default="stratified",
        show_default=True,
        help="How the folds are made. 'family' leaves out one kind of attack at a time.",
    ),
    click.option(
        "--by", metavar="COLUMN", help="Each row's group or time.  [default: --groups, or the row order]"
    ),
    click.option(
        "--families", metavar="COLUMN", help="Each row's kind of attack.  [default: the label as written]"
    ),
)


def split_options(command: Callable) -> Callable:
    """Give a command the options that say which rows are tested."""
    return with_options(command, *_OPTIONS)
