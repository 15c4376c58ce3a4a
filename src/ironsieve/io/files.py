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
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple

from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_NESTED_ARCHIVES, check_unpacked
from ironsieve.parallel.scratch import writing_scratch

_DOCUMENT = re.compile(
    r"(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|.*\.(md|pdf|html?|docx?|names)", re.I
)
_BLOCK_BYTES = 2**26


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error


def is_input(file: Path, given: Path) -> bool:
    """Whether reading `given` reads `file`."""
    if str(given) == "-":
        with suppress(OSError):
            return os.path.samestat(file.stat(), os.fstat(0))
    return any(each.exists() and file.samefile(each) for each in _files(given))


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

    def __init__(self, paths: Iterable[str | os.PathLike]) -> None:
        self.notes: list[str] = []
        self._files: dict[Path, tuple[str, IO[bytes] | None]] = {}
        self._partitions: dict[Path, Mapping[str, Any]] = {}
        for path in map(Path, paths):
            with naming(path):
                partitions = _parquet_folder(path)
            self._partitions |= {file.resolve(): keys for file, keys in partitions.items()}
            for file in partitions or _files(path):
                if file == path or not _is_document(file, self.notes):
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
                yield from _unpacked(source, size, 0, self.notes)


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


def _parquet_folder(folder: Path) -> dict[Path, Mapping[str, Any]]:
    """List the files of a folder of Parquet, each with its partition's keys. Other paths give nothing."""
    files = [file for file in _files(folder) if file != folder and not _DOCUMENT.fullmatch(file.name)]
    # Spark, Hive and Dask begin the names of their own records with an underscore.
    files = [file for file in files if not any(part[0] == "_" for part in file.relative_to(folder).parts)]
    for file in files:
        with file.open("rb") as stream:
            if stream.read(4) != b"PAR1":
                return {}
    if not files:
        return {}
    import pyarrow
    from pyarrow import dataset

    try:
        found = dataset.dataset(list(map(str, files)), partitioning="hive", partition_base_dir=str(folder))
    except pyarrow.ArrowException as error:
        raise InputError(f"Cannot be read as Parquet: {error}") from error
    return {
        Path(each.path): dataset.get_partition_keys(each.partition_expression)
        for each in found.get_fragments()
    }


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in path.parts)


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
            if "xl/workbook.xml" in archive.namelist():
                source.stream.seek(0)
                yield source
                return
            for member in _members(archive, notes):
                with archive.open(member) as inner:
                    name = f"{source.name}/{member.filename}"
                    found = source._replace(name=name, stream=inner, size=member.file_size, path=None)
                    yield from _unpacked(found, packed, depth + 1, notes)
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
