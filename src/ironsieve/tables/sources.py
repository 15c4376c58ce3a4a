"""From a path to bytes: unpack gzip and zip."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from ironsieve.errors import InputError

MOST_UNPACKED_BYTES = 2**33


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error


def contents(path: Path) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each table in the file."""
    with naming(path):
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    if member.is_dir() or any(
                        part[0] == "." for part in PurePosixPath(member.filename).parts
                    ):
                        continue
                    if member.flag_bits & 1:
                        raise InputError(f"{member.filename} is encrypted. Unpack it first.")
                    with archive.open(member) as stream:
                        yield f"{path}/{member.filename}", _read_all(stream)
        elif path.suffix.lower() == ".gz":
            with gzip.open(path) as unpacked:
                yield str(path), _read_all(unpacked)
        else:
            yield str(path), path.read_bytes()


def _read_all(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    blocks, size = [], 0
    while block := stream.read(2**26):
        blocks.append(block)
        if (size := size + len(block)) > MOST_UNPACKED_BYTES:
            raise InputError(f"It unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GiB.")
    return b"".join(blocks)
