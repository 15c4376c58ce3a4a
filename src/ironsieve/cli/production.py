"""The commands that take a saved selection: apply, check and update."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ironsieve.cli.options import (
    check_reporting,
    check_saving,
    files_argument,
    hostile_option,
    jobs_option,
    json_option,
    literal,
    output_option,
    reading_like,
    report_option,
    save_option,
    save_selection,
    with_options,
    write_report,
)
from ironsieve.cli.reading import READING
from ironsieve.cli.terminal import fail_gate, note, show, showing_progress

if TYPE_CHECKING:
    from ironsieve.results.selection import Selection
    from ironsieve.tables.table import Table

_OF_ANY_FILE = ("sheet", "header", "missing", "encoding", "stream")
_OF_LABELLED_FILES = (*_OF_ANY_FILE, "label", "label_file", "dedupe")
_GATE_OPTIONS = (
    hostile_option("How many rows, or what share of them, may be poison.  [default: 0]", "0"),
    click.option(
        "--tolerance",
        default=0.01,
        show_default=True,
        help="The shortfall that passes in errors, missed attacks and false alarms, or in R².",
    ),
    click.option(
        "--class-tolerance",
        default=0.1,
        show_default=True,
        help="The shortfall that passes within one class.",
    ),
    click.option(
        "--families", metavar="COLUMN", help="Each row's kind of attack.  [default: the label as written]"
    ),
    jobs_option,
    report_option,
    json_option,
)


def _takes_saved(reading_names: tuple[str, ...], *options: Callable) -> Callable:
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


@click.command()
@_takes_saved(_OF_ANY_FILE, output_option("the picked columns to a file instead of standard output"))
def apply(picks: Path, files: tuple[Path, ...], reading: dict[str, Any], output: Path | None) -> None:
    """Cut new rows down to the saved picks. They need no label, and "-" is standard input."""
    import ironsieve as iv
    from ironsieve.io.write import check_output, write_delimited, write_parts
    from ironsieve.progress import paused, tracked
    from ironsieve.tables.picked import read_picked

    if output:
        check_output(output, (picks, *files))
    saved = iv.load(picks)
    if not len(saved):
        raise iv.InputError(f"{picks}: The selection has no picks.")
    chunks, notes = read_picked(files, saved.basis.schema, saved.positions, **reading)
    note(*notes)
    if output:
        write_parts(tracked(chunks, "Writing parts"), output)
        note(f"Wrote {output}.")
    else:
        with paused() if sys.stdout.isatty() else nullcontext():
            write_delimited(tracked(chunks, "Writing parts"), sys.stdout.buffer)


@click.command()
@_takes_saved(_OF_LABELLED_FILES, *_GATE_OPTIONS)
def check(
    picks: Path,
    files: tuple[Path, ...],
    reading: dict[str, Any],
    report: Path | None,
    wants_json: bool,
    **gate: Any,
) -> None:
    """Ask whether the saved picks are still enough on new, labelled rows. If not, the exit status is 1."""
    import ironsieve as iv

    found = iv.check(*_loaded(picks, files, reading, report), **gate)
    show(found, wants_json)
    write_report(found, report)
    if not found.passed:
        fail_gate()


@click.command()
@_takes_saved(
    _OF_LABELLED_FILES,
    save_option,
    click.option(
        "--max-picks",
        type=int,
        help="Add nothing beyond this many picks.  "
        "[default: half as many again as the first selection, and at least two more]",
    ),
    click.option("--method", metavar="NAME", help="Another method than the saved one."),
    click.option("-k", type=literal, metavar="COUNT|FRACTION|auto", help="Another k than the saved one."),
    *_GATE_OPTIONS,
)
def update(
    picks: Path,
    files: tuple[Path, ...],
    reading: dict[str, Any],
    save: Path | None,
    report: Path | None,
    wants_json: bool,
    **design: Any,
) -> None:
    """Select again, but give up a saved pick only where the honest rows provably lose little by it."""
    import ironsieve as iv

    check_saving(save, (*files, *reading["label_file"]))
    newer = iv.update(*_loaded(picks, files, reading, report), **design)
    show(newer, wants_json)
    save_selection(newer, save, files)
    write_report(newer, report)


def _loaded(
    picks: Path, files: tuple[Path, ...], reading: dict[str, Any], report: Path | None
) -> tuple["Selection", "Table"]:
    import ironsieve as iv
    from ironsieve.tables.read import read_for

    check_reporting(report, (picks, *files, *reading["label_file"]))
    saved = iv.load(picks)
    return saved, read_for("Judging a detector", files, scheduler=None, **reading_like(saved, reading))
