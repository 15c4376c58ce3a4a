"""Notes and progress, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from ironsieve.results.view import Result

GATE_FAILED = 1
"""The exit status of a command that ran well and whose answer is no."""
GATE_NOTE = "The gate failed, so the exit status is 1."


def note(*lines: str) -> None:
    from ironsieve.results.view import printable

    for line in lines:
        click.echo(printable(line), err=True)


def fail_gate() -> NoReturn:
    note(GATE_NOTE)
    sys.exit(GATE_FAILED)


def show(result: "Result", wants_json: bool) -> None:
    from ironsieve.report.text import as_json

    note(*result.remarks())
    click.echo(as_json(result.to_dict()) if wants_json else result)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Explain the pause, if a kernel is not in the cache."""
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                note("Compiling for this processor. Later runs skip this step.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
