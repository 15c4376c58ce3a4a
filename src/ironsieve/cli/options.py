"""The options that commands share, and how they become arguments of the library."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ironsieve.cli.reading import READING, columns_option
from ironsieve.cli.terminal import announcing_compilation

if TYPE_CHECKING:
    from ironsieve.tables.table import Table


def literal(text: str) -> int | float | str | None:
    """A number, or None, where the text spells one."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return None if text.lower() == "none" else text


def _method_options(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {malformed[0]!r}.")
    return {
        name.replace("-", "_"): literal(value) for name, _, value in (pair.partition("=") for pair in pairs)
    }


_SELECTING = {
    "k": click.option("-k", type=literal, metavar="COUNT|FRACTION", help="How many features.  [default: 10]"),
    "bins": click.option(
        "--bins", type=literal, default="auto", metavar="auto|N|mdl|uniform|none", help="How numbers are cut."
    ),
    "balance": click.option("--balance", is_flag=True, help="Weigh the classes equally, up to 10 to 1."),
    "task": click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"]),
        default="auto",
        help="What the label is for.",
    ),
    "seed": click.option(
        "--seed", type=click.IntRange(0), default=0, help="For whatever is drawn at random."
    ),
    "include": columns_option("--include", "A column to pick first."),
    "jobs": click.option("--jobs", type=int, help="Threads.  [default: every core]"),
}
method_option = click.option(
    "--method",
    default="jmi",
    show_default=True,
    metavar="NAME",
    help="One of those that `ironsieve methods` lists.",
)
json_option = click.option("--json", "wants_json", is_flag=True, help="Print the result as JSON.")


@dataclass(frozen=True)
class Job:
    """What a command was asked to read, and how to select from it."""

    files: tuple[Path, ...]
    reading: dict[str, Any]
    selecting: dict[str, Any]
    method_options: dict[str, Any]

    def load(self) -> tuple["Table", dict[str, Any]]:
        """The table, and the arguments for `select`."""
        from ironsieve.tables.read import read

        include = self.selecting["include"]
        table = read(self.files, **{**self.reading, "keep": (*self.reading["keep"], *include)})
        return table, {**self.method_options, **self.selecting, "include": table.find(include)}


def takes_job(command: Callable) -> Callable:
    """Give a command the shared options, gathered into its first argument."""

    @wraps(command)
    def gathered(files: tuple[Path, ...], option: dict[str, Any], **given: Any) -> None:
        reading = {name: given.pop(name) for name in READING}
        selecting = {name: given.pop(name) for name in _SELECTING}
        with announcing_compilation():
            command(Job(files, reading, selecting, option), **given)

    for add in (
        click.option(
            "--option",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_method_options,
            help="A method's own option.",
        ),
        *reversed([*READING.values(), *_SELECTING.values()]),
        click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path)),
    ):
        gathered = add(gathered)
    return gathered
