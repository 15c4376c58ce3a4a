"""Compressed streams and archives, which are told by their first bytes."""

import gzip
import io
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import IO, Any, NamedTuple

import pyarrow as pa

from ironsieve.errors import InputError
from ironsieve.io.limits import check_unpacked
from ironsieve.parallel.scratch import writing_scratch

PEEKED_BYTES = 2**21
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": partial(pa.CompressedInputStream, compression="bz2"),
    rb"\xfd7zXZ\0": lambda stream: import_module("lzma").open(stream),  # Not every Python is built with it.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(pa.CompressedInputStream, compression="zstd"),
    rb"\x04\x22\x4d\x18": partial(pa.CompressedInputStream, compression="lz4"),
}
_ARCHIVE = re.compile(rb"(?s)(?P<zip>PK\x03\x04)|.{257}ustar(\0|  \0)")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


class Allowance:
    """Counts the bytes that come out of one file, whatever it nests, towards the limit for its size."""

    def __init__(self, packed: int) -> None:
        self.packed, self._spent = packed, 0

    def spend(self, size: int) -> None:
        self._spent += size
        check_unpacked(self._spent, self.packed)


class Member(NamedTuple):
    """A file in an archive."""

    size: int
    open: Callable[[], io.BufferedReader]


def decompressed(stream: io.BufferedReader, allowance: Allowance) -> io.BufferedReader | None:
    """Open what a compressed stream holds. None if it is not compressed."""
    start = stream.peek()
    found = next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)), None)
    return found and _unpacking(partial(found, stream), allowance)


def is_archive(stream: io.BufferedReader) -> bool:
    return bool(_ARCHIVE.match(stream.peek()))


@contextmanager
def members(stream: io.BufferedReader, allowance: Allowance) -> Iterator[dict[str, Member] | None]:
    """List by name the files in a seekable zip or tar archive. None if it is a workbook."""
    archive: Any
    is_zip = stream.peek().startswith(b"PK\x03\x04")
    with zipfile.ZipFile(stream) if is_zip else tarfile.TarFile(fileobj=stream) as archive:
        if is_zip:
            files = [
                (each.filename, each.file_size, each) for each in archive.infolist() if not each.is_dir()
            ]
        else:
            files = [(each.name, each.size, each) for each in archive if not each.isdir()]
        check_unpacked(sum(size for _, size, _ in files), allowance.packed)
        opener = archive.open if is_zip else archive.extractfile
        found = {
            name: Member(size, partial(_unpacking, partial(opener, each), allowance))
            for name, size, each in files
        }
        yield found if _WORKBOOK_PARTS.isdisjoint(found) else None


@contextmanager
def seekable(stream: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """Give a stream that allows random access: this one, or a copy in a scratch file."""
    if stream.seekable():
        yield stream
    else:
        with scratch_copy(stream) as copy, reopened(copy) as again:
            yield again


def scratch_copy(stream: IO[bytes]) -> IO[bytes]:
    with writing_scratch():
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(stream, copy, PEEKED_BYTES)
        copy.flush()
    return copy


def reopened(file: IO[bytes]) -> io.BufferedReader:
    """Read an open file from its start, through a stream whose closing leaves it open."""
    stream = open(file.fileno(), "rb", closefd=False)  # noqa: SIM115
    stream.seek(0)
    return stream


def _unpacking(opener: Callable[[], Any], allowance: Allowance) -> io.BufferedReader:
    return io.BufferedReader(_Unpacking(opener, allowance), PEEKED_BYTES)


class _Unpacking(io.RawIOBase):
    """What a library unpacks, counted. Each library has errors of its own for damaged or encrypted data."""

    def __init__(self, opener: Callable[[], Any], allowance: Allowance) -> None:
        self._opener, self._allowance = opener, allowance
        self._stream: Any = None
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        try:
            self._stream = self._stream or self._opener()
            size = self._stream.readinto(buffer)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"Cannot be unpacked: {error}") from error
        self._position += size
        self._allowance.spend(size)
        return size
