"""The options that say how to read the files. Each is an argument of `read`."""

from collections.abc import Callable
from pathlib import Path

import click


def columns_option(name: str, meaning: str) -> Callable:
    """Make an option that names any number of columns."""
    return click.option(name, multiple=True, metavar="COLUMN", help=f"{meaning} Can be repeated.")


def label_file_option(name: str, rows: str) -> Callable:
    """Make an option that names the files which hold the labels of some rows."""
    meaning = f"The labels of {rows}, one on each line. Repeat it for each file of rows."
    return click.option(name, multiple=True, type=click.Path(path_type=Path), help=meaning)


def _new_names(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write OLD=NEW, not {malformed[0]!r}.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


READING = {
    "label": click.option(
        "--label", metavar="COLUMN", help="The column to predict, by name or position from 0."
    ),
    "benign": click.option(
        "--benign",
        multiple=True,
        metavar="VALUE",
        help="A harmless class, against all the others as one. Can be repeated.",
    ),
    "drop": columns_option("--drop", "A column to set aside."),
    "keep": columns_option("--keep", "A column not to set aside."),
    "categorical": columns_option("--categorical", "A column whose numbers are names."),
    "missing": click.option(
        "--missing", multiple=True, metavar="TEXT", help="One more text that means no value."
    ),
    "dedupe": click.option("--dedupe", is_flag=True, help="Count rows that are the same only once."),
    "label_file": label_file_option("--label-file", "the rows"),
    "rename": click.option(
        "--rename",
        multiple=True,
        metavar="OLD=NEW",
        callback=_new_names,
        help="Call the files' column OLD by the name NEW. Can be repeated.",
    ),
    "header": click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    "sheet": click.option("--sheet", metavar="NAME", help="Which sheet of a workbook to read."),
    "encoding": click.option(
        "--encoding", metavar="NAME", help="For text not in UTF-8, UTF-16 or Windows-1252."
    ),
    "day_first": click.option(
        "--day-first/--month-first",
        default=None,
        help="How to read 01/02/2020, if a column does not show it.",
    ),
    "stream": click.option(
        "--stream/--no-stream", default=None, help="Work in chunks on disk.  [default: for large files]"
    ),
    "scheduler": click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster to work on."),
}
"""In the order of a command's help: the everyday options first."""
