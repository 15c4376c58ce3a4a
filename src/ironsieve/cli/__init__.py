"""The command line. Commands import the library only when they run, so that `--help` is instant."""

import atexit
import gc
import io
import sys

import click

from ironsieve.cli.attack import attack
from ironsieve.cli.audit import audit, reproduce
from ironsieve.cli.certify import certify
from ironsieve.cli.demo import demo
from ironsieve.cli.select import methods, select
from ironsieve.cli.terminal import note
from ironsieve.cli.validate import validate
from ironsieve.errors import InputError


@click.group(
    commands=[select, validate, attack, certify, audit, reproduce, methods, demo],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="ironsieve")
def commands() -> None:
    """Pick the columns of a table that matter, by mutual information."""


def main(arguments: list[str] | None = None) -> None:
    # Collecting garbage among numba's many objects, on import and again at exit, is a fifth of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands.main(arguments, "ironsieve", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (InputError, click.ClickException) as error:
        note(f"Error: {error.format_message() if isinstance(error, click.ClickException) else error}")
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
