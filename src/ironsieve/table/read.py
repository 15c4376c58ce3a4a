"""From paths to a table."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.blocks import MOST_BLOCK_BYTES, blocks, parsed, table_bytes
from ironsieve.io.chunk import Block, ReadOptions
from ironsieve.io.files import Inputs, Paths
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.parallel.memory import check_fits, most_bytes, most_threads
from ironsieve.progress import tracked
from ironsieve.schema.kinds import find_kind
from ironsieve.schema.matching import columns_of_x, for_files, schema_of
from ironsieve.schema.names import Columns, find_columns, listed_references
from ironsieve.schema.schema import Kind, Roles, Schema
from ironsieve.table.duplicates import with_duplicates_counted, without_duplicates
from ironsieve.table.file_survey import survey_files
from ironsieve.table.saved_bins import with_saved_bins
from ironsieve.table.table import Table

if TYPE_CHECKING:
    from ironsieve import Selection

IN_MEMORY_BYTES = 2**27
_MOST_CARRIED_BYTES = 2**28


def read(
    path: Paths | Inputs,
    label: Hashable = None,
    *,
    label_file: Paths = (),
    benign: object = None,
    categorical: Columns = (),
    drop: Columns = (),
    keep: Columns = (),
    dedupe: bool = False,
    like: "Table | Selection | Schema | None" = None,
    rename: Mapping[str, str] | None = None,
    header: bool | None = None,
    missing: Iterable[str] | str = (),
    day_first: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    stream: bool | None = None,
    scheduler: str | None = None,
) -> Table:
    """Read files or folders as one table, and judge its columns. Columns are names or positions in the file.

    Args:
        path: CSV, Parquet, Arrow, ARFF, LIBSVM, Zeek, Argus, JSON, a workbook or .mat; plain, compressed or in a
            zip or tar archive. "-" is standard input.
        label: The column to predict. Known layouts and clearly named labels need none.
        label_file: A file with one label on each line, or one such file for each file of rows. A .labels file
            beside a .data file is found without it.
        benign: The label of harmless rows, or several. Every other class becomes "attack".
        categorical: Columns whose values are names even if they look like numbers.
        drop: Columns to set aside.
        keep: Columns not to set aside.
        dedupe: Keep one of each set of rows with the same features and label.
        like: A training table or a `Selection`, whose schema is applied in the place of `label` to `keep`.
            The table also keeps a selection's bins.
        rename: Other names for columns, from the name in the files to the one you want, such as `like` knows.
        header: Whether the first row holds names, if that cannot be told from the file.
        missing: More texts that mean "no value".
        day_first: Whether 01/02/2020 is in February, if the column does not show that.
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        sheet: Which sheet of a workbook with several.
        stream: Whether to work in chunks, which are kept in scratch files. By default, if the files are large.
        scheduler: The address of a Dask cluster to do that on. Its workers must see the files at the same paths.

    Returns:
        A `Table`, which every verb takes in the place of (X, y).

    >>> import ironsieve as iv
    >>> _ = open("flows.csv", "w").write("bytes,label\\n512,normal\\n40,scan\\n7,flood\\n")
    >>> iv.read("flows.csv", benign="normal").y.tolist()
    ['normal', 'attack', 'attack']
    """
    missing = (missing,) if isinstance(missing, str) else tuple(missing)
    roles = Roles(label, tuple(listed_references(benign)), "auto", categorical, drop, keep, day_first)
    saved = None if like is None else schema_of(like)
    if given := saved and for_files(saved, label):
        # A schema that was made from a frame may not know the name of the label's column.
        if any(map(listed_references, (label if given is saved else None, benign, categorical, drop, keep))):
            raise InputError("With like=, the label and the columns come from that table.")
        label, missing = given.label and given.label.name, (*given.missing, *missing)
    if scheduler and stream is False:
        raise InputError("A cluster works on chunks, so --scheduler and --no-stream exclude each other.")
    inputs = path if isinstance(path, Inputs) else Inputs(path, label_file)
    options = ReadOptions(
        label,
        header,
        encoding,
        missing,
        sheet,
        str(label) if given and given.label else "label",
        keeps_rows=bool(given),
        rename=dict(rename or {}),
    )
    source, in_chunks = open_blocks(inputs, options, stream, scheduler)
    if in_chunks and dedupe:
        check_fits(table_bytes(inputs), "--dedupe")
    if in_chunks and not given:
        _check_names(inputs, options, roles)
    table = _table_like(given, source, inputs, missing) if given else _judged(source, inputs, missing, roles)
    table = with_saved_bins(table, like) if given else table
    if not table.file_columns:
        return table
    table = replace(table, in_chunks=in_chunks and table.survey.chunks.is_stored_apart)
    return without_duplicates(table) if dedupe else with_duplicates_counted(table)


def read_for(job: str, paths: Paths, stream: bool | None, scheduler: str | None, **options: Any) -> Table:
    """Read into memory, for a job that needs the rows there. Files that may not fit are refused at once."""
    inputs = Inputs(paths, options.pop("label_file", ()))
    if stream or scheduler:
        raise InputError(
            f"{job} needs all the rows in memory, so it cannot {'stream' if stream else 'run on a cluster'}."
        )
    if stream is None:
        check_fits(table_bytes(inputs), job)
    return read(inputs, stream=False, **options)


def open_blocks(
    inputs: Inputs, options: ReadOptions, stream: bool | None, scheduler: str | None = None
) -> tuple[Chunks[Block], bool]:
    """Cut the files into blocks. Also tell whether they are to stay in chunks, rather than come into memory."""
    size = table_bytes(inputs)
    if not size and next(iter(inputs), None) is None:
        raise InputError("Found no file to read.")
    in_chunks = bool(stream or (stream is None and size > min(IN_MEMORY_BYTES, most_bytes())))
    if scheduler is None:
        threads = most_threads() if size > 2**20 else 1
        count = int(size // MOST_BLOCK_BYTES) + 1

        def origins() -> Iterable[Block]:
            return tracked(blocks(inputs, options), "Reading", count)

        return LocalChunks((), origins, count, threads, not in_chunks), in_chunks
    from ironsieve.parallel.cluster import DaskChunks, connect

    client, found, carried = connect(scheduler), [], 0
    for block in blocks(inputs, options, by_path=True):
        if (carried := carried + block.carried_bytes) > _MOST_CARRIED_BYTES:
            raise InputError(
                f"{block.file}: Workers cannot read parts of a packed or piped file, or one that is not UTF-8, and it "
                f"is past the limit of {_MOST_CARRIED_BYTES >> 20} MiB to send them. Save it as plain UTF-8 or Parquet."
            )
        found.append(block)
    return DaskChunks.of(found, client), True


def _check_names(inputs: Inputs, options: ReadOptions, roles: Roles) -> None:
    """Refuse a mistyped name at once, not after the whole of a large file."""
    references = [each for given in (roles.label, *roles[3:6]) for each in listed_references(given)]
    if references and (names := first_names(inputs, options)):
        find_columns(references, names)


def first_names(inputs: Inputs, options: ReadOptions) -> Sequence[Any] | None:
    """List the columns of the first block. None in the formats whose later rows can bring more."""
    block = next(blocks(inputs, options), None)
    chunk = block and parsed(block, ())
    return chunk.names if chunk and not chunk.omitted else None


def _table_like(given: Schema, source: Chunks[Block], inputs: Inputs, missing: tuple[str, ...]) -> Table:
    known = given.names or []
    codes = [position for position, column in given.columns.items() if column.kind == Kind.CODE]
    as_text: set[Any] = {known[position] for position in (*given.held_as_text(), *codes)}
    notes: list[str] = []
    survey = survey_files(source, missing, as_text, known, columns_of_x(given), notes)
    return Table.under(survey, given, [*inputs.notes, *notes])


def _judged(
    source: Chunks[Block],
    inputs: Inputs,
    missing: tuple[str, ...],
    roles: Roles,
    as_text: Set[Any] = frozenset(),
) -> Table:
    """Survey the files and judge them. They are read again if the parser has respelled what turns out to be names."""
    notes: list[str] = []
    survey = survey_files(source, missing, as_text, (), (), notes)
    # A block without a word in a column of names has taken its "-" for no value, and its 1.50 for 1.5.
    misread: set[Any] = {
        survey.name(position)
        for position, summary in survey.summaries.items()
        if summary.rows["parsed"]
        and summary.rows["texts"]
        and find_kind(None, summary, None).column.kind == Kind.NAME
    }
    if misread <= as_text:
        table = Table.judged(survey, roles, reading_notes=(*inputs.notes, *notes))
        misread = _times_as_names(table)
        if misread <= as_text:
            return table
        del table
    del survey  # Frees its scratch space.
    return _judged(source, inputs, missing, roles, as_text | misread)


def _times_as_names(table: Table) -> set[Any]:
    """Find the columns of classes or categories in which the parser has turned text into dates or times."""
    survey, schema = table.survey, table.schema
    return {
        survey.name(position)
        for position in schema.held_as_text()
        if not schema.column(position).set_aside
        and survey.summary(position).rows["parsed"]
        and any(map(pa.types.is_temporal, survey.summary(position).types))
    }
