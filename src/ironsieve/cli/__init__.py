"""The command line. Commands import the library only when they run, so that `--help` is instant."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import traceback
from typing import NoReturn

import click

from ironsieve.cli.apply import apply
from ironsieve.cli.attack import attack
from ironsieve.cli.audit import audit, reproduce
from ironsieve.cli.certify import certify
from ironsieve.cli.compile import compile_kernels
from ironsieve.cli.demo import demo
from ironsieve.cli.evade import evade
from ironsieve.cli.options import put_everyday_options_first
from ironsieve.cli.production import check, update
from ironsieve.cli.select import methods, select
from ironsieve.cli.terminal import note, say
from ironsieve.cli.validate import validate
from ironsieve.errors import InputError
from ironsieve.parallel.limits import EXHAUSTED, address_limit, limit_thread_pools, thread_count

BAD_INPUT = 2
BROKE_DOWN = 3
"""The exit status of a crash, or of a lack of memory or disk space."""
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_LEAST_ADDRESSES = 2**28
# By default these libraries reserve far more addresses than they use, and `ulimit -v` counts addresses.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := super().get_command(ctx, cmd_name):
            put_everyday_options_first(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in the order of a user's work, each with its whole first sentence."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, own.get_short_help_str(200)) for name, own in self.commands.items()])


@click.group(
    cls=_Commands,
    commands=[
        select,
        validate,
        apply,
        check,
        update,
        evade,
        certify,
        attack,
        audit,
        methods,
        demo,
        reproduce,
        compile_kernels,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="ironsieve")
def commands() -> None:
    """Pick the columns of a table that matter, by mutual information.

    To begin, try `ironsieve demo`, or `ironsieve select FILE --label COLUMN`.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Only a gate that does not pass ends in status 1, and only bad input in 2."""
    try:
        if arguments is None:
            _set_up_process()
        status = commands.main(arguments, "ironsieve", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        say(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), BAD_INPUT)
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except (click.Abort, KeyboardInterrupt) as error:
        if isinstance(error.__cause__, EOFError):  # click takes any such error for Ctrl-D at a prompt.
            _break_down(error)
        sys.exit(_INTERRUPTED)
    except SystemExit as stop:  # click exits with 1 on a closed pipe. A gate's status is returned instead.
        sys.exit(_PIPE_CLOSED if stop.code == 1 else stop.code)
    except BaseException as error:  # A panic in a Rust library is no Exception.
        _break_down(error)
    else:
        if status:
            sys.exit(status)


def _set_up_process() -> None:
    """Make the settings that suit a process of our own, before any large library is imported."""
    # Collecting garbage among numba's many objects, on import and again at exit, is a fifth of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # An exception removes the drafts on its way out.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    if limit := address_limit():
        if limit < _LEAST_ADDRESSES:  # OpenBLAS would fail to load, and end the process with status 1.
            raise MemoryError
        os.environ.update(_FRUGAL | dict(os.environ))
    only_jobs = click.Command(None, params=[click.Option(["--jobs"], type=int)], add_help_option=False)
    given = only_jobs.make_context(None, sys.argv[1:], resilient_parsing=True, ignore_unknown_options=True)
    limit_thread_pools(thread_count(given.params["jobs"]))


def _break_down(error: BaseException) -> NoReturn:
    """End a command that could not finish, through no fault of its input."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        allowed = f", at the {limit >> 20:,} MiB that ulimit allows" if (limit := address_limit()) else ""
        _fail(
            f"Out of memory{allowed}. Allow more, use fewer --jobs or fewer rows, or try --stream.",
            BROKE_DOWN,
        )
    if isinstance(error, OSError) and error.errno in EXHAUSTED:
        sys.stdout = io.StringIO()  # Or Python would fail again on exit, to write what is left.
        _fail(f"{error.filename or 'Cannot go on'}: {error.strerror}.", BROKE_DOWN)
    note(*"".join(traceback.format_exception(error)).splitlines())
    sys.exit(BROKE_DOWN)


def _fail(message: str, status: int) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)
