"""What the commands that take a saved selection share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ironsieve.cli.options import check_reporting, files_argument, reading_like, with_options
from ironsieve.cli.reading import READING
from ironsieve.cli.terminal import showing_progress

if TYPE_CHECKING:
    from ironsieve.selection.result import Selection
    from ironsieve.table.table import Table

OF_ANY_FILE = ("sheet", "header", "missing", "encoding", "stream", "rename")
OF_LABELLED_FILES = (*OF_ANY_FILE, "label", "label_file", "dedupe")


def takes_saved(reading_names: tuple[str, ...], *options: Callable) -> Callable:
    """Give a command a saved selection, files and these options. Those of reading are gathered as `reading`."""

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def gathered(**given: Any) -> None:
            reading = {name: given.pop(name) for name in reading_names}
            with showing_progress():
                command(reading=reading, **given)

        picks = click.argument("picks", metavar="PICKS.json", type=click.Path(path_type=Path))
        return with_options(
            gathered, picks, files_argument, *options, *(READING[name] for name in reading_names)
        )

    return decorate


def loaded(
    picks: Path, files: tuple[Path, ...], reading: dict[str, Any], report: Path | None
) -> tuple["Selection", "Table"]:
    """Open the saved selection, and read the files by its schema."""
    import ironsieve as iv
    from ironsieve.table.read import read_for

    check_reporting(report, (picks, *files, *reading["label_file"]))
    saved = iv.load(picks)
    return saved, read_for("Judging a detector", files, scheduler=None, **reading_like(saved, reading))
