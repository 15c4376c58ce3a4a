"""The options that say which rows test a detector."""

from collections.abc import Callable
from pathlib import Path

import click

from ironsieve.cli.options import families_option, with_options

_OPTIONS = (
    click.option(
        "--test",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Test on these rows, and not on a part of the main ones.",
    ),
    families_option,
)


def split_options(command: Callable) -> Callable:
    """Give a command the options that say which rows are tested."""
    return with_options(command, *_OPTIONS)
