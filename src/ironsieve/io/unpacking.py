"""Compressed streams and archives, which are told by their first bytes."""

import gzip
import io
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import PurePosixPath
from typing import IO, Any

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
ARCHIVE = re.compile(rb"(?s)PK\x03\x04|.{257}ustar(\0|  \0)")

Opener = Callable[[], Any]


def decompressor(stream: io.BufferedReader) -> Opener | None:
    """Find how to open what a compressed stream holds. None if it is not compressed."""
    start = stream.peek()
    return next(
        (partial(each, stream) for magic, each in _DECOMPRESSORS.items() if re.match(magic, start)), None
    )


def members(stream: io.BufferedReader) -> dict[PurePosixPath, tuple[int, Opener]]:
    """List the files in a seekable zip or tar archive, each with its size."""
    if stream.peek().startswith(b"PK\x03\x04"):
        zipped = zipfile.ZipFile(stream)
        files = (each for each in zipped.infolist() if not each.is_dir())
        return {PurePosixPath(each.filename): (each.file_size, partial(zipped.open, each)) for each in files}
    tar = tarfile.TarFile(fileobj=stream)
    return {
        PurePosixPath(each.name): (each.size, partial(tar.extractfile, each))
        for each in tar
        if not each.isdir()
    }


def seekable(stream: io.BufferedReader) -> AbstractContextManager[Any]:
    """Give a stream that allows random access: this one, or a copy in a scratch file."""
    return nullcontext(stream) if stream.seekable() else scratch_copy(stream)


def scratch_copy(stream: IO[bytes]) -> IO[bytes]:
    with writing_scratch():
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(stream, copy, PEEKED_BYTES)
        copy.seek(0)
    return copy


@dataclass
class Allowance:
    """Counts the bytes that come out of one file, whatever it nests, towards the limit for its size."""

    packed: float
    spent: int = 0

    def open(self, opener: Opener) -> io.BufferedReader:
        return io.BufferedReader(_Unpacking(cache(opener), self), PEEKED_BYTES)


class _Unpacking(io.RawIOBase):
    """What a library unpacks, counted. Each library has errors of its own for damaged or encrypted data."""

    def __init__(self, stream: Opener, allowance: Allowance) -> None:
        self._stream, self._allowance, self._position = stream, allowance, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream().readinto(buffer)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"Cannot be unpacked: {error}") from error
        self._position += size
        self._allowance.spent += size
        check_unpacked(self._allowance.spent, self._allowance.packed)
        return size
