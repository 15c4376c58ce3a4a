"""Values kept on disk. The file has no name, so the system removes it however the process ends."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np

_ALIGNMENT = 64
_MOST_MAPS = 64

Place = list[tuple[int, int]]
"""Where a value's pickle starts and stops, and then each array's buffer."""


@contextmanager
def writing_scratch() -> Iterator[None]:
    """Say in an error where scratch data goes, and how to send it elsewhere."""
    try:
        yield
    except OSError as error:
        advice = "Free some space, or name another folder in the environment variable TMPDIR"
        raise OSError(error.errno, f"{error.strerror}. {advice}", tempfile.gettempdir()) from error


class PickledApart(list[Any]):
    """A list whose items, once it has been stored, are unpickled only when they are asked for."""

    def __reduce__(self) -> tuple[Any, ...]:
        pickles = [pickle.dumps(item, 5) for item in self]
        return _Pickles, (np.frombuffer(b"".join(pickles), np.uint8), np.cumsum([0, *map(len, pickles)]))


class _Pickles(Sequence[Any]):
    def __init__(self, content: np.ndarray, edges: np.ndarray) -> None:
        self.content, self.edges = content, edges

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, position: Any) -> Any:
        return pickle.loads(self.content[self.edges[:-1][position] : self.edges[1:][position]].data)


class Scratch:
    """A store that any thread may write to and read from."""

    def __init__(self) -> None:
        with writing_scratch():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._end, self._lock = 0, Lock()
        self._maps: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()

    def store(self, value: object) -> Place:
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(value, 5, buffer_callback=buffers.append)
        place: Place = []
        with self._lock, writing_scratch():
            for block in (memoryview(pickled), *(buffer.raw() for buffer in buffers)):
                alignment = (_ALIGNMENT if block else 1) if place else mmap.ALLOCATIONGRANULARITY
                start = self._end = self._file.seek(self._end + -self._end % alignment)
                while self._end < start + len(block):
                    self._end += self._file.write(block[self._end - start :])
                place.append((start, self._end))
        return place

    def load(self, place: Place) -> Any:
        """Arrays are mapped, so a pass reads only the columns that it uses."""
        content: mmap.mmap | bytes
        offset, size = place[0][0], place[-1][1] - place[0][0]
        with self._lock:
            if len(self._maps) < _MOST_MAPS:  # Each holds a file descriptor while its arrays are in use.
                content = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=offset)
                self._maps.add(content)
            else:
                self._file.seek(offset)
                content = self._file.read(size)
        pickled, *buffers = (memoryview(content)[start - offset : stop - offset] for start, stop in place)
        return pickle.loads(pickled, buffers=buffers)
