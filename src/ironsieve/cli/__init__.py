"""The command line. Commands import the library only when they run, so that `--help` is instant."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import NoReturn

import click

from ironsieve.cli.apply import apply
from ironsieve.cli.attack import attack
from ironsieve.cli.audit import audit, reproduce
from ironsieve.cli.certify import certify
from ironsieve.cli.demo import demo
from ironsieve.cli.production import check, update
from ironsieve.cli.select import methods, select
from ironsieve.cli.terminal import note
from ironsieve.cli.validate import validate
from ironsieve.errors import InputError
from ironsieve.parallel.limits import address_limit


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in the order of a user's work, each with its whole first sentence."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, own.get_short_help_str(200)) for name, own in self.commands.items()])


@click.group(
    cls=_Commands,
    commands=[select, validate, apply, check, update, certify, attack, audit, methods, demo, reproduce],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="ironsieve")
def commands() -> None:
    """Pick the columns of a table that matter, by mutual information.

    To begin, try `ironsieve demo`, or `ironsieve select FILE --label COLUMN`.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input, or a lack of memory or disk space, ends in one line and status 2."""
    # Collecting garbage among numba's many objects, on import and again at exit, is a fifth of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(arguments)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except InputError as error:
        _fail(str(error))
    except click.ClickException as error:
        _fail(error.format_message())
    except MemoryError:
        _fail(_out_of_memory())
    except OSError as error:
        if error.errno == errno.ENOMEM:
            _fail(_out_of_memory())
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        sys.stdout = io.StringIO()  # Or Python would fail again on exit, to write what is left.
        _fail(f"Cannot write {error.filename or 'the output'}: {error.strerror}.")
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)


def _run(arguments: list[str] | None) -> None:
    if arguments is None and (limit := address_limit()):
        from ironsieve.cli.supervisor import SUPERVISED, supervise

        if SUPERVISED not in os.environ:
            sys.exit(supervise(sys.argv[1:], limit))
    commands.main(arguments, "ironsieve", standalone_mode=False)


def _out_of_memory() -> str:
    limit = address_limit()
    return (
        f"Out of memory{f', at the {limit >> 20:,} MiB that ulimit allows' if limit else ''}. Allow more, use "
        "fewer --jobs or fewer rows, or try --stream."
    )


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(2)
