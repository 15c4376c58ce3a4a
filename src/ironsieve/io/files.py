"""From paths to streams of bytes: folders, standard input, gzip and zip."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_NESTED_ARCHIVES, check_unpacked
from ironsieve.parallel.limits import EXHAUSTED
from ironsieve.parallel.scratch import writing_scratch

_DOCUMENT = re.compile(
    r"(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|.*\.(md|pdf|html?|docx?|names|param)", re.I
)
_HIDDEN = re.compile(
    r"\.|~\$|__MACOSX|_(SUCCESS|(common_|spark_)?metadata$|temporary$|committed_|started_|delta_log$)"
)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
_BLOCK_BYTES = 2**26

Paths = str | os.PathLike | Iterable[str | os.PathLike]


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turn whatever is wrong with a file into an error that names it. A machine's own faults stay what they are."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        if getattr(error, "errno", None) in EXHAUSTED:
            raise
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error


def is_input(file: Path, given: Path) -> bool:
    """Whether reading `given` reads `file`."""
    if str(given) == "-":
        with suppress(OSError):
            return os.path.samestat(file.stat(), os.fstat(0))
    return any(
        each.exists() and file.samefile(each) for each in [*_files(given), _labels_beside(given) or given]
    )


class InputFile(NamedTuple):
    """One table's bytes, open until the next is asked for."""

    name: str
    stream: Any
    size: float
    """Unpacked. For gzip, an estimate."""
    path: Path | None
    """Where it lies as it is, if it does."""
    spend: Callable[[int], None]
    """Counts unpacked bytes towards the limit on the file as a whole, whatever it nests."""
    partition: Mapping[str, Any]
    """The columns that the names of its folders give."""
    labels: "Callable[[], Iterable[InputFile]] | None" = None
    """Opens the file that holds its labels, if another does."""

    def peek(self, size: int) -> bytes:
        start = self.stream.read(size)
        self.stream.seek(0)
        return start

    def read(self, size: int) -> bytes:
        block = self.stream.read(size)
        self.spend(len(block))
        return block

    def read_all(self) -> bytes:
        return b"".join(iter(lambda: self.read(_BLOCK_BYTES), b""))


class Inputs:
    """Files that can be gone through more than once. What comes through a pipe is copied for that."""

    def __init__(self, paths: Paths, label_files: Paths = ()) -> None:
        self.notes: list[str] = []
        self._files: dict[Path, tuple[str, IO[bytes] | None]] = {}
        self._partitions: dict[Path, Mapping[str, Any]] = {}
        files = []
        for path in _listed(paths):
            with naming(path):
                found = [each for each in _files(path) if each == path or not _is_document(each, self.notes)]
                self._partitions |= {each.resolve(): _partition(each.relative_to(path)) for each in found}
            files += found
        labels = {file: beside for file in files if (beside := _labels_beside(file))}
        if named := _listed(label_files):
            if len(named) != len(files):
                raise InputError(f"Give one file of labels for each of the {len(files):,} file(s) of rows.")
            labels = dict(zip(files, named, strict=True))
        self._labels = {file.resolve(): Inputs(each).__iter__ for file, each in labels.items()}
        for file in files:
            if file not in labels.values():
                self._add(file)

    def _add(self, file: Path) -> None:
        piped = str(file) == "-"
        name, copy = "standard input" if piped else str(file), None
        with naming(name):
            if file.resolve() in self._files:
                raise InputError("It is given twice.")
            if piped or not file.is_file():
                copy = tempfile.SpooledTemporaryFile(_BLOCK_BYTES)  # noqa: SIM115
                weakref.finalize(self, copy.close)
                with nullcontext(sys.stdin.buffer) if piped else file.open("rb") as pipe, writing_scratch():
                    shutil.copyfileobj(pipe, copy)
        self._files[file.resolve()] = name, copy

    def __iter__(self) -> Iterator[InputFile]:
        for path, (name, copy) in self._files.items():
            with naming(name), nullcontext(copy) if copy else path.open("rb") as stream:
                size = stream.seek(0, os.SEEK_END)
                stream.seek(0)
                source = InputFile(
                    name, stream, size, None if copy else path, _spender(size), self._partitions.get(path, {})
                )
                yield from _unpacked(source._replace(labels=self._labels.get(path)), size, 0, self.notes)


def _listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _label_names(name: str) -> list[str]:
    """List the names under which the labels of a .data file lie beside it."""
    stem = name.removesuffix(".gz")
    return [stem.removesuffix("data") + each for each in ("labels", "labels.gz") if stem.endswith(".data")]


def _labels_beside(file: Path) -> Path | None:
    return next(filter(Path.is_file, map(file.with_name, _label_names(file.name))), None)


def _spender(packed: int) -> Callable[[int], None]:
    spent = 0

    def spend(size: int) -> None:
        nonlocal spent
        check_unpacked(spent := spent + size, packed)

    return spend


def _files(path: Path) -> list[Path]:
    if str(path) == "-" or not path.is_dir():
        return [path]
    return sorted(
        file for file in path.rglob("*") if not file.is_dir() and not _is_hidden(file.relative_to(path))
    )


def _partition(path: PurePath) -> dict[str, str | None]:
    """Read the columns that folders such as proto=tcp give, as Hive, Spark, Dask and pandas write them."""
    if not (names := [folder.partition("=")[0] for folder in path.parts[:-1] if "=" in folder]):
        return {}
    from pyarrow import ArrowException, dataset, schema, string

    try:
        hive = dataset.HivePartitioning(schema([(unquote(name), string()) for name in names]))
        return dict.fromkeys(hive.schema.names) | dataset.get_partition_keys(hive.parse(path.as_posix()))
    except ArrowException as error:
        raise InputError(f"Cannot read the partitions in {path}: {error}") from error


def _is_hidden(path: PurePath) -> bool:
    return any(map(_HIDDEN.match, path.parts))


def _is_document(path: PurePath, notes: list[str]) -> bool:
    found = bool(_DOCUMENT.fullmatch(path.name))
    if found and (note := f"Skipped {path}: not a table.") not in notes:
        notes.append(note)
    return found


def _unpacked(source: InputFile, packed: int, depth: int, notes: list[str]) -> Iterator[InputFile]:
    if depth > MOST_NESTED_ARCHIVES:
        raise InputError(f"Its archives nest deeper than the limit of {MOST_NESTED_ARCHIVES}.")
    suffix = PurePath(source.name).suffix.lower() if depth == 0 else ""
    if source.peek(2) == b"\x1f\x8b" or suffix == ".gz":
        size = source.size * _gzip_ratio(source.stream)
        with gzip.open(source.stream) as stream:
            yield from _unpacked(
                source._replace(stream=stream, size=size, path=None), packed, depth + 1, notes
            )
    elif source.peek(4) == b"PK\x03\x04" or suffix == ".zip":
        with zipfile.ZipFile(source.stream) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), packed)
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                source.stream.seek(0)
                yield source
                return

            def opened(member: zipfile.ZipInfo, labels: Any = None) -> Iterator[InputFile]:
                with archive.open(member) as inner:
                    name = f"{source.name}/{member.filename}"
                    found = source._replace(
                        name=name, stream=inner, size=member.file_size, path=None, labels=labels
                    )
                    found = found._replace(
                        partition={**source.partition, **_partition(PurePosixPath(member.filename))}
                    )
                    yield from _unpacked(found, packed, depth + 1, notes)

            members = {member.filename: member for member in _members(archive, notes)}
            beside = {name: each for name in members for each in _label_names(name) if each in members}
            for name, member in members.items():
                if name not in beside.values():
                    yield from opened(
                        member, partial(opened, members[beside[name]]) if name in beside else source.labels
                    )
    else:
        yield source


def _gzip_ratio(stream: IO[bytes]) -> float:
    """Of its first bytes: the format records the size only modulo 4 GiB."""
    start, inflater = stream.read(2**16), zlib.decompressobj(31)
    stream.seek(0)
    with suppress(zlib.error):  # Reading it will tell what is wrong.
        return len(inflater.decompress(start)) / max(1, len(start) - len(inflater.unused_data))
    return 1


def _members(archive: zipfile.ZipFile, notes: list[str]) -> Iterator[zipfile.ZipInfo]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = PurePosixPath(member.filename)
        if member.is_dir() or _is_hidden(path) or _is_document(path, notes):
            continue
        if member.flag_bits & 1:
            raise InputError(f"{member.filename} is encrypted. Unpack it first.")
        yield member
