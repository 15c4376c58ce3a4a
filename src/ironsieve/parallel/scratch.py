"""Values kept on disk. The file has no name, so the system removes it however the process ends."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple

from ironsieve.errors import InputError

_ALIGNMENT = 64


class Place(NamedTuple):
    offset: int
    spans: list[tuple[int, int]]
    """From the offset: the pickle, and then each array's buffer."""


@contextmanager
def writing_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write scratch data in {tempfile.gettempdir()}: {error.strerror}. Free some space, or "
            "name another folder in the environment variable TMPDIR."
        ) from error


class Scratch:
    def __init__(self) -> None:
        with writing_scratch():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._end, self._lock = 0, Lock()

    def store(self, value: Any) -> Place:
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(value, 5, buffer_callback=buffers.append)
        with self._lock, writing_scratch():
            place = Place(self._end + -self._end % mmap.ALLOCATIONGRANULARITY, [])
            self._end = place.offset
            for block in (memoryview(pickled), *(buffer.raw() for buffer in buffers)):
                start = self._end = (
                    self._file.seek(self._end + -self._end % _ALIGNMENT) if block else self._end
                )
                while self._end < start + len(block):
                    self._end += self._file.write(block[self._end - start :])
                place.spans.append((start - place.offset, self._end - place.offset))
        return place

    def load(self, place: Place) -> Any:
        """Arrays are mapped, so a pass reads only the columns that it uses."""
        mapped = memoryview(
            mmap.mmap(self._file.fileno(), place.spans[-1][1], access=mmap.ACCESS_READ, offset=place.offset)
        )
        pickled, *buffers = (mapped[start:stop] for start, stop in place.spans)
        return pickle.loads(pickled, buffers=buffers)
