"""From paths to one stream of bytes for each table: folders, standard input and archives."""

import io
import os
import re
import sys
import tarfile
import weakref
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple, TypeVar
from urllib.parse import unquote

from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_NESTED_ARCHIVES, check_unpacked
from ironsieve.io.unpacking import ARCHIVE, Allowance, decompressor, members, scratch_copy, seekable
from ironsieve.parallel.limits import EXHAUSTED

_DOCUMENT = re.compile(
    r"(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|.*\.(md|pdf|html?|docx?|names|param)", re.I
)
_HIDDEN = re.compile(r"\.|~\$|__MACOSX|_(SUCCESS|(common_|spark_)?metadata$|temporary$|committed_|started_)")
_VERSIONED = re.compile(
    r"(^|/)((?P<Delta>_delta_log)(/|$)|(?P<Hudi>\.hoodie)(/|$)|(?P<Iceberg>metadata/[^/]*\.metadata\.json$))"
)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"

Paths = str | os.PathLike | Iterable[str | os.PathLike]
AnyPath = TypeVar("AnyPath", bound=PurePath)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turn whatever is wrong with a file into an error that names it. A machine's own faults stay what they are."""
    try:
        yield
    except (
        InputError,
        OSError,
        EOFError,
        NotImplementedError,
        zipfile.BadZipFile,
        tarfile.TarError,
    ) as error:
        if getattr(error, "errno", None) in EXHAUSTED:
            raise
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error


def is_input(file: Path, given: Path) -> bool:
    """Whether reading `given` reads `file`."""
    if str(given) == "-":
        with suppress(OSError):
            return os.path.samestat(file.stat(), os.fstat(0))
    read = [given, *given.rglob("*"), *filter(None, [_labels_of(given, Path.is_file)])]
    return any(each.exists() and file.samefile(each) for each in read)


class InputFile(NamedTuple):
    """One table's bytes, open until the next is asked for."""

    name: str
    stream: io.BufferedReader
    size: float
    """Unpacked. For a compressed file, an estimate."""
    path: Path | None
    """Where it lies as it is, if it does."""
    partition: Mapping[str, str | None]
    """The columns that the names of its folders give."""
    labels: "Callable[[], Iterable[InputFile]] | None"
    """Opens the file that holds its labels, if another does."""


class Inputs:
    """Files that can be gone through more than once. What comes through a pipe is copied for that."""

    def __init__(self, paths: Paths, label_files: Paths = ()) -> None:
        self.notes: list[str] = []
        self._copies: dict[Path, IO[bytes]] = {}
        found = [file for path in _listed(paths) for file in self._files_at(path)]
        for file, times in Counter(file.resolve() for file, _ in found).items():
            if times > 1:
                raise InputError(f"{file} is given twice.")
        files = dict(found)
        labels = {file: beside for file in files if (beside := _labels_of(file, Path.is_file))}
        if named := _listed(label_files):
            if len(named) != len(files):
                raise InputError(f"Give one file of labels for each of the {len(files):,} file(s) of rows.")
            labels = dict(zip(files, named, strict=True))
        self._labels = {file: Inputs(each).__iter__ for file, each in labels.items()}
        of_labels = set(labels.values())
        self._files = {file: place for file, place in files.items() if file not in of_labels}

    def _files_at(self, path: Path) -> list[tuple[Path, PurePath]]:
        """List the files that a path stands for, each with its place in the folder."""
        is_piped = str(path) == "-"
        with naming(path):
            if not is_piped and path.is_dir():
                _refuse_versions(
                    log for each in path.resolve().parents if (log := each / "_delta_log").exists()
                )
                inside = [file.relative_to(path) for file in path.rglob("*") if not file.is_dir()]
                return [(path / inner, inner) for inner in self._tables_among(inside)]
            if is_piped or not path.is_file():
                with nullcontext(sys.stdin.buffer) if is_piped else path.open("rb") as pipe:
                    self._copies[path] = scratch_copy(pipe)
                weakref.finalize(self, self._copies[path].close)
        return [(path, PurePath())]

    def _tables_among(self, paths: list[AnyPath]) -> list[AnyPath]:
        """Sort the files of a folder or an archive, and leave out hidden ones and documents."""
        _refuse_versions(paths)
        shown = sorted(path for path in paths if not any(map(_HIDDEN.match, path.parts)))
        skipped = [f"Skipped {path}: not a table." for path in shown if _DOCUMENT.fullmatch(path.name)]
        self.notes[:] = dict.fromkeys(self.notes + skipped)
        return [path for path in shown if not _DOCUMENT.fullmatch(path.name)]

    def __iter__(self) -> Iterator[InputFile]:
        for path, place in self._files.items():
            name, copy = "standard input" if str(path) == "-" else str(path), self._copies.get(path)
            with naming(name), open(copy.fileno() if copy else path, "rb", closefd=not copy) as stream:
                size = stream.seek(0, os.SEEK_END)
                stream.seek(0)
                file = InputFile(
                    name, stream, size, None if copy else path, _partition(place), self._labels.get(path)
                )
                yield from self._unpacked(file, Allowance(size), 0)

    def _unpacked(self, file: InputFile, allowance: Allowance, depth: int) -> Iterator[InputFile]:
        if depth > MOST_NESTED_ARCHIVES:
            raise InputError(f"It is packed more than the limit of {MOST_NESTED_ARCHIVES} times over.")
        if opener := decompressor(file.stream):
            inner = allowance.open(opener)
            size = file.size * len(inner.peek()) / file.stream.tell()  # As well packed as its start.
            yield from self._unpacked(file._replace(stream=inner, size=size, path=None), allowance, depth + 1)
        elif ARCHIVE.match(file.stream.peek()):
            with seekable(file.stream) as stream:
                yield from self._members(file._replace(stream=stream), allowance, depth + 1)
        else:
            yield file

    def _members(self, archive: InputFile, allowance: Allowance, depth: int) -> Iterator[InputFile]:
        found = members(archive.stream)
        check_unpacked(sum(size for size, _ in found.values()), allowance.packed)
        if not _WORKBOOK_PARTS.isdisjoint(map(str, found)):
            archive.stream.seek(0)
            return iter([archive])

        def opened(
            path: PurePosixPath, labels: Callable[[], Iterable[InputFile]] | None
        ) -> Iterator[InputFile]:
            (size, opener), partition = found[path], {**archive.partition, **_partition(path)}
            file = InputFile(f"{archive.name}/{path}", allowance.open(opener), size, None, partition, labels)
            return self._unpacked(file, allowance, depth)

        tables = {path: _labels_of(path, found.__contains__) for path in self._tables_among(list(found))}
        of_labels = set(tables.values())
        return chain.from_iterable(
            opened(path, partial(opened, beside, None) if beside else archive.labels)
            for path, beside in tables.items()
            if path not in of_labels
        )


def _listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _labels_of(file: AnyPath, exists: Callable[[AnyPath], bool]) -> AnyPath | None:
    """Find the .labels file that lies beside a .data file."""
    found = re.fullmatch(r"(.*)\.data(\.gz)?", file.name)
    names = (file.with_name(f"{found[1]}.labels{end}") for end in ("", ".gz")) if found else ()
    return next(filter(exists, names), None)


def _refuse_versions(paths: Iterable[PurePath]) -> None:
    """Refuse a table whose log says which of its files count. The others hold rows that were deleted or replaced."""
    if found := next(filter(None, (_VERSIONED.search(path.as_posix()) for path in paths)), None):
        kind = next(name for name, text in found.groupdict().items() if text)
        raise InputError(
            f"This is a table in the {kind} format, whose files may hold deleted rows. Export it to Parquet, or "
            "load it as a frame with the format's own library."
        )


def _partition(path: PurePath) -> dict[str, str | None]:
    """Read the columns that folders such as proto=tcp give, as Hive, Spark, Dask and pandas write them."""
    pairs = (folder.split("=", 1) for folder in path.parts[:-1] if "=" in folder)
    return {unquote(name): None if value == _NO_PARTITION else unquote(value) for name, value in pairs}
