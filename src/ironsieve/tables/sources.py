"""From paths to bytes: folders, standard input, gzip and zip."""

import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath, PurePosixPath

from ironsieve.errors import InputError
from ironsieve.tables.limits import MOST_NESTED_ARCHIVES, check_unpacked

_DOCUMENT = re.compile(
    r"(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|.*\.(md|pdf|html?|docx?|names)", re.I
)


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


def contents(paths: Iterable[str | os.PathLike], notes: list[str]) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each table."""
    seen = set()
    for path in map(Path, paths):
        for file in _files(path):
            if file != path and _is_document(file, notes):
                continue
            name = "standard input" if str(file) == "-" else str(file)
            with naming(name):
                if file.resolve() in seen:
                    raise InputError("It is given twice.")
                seen.add(file.resolve())
                members = _unpacked(
                    name, sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes(), notes
                )
            yield from members


def _files(path: Path) -> list[Path]:
    if str(path) == "-" or not path.is_dir():
        return [path]
    return sorted(
        file for file in path.rglob("*") if not file.is_dir() and not _is_hidden(file.relative_to(path))
    )


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def _is_document(path: PurePath, notes: list[str]) -> bool:
    if found := bool(_DOCUMENT.fullmatch(path.name)):
        notes.append(f"Skipped {path}: not a table.")
    return found


def _unpacked(name: str, raw: bytes, notes: list[str]) -> list[tuple[str, bytes]]:
    """The limit on size holds for a file as a whole, whatever it nests."""
    waiting, tables, size = [(name, raw, 0)], [], 0
    while waiting:
        name, raw, depth = waiting.pop()
        if depth > MOST_NESTED_ARCHIVES:
            raise InputError(f"Its archives nest deeper than the limit of {MOST_NESTED_ARCHIVES}.")
        suffix = PurePath(name).suffix.lower() if depth == 0 else ""
        if raw.startswith(b"\x1f\x8b") or suffix == ".gz":
            blocks = []
            with gzip.open(io.BytesIO(raw)) as stream:
                while block := stream.read(2**26):
                    blocks.append(block)
                    check_unpacked(size := size + len(block))
            waiting.append((name, b"".join(blocks), depth + 1))
        elif raw.startswith(b"PK\x03\x04") or suffix == ".zip":
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                check_unpacked(size := size + sum(member.file_size for member in archive.infolist()))
                if "xl/workbook.xml" in archive.namelist():
                    tables.append((name, raw))
                else:
                    members = reversed(list(_members(archive, notes)))
                    waiting += [(f"{name}/{inner}", content, depth + 1) for inner, content in members]
        else:
            tables.append((name, raw))
    return tables


def _members(archive: zipfile.ZipFile, notes: list[str]) -> Iterator[tuple[str, bytes]]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = PurePosixPath(member.filename)
        if member.is_dir() or _is_hidden(path) or _is_document(path, notes):
            continue
        if member.flag_bits & 1:
            raise InputError(f"{member.filename} is encrypted. Unpack it first.")
        with archive.open(member) as stream:
            yield member.filename, stream.read(member.file_size + 1)
