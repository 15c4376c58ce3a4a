"""The options that commands share, and how they become arguments of the library."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from click.core import ParameterSource

from ironsieve.cli.reading import READING, columns_option, label_file_option
from ironsieve.cli.terminal import note, showing_progress

if TYPE_CHECKING:
    from ironsieve.report.page import Reported
    from ironsieve.selection.options import Options
    from ironsieve.selection.result import Selection
    from ironsieve.table.table import Table


def literal(text: str) -> int | float | str | None:
    """A number, or None, where the text spells one."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return None if text.lower() == "none" else text


def size_or_range(text: str) -> Any:
    """Read k, which as LEAST:MOST is a range."""
    return tuple(map(literal, text.split(":"))) if ":" in text else literal(text)


def name_value_pairs(pairs: tuple[str, ...]) -> dict[str, Any]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {malformed[0]!r}.")
    return {name: literal(value) for name, _, value in (pair.partition("=") for pair in pairs)}


def _method_options(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in name_value_pairs(pairs).items()}


def hostile_option(meaning: str, default: str | None = None) -> Callable:
    return click.option("--hostile", type=literal, default=default, metavar="COUNT|SHARE", help=meaning)


jobs_option = click.option("--jobs", type=int, help="Threads.  [default: every core]")
files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
save_option = click.option(
    "--save",
    type=click.Path(path_type=Path),
    metavar="PICKS.json",
    help="Write the selection, for apply, check, update and --like.",
)
HELD_OUT = {
    "scoring": click.option(
        "--scoring",
        metavar="NAME",
        help="The held-out score: one of scikit-learn's, or detection@1% for the attacks detected at that "
        "false-alarm rate.  [default: explained]",
    ),
    "split": click.option(
        "--split",
        type=click.Choice(["stratified", "group", "time", "family"]),
        default="stratified",
        show_default=True,
        help="How rows are held out. 'family' leaves out one kind of attack at a time.",
    ),
    "by": click.option(
        "--by", metavar="COLUMN", help="Each row's group or time.  [default: --groups, or the row order]"
    ),
}
ATTACKER = {
    "rewrites": click.option(
        "--rewrites", type=int, metavar="COUNT", help="How many cells of each attack row an attacker sets."
    ),
    "forgeable": click.option(
        "--forgeable",
        multiple=True,
        metavar="COLUMN|grow:COLUMN|known",
        callback=lambda _, __, columns: columns or None,
        help="A column that the attacker can set. Can be repeated.  [default: all]",
    ),
}
_SELECTING = {
    **HELD_OUT,
    **ATTACKER,
    "threshold": click.option("--threshold", type=float, help="Stop before the first pick that scores less."),
    "bins": click.option(
        "--bins",
        type=literal,
        default="auto",
        show_default=True,
        metavar="auto|N|mdl|uniform|none",
        help="How numbers are cut.",
    ),
    "debias": click.option(
        "--debias/--no-debias",
        default=True,
        help="Take from each score what chance alone would give.  [default: on]",
    ),
    "balance": click.option("--balance", is_flag=True, help="Weigh the classes equally, up to 10 to 1."),
    "task": click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"]),
        default="auto",
        show_default=True,
        help="What the label is for.",
    ),
    "seed": click.option(
        "--seed",
        type=click.IntRange(0),
        default=0,
        show_default=True,
        help="For whatever is drawn at random.",
    ),
    "include": columns_option("--include", "A column to pick first."),
    "together": click.option(
        "--together",
        multiple=True,
        metavar="A,B",
        help="Columns to pick together or not at all. Can be repeated.",
    ),
    "costs": click.option(
        "--costs",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Two columns: a column's name, and what it costs. Other columns cost 1.",
    ),
    "max_cost": click.option("--max-cost", type=float, help="The most that all picks may cost."),
    "groups": click.option(
        "--groups", metavar="COLUMN", help="The column that names each row's source; no source can take over."
    ),
    "cap": click.option(
        "--cap", type=int, help="The most rows that a source counts for.  [default: about the median]"
    ),
    "robust": click.option("--robust", is_flag=True, help="Leave out the rows that look like poison."),
    "trusted": click.option(
        "--trusted",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Rows known to be clean. Implies --robust.",
    ),
    "trusted_label_file": label_file_option("--trusted-label-file", "the --trusted rows"),
    "like": click.option(
        "--like",
        type=click.Path(path_type=Path),
        metavar="PICKS.json",
        help="Read the files by the schema of a saved selection, and judge nothing again.",
    ),
    "jobs": jobs_option,
    "options": click.option(
        "--option",
        "options",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_method_options,
        help="A method's own option. Can be repeated.",
    ),
}
_EVERYDAY = ("label", "benign", "k", "method", "methods", "save")
_ALSO_EVERYDAY = {
    "select": ("output", "drop", *HELD_OUT),
    "validate": tuple(HELD_OUT),
    "evade": tuple(ATTACKER),
}
_USUAL_K = "auto for residual, and 10 for most other methods"
_DEFAULT_K = {"validate": "3,6,12,24", "audit": "0.3, but at most 20"}
_FOR_EVERY_FILE = ("header", "encoding", "sheet", "dedupe", "rename")
report_option = click.option(
    "--report", type=click.Path(path_type=Path), metavar="FILE.html", help="Write the full report."
)
families_option = click.option(
    "--families", metavar="COLUMN", help="Each row's kind of attack.  [default: the label as written]"
)
json_option = click.option("--json", "wants_json", is_flag=True, help="Print the result as JSON.")


def method_option(default: str) -> Callable:
    meaning = "One of those that `ironsieve methods` lists."
    return click.option("--method", default=default, show_default=True, metavar="NAME", help=meaning)


def methods_option(default: str) -> Callable:
    meaning = f"The selectors.  [default: {default}]"
    return click.option("--method", "--methods", "methods", type=several, metavar="A,B", help=meaning)


def output_option(content: str) -> Callable:
    return click.option(
        "--output", type=click.Path(path_type=Path), help=f"Write {content}, as CSV or Parquet."
    )


@dataclass(frozen=True)
class Job:
    """What a command was asked to read, and how to select from it."""

    files: tuple[Path, ...]
    reading: dict[str, Any]
    selecting: dict[str, Any]
    trusted_labels: tuple[Path, ...] = ()
    test_labels: tuple[Path, ...] = ()

    @property
    def inputs(self) -> tuple[Path, ...]:
        others = filter(None, [self.selecting["trusted"], self.selecting["like"], self.selecting["costs"]])
        return (*self.files, *self.reading["label_file"], *self.trusted_labels, *self.test_labels, *others)

    def load(self, needs_rows: str | None) -> tuple["Table", dict[str, Any]]:
        """The table, and the arguments for `select`. `needs_rows` names what cannot be done in parts."""
        from ironsieve.selection.stored.saved import load
        from ironsieve.table.read import read, read_for

        include = self.selecting["include"]
        reading = {**self.reading, "keep": (*self.reading["keep"], *include)}
        if like := self.selecting["like"]:
            like = load(like)
            reading = reading_like(like, self.reading)
        table = read_for(needs_rows, self.files, **reading) if needs_rows else read(self.files, **reading)
        given = {name: value for name, value in self.selecting.items() if value is not None or name == "bins"}
        given["like"] = like
        if "trusted" in given:
            given["trusted"] = self._read_like(table, given["trusted"], self.trusted_labels)
        together = [table.find(bundle.split(",")) for bundle in given["together"]]
        return table, given | {"include": table.find(include), "together": together}

    def read_like(self, table: "Table", files: tuple[Path, ...]) -> "Table":
        """Read the test rows with the options of the main files. Their label and columns come from `table`."""
        return self._read_like(table, files, self.test_labels)

    def _read_like(self, table: "Table", files: Path | tuple[Path, ...], labels: tuple[Path, ...]) -> "Table":
        from ironsieve.table.read import read

        shared = {name: self.reading[name] for name in _FOR_EVERY_FILE}
        return read(files, like=table, label_file=labels, **shared)


def reading_like(saved: "Selection", reading: dict[str, Any]) -> dict[str, Any]:
    """Give the arguments with which `read` applies a saved selection's schema."""
    from ironsieve.schema.matching import for_files

    own = saved.schema
    schema = for_files(own, reading["label"])
    # Only a selection from a frame or an array has yet to learn which column is the label.
    return reading | {"like": schema} | ({} if schema is own else {"label": None})


def check_saving(path: Path | None, inputs: tuple[Path, ...]) -> None:
    """Refuse at once to save a selection where that cannot work."""
    from ironsieve.io.write import check_output

    check_output(path, inputs, (".json",))


def save_selection(selection: "Selection", path: Path | None, files: tuple[Path, ...]) -> None:
    """Save a selection, if that was asked for, with the names of the files that it came from."""
    if path:
        basis = replace(selection.basis, inputs=tuple(file.name for file in files))
        replace(selection, basis=basis).save(path)
        note(f"Wrote {path}.")


def check_reporting(path: Path | None, inputs: tuple[Path, ...]) -> None:
    """Refuse at once to write a report where that cannot work."""
    from ironsieve.io.write import check_output

    check_output(path, inputs, (".html", ".htm"))


def write_report(result: "Reported", path: Path | None) -> None:
    """Write a result's report, if that was asked for."""
    if path:
        result.to_html(path)
        note(f"Wrote {path}.")


def write_output(parts: Iterable[Any], path: Path, content: str = "") -> None:
    """Write Arrow tables as one file, and say so."""
    from ironsieve.io.write import write_parts

    write_parts(parts, path)
    note(f"Wrote {path}{content and ': '}{content}.")


def typed_options(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what the user did not type, so that a saved selection's own options hold."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) != ParameterSource.DEFAULT}


def check_before_reading(job: Job, method: str, output: Path | None) -> str | None:
    """Refuse a bad method or output at once. Returns what, if anything, needs all the rows in memory."""
    from ironsieve.io.write import check_output
    from ironsieve.selection.loading import needs_rows

    check_output(output, job.inputs)
    return needs_rows(method, cast("Options", job.selecting))


def several(text: str) -> list[Any]:
    """For an option that takes a list with commas."""
    return [literal(part.strip()) for part in text.split(",")]


def with_options(command: Callable, *options: Callable) -> Callable:
    """Add options and arguments to a command, so that its help lists them in this order."""
    for add in reversed(options):
        command = add(command)
    return command


def put_everyday_options_first(command: click.Command) -> None:
    """Order a command's help: what most runs need, then its own options, and last those that all commands share."""
    first = [*_EVERYDAY, *_ALSO_EVERYDAY.get(command.name or "", ())]

    def place(parameter: click.Parameter) -> int:
        if parameter.name in first:
            return first.index(parameter.name)
        return len(first) + (parameter.name in READING or parameter.name in _SELECTING)

    command.params.sort(key=place)


def takes_job(command: Callable) -> Callable:
    """Give a command the shared options, gathered into its first argument."""

    @wraps(command)
    def gathered(files: tuple[Path, ...], **given: Any) -> None:
        reading = {name: given.pop(name) for name in READING}
        selecting = {name: given.pop(name) for name in ("k", *_SELECTING)}
        labels = {"trusted": selecting.pop("trusted_label_file"), "test": given.pop("test_label_file", ())}
        for rows, paths in labels.items():
            if paths and not (selecting | given)[rows]:
                raise click.UsageError(f"--{rows}-label-file needs --{rows}.")
        with showing_progress():
            command(Job(files, reading, selecting, *labels.values()), **given)

    size = click.option(
        "-k",
        type=size_or_range,
        metavar="COUNT|FRACTION|auto|all|LEAST:MOST",
        help=f"How many columns to pick.  [default: {_DEFAULT_K.get(command.__name__, _USUAL_K)}]",
    )
    options = [files_argument, *READING.values(), size, *_SELECTING.values()]
    if "test" in signature(command).parameters:
        options.append(label_file_option("--test-label-file", "the --test rows"))
    return with_options(gathered, *options)
