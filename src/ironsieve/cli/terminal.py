"""What commands write: results on standard output, and notes and progress on standard error."""

import json
import os
import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NoReturn

import click

from ironsieve.io.escapes import printable
from ironsieve.progress import paused, working

if TYPE_CHECKING:
    from ironsieve.report.view import Result

GATE_FAILED = 1
"""The exit status of a command that ran well and whose answer is no."""
GATE_NOTE = "The gate did not pass, so the exit status is 1."


def say(text: object) -> None:
    """Write to standard output, clear of the line of progress."""
    _write(text, is_note=False)


def note(*lines: str) -> None:
    """Write to standard error, with any control characters spelled out."""
    for line in lines:
        _write(printable(line), is_note=True)


def _write(text: object, is_note: bool) -> None:
    try:
        with paused():
            click.echo(text, err=is_note)
    except OSError as error:
        if not (is_note or isinstance(error, BrokenPipeError)):
            raise
        # Nobody reads on, but the command still has files to save and a status to give.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if is_note else sys.stdout).fileno())


def fail_gate() -> NoReturn:
    """End a command whose answer is no."""
    note(GATE_NOTE)
    raise click.exceptions.Exit(GATE_FAILED)


def show(result: "Result", wants_json: bool) -> None:
    """Write a result, as text or as JSON, after its notes."""
    note(*result.remarks())
    say(json.dumps(result.to_dict(), indent=2, allow_nan=False, default=str) if wants_json else result)


def showing_progress() -> AbstractContextManager:
    """Show that the running command is at work, and what it is doing, if it takes long."""
    return working(f"ironsieve {click.get_current_context().info_name}")
