"""What commands write: results on standard output, and notes and progress on standard error."""

import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NoReturn

import click

from ironsieve.progress import paused, working

if TYPE_CHECKING:
    from ironsieve.report.view import Result

GATE_FAILED = 1
"""The exit status of a command that ran well and whose answer is no."""
GATE_NOTE = "The gate failed, so the exit status is 1."


def say(text: object) -> None:
    """Write to standard output, clear of the line of progress."""
    with paused():
        click.echo(text)


def note(*lines: str) -> None:
    """Write to standard error, with any control characters spelled out."""
    from ironsieve.report.view import printable

    for line in lines:
        with paused():
            click.echo(printable(line), err=True)


def fail_gate() -> NoReturn:
    """End a command whose answer is no."""
    note(GATE_NOTE)
    sys.exit(GATE_FAILED)


def show(result: "Result", wants_json: bool) -> None:
    """Write a result, as text or as JSON, after its notes."""
    from ironsieve.poison.audit.text import as_json

    note(*result.remarks())
    say(as_json(result.to_dict()) if wants_json else result)


def showing_progress() -> AbstractContextManager:
    """Show that the running command is at work, and what it is doing, if it takes long."""
    return working(f"ironsieve {click.get_current_context().info_name}")
