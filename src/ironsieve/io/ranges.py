"""Lists of positions or numbered names that take no room for each entry, since a sparse table can have millions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from operator import eq
from typing import Any

import numpy as np

_PLACEHOLDER = re.compile(r"x(0|[1-9][0-9]{0,17})")


class Ranges(Sequence):
    """Acts as a list without repeats, and is kept as its `parts`.

    A part is one name, or a range of numbers. With `as_names`, the numbers stand for x0, x1 and so on.

    >>> names = Ranges(["label", range(1, 4_000_001)], as_names=True)
    >>> names[2], names.index("x7"), len(names)
    ('x2', 7, 4000001)
    """

    def __init__(self, parts: Iterable[range | str], as_names: bool = False) -> None:
        self.as_names = as_names
        self.parts: list[Any] = []
        for part in parts:
            if not isinstance(part, range) and (number := self._number(part)) is not None:
                part = range(number, number + 1)
            last = self.parts[-1] if self.parts else None
            if isinstance(part, range) and isinstance(last, range) and last.stop == part.start:
                self.parts[-1] = range(last.start, part.stop)
            elif part != range(0):
                self.parts.append(part)
        sizes = (len(part) if isinstance(part, range) else 1 for part in self.parts)
        self._starts = list(accumulate(sizes, initial=0))

    def _number(self, entry: object) -> int | None:
        if not self.as_names:
            return int(entry) if isinstance(entry, int | np.integer) else None
        found = isinstance(entry, str) and _PLACEHOLDER.fullmatch(entry)
        return int(found[1]) if found else None

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        if isinstance(index, range):
            return [self[each] for each in index]
        place = bisect_right(self._starts, index) - 1
        if not isinstance(part := self.parts[place], range):
            return part
        number = part[index - self._starts[place]]
        return f"x{number}" if self.as_names else number

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(
            [part] if not isinstance(part, range) else map("x{}".format, part) if self.as_names else part
            for part in self.parts
        )

    def __contains__(self, entry: object) -> bool:
        return self._find(entry) is not None

    def index(self, entry: object, *_: object) -> int:
        if (position := self._find(entry)) is None:
            raise ValueError(f"{entry!r} is not in the list")
        return position

    def _find(self, entry: object) -> int | None:
        number = self._number(entry)
        for start, part in zip(self._starts, self.parts, strict=False):
            if isinstance(part, range) and number is not None and number in part:
                return start + number - part.start
            if isinstance(part, str) and part == entry:
                return start
        return None

    def __eq__(self, other: object) -> bool:
        other = Ranges([other]) if isinstance(other, range) and other.step == 1 else other
        if isinstance(other, Ranges):
            return (self.as_names, self.parts) == (other.as_names, other.parts)
        return isinstance(other, list | tuple) and len(self) == len(other) and all(map(eq, self, other))

    def __hash__(self) -> int:
        return hash(tuple(self.parts))

    def __repr__(self) -> str:
        return f"Ranges({self.parts}, as_names={self.as_names})"

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        if self.as_names or not self.parts:
            return np.array(list(self), dtype)
        return np.concatenate([np.arange(part.start, part.stop, dtype=dtype) for part in self.parts])

    def __add__(self, more: Iterable[range | str]) -> "Ranges":
        return Ranges([*self.parts, *more], self.as_names)

    def take(self, positions: "Ranges") -> "Ranges":
        """Keep the entries at these positions."""
        parts = [
            part[max(0, wanted.start - start) : wanted.stop - start] if isinstance(part, range) else part
            for wanted in positions.parts
            for start, stop, part in zip(self._starts, self._starts[1:], self.parts, strict=False)
            if start < wanted.stop and wanted.start < stop
        ]
        return Ranges(parts, self.as_names)

    def extended(self, other: "Ranges") -> tuple["Ranges", "Ranges"]:
        """Append the other list's entries that this one lacks. Also return where each of its entries then stands."""
        joined, places = self, []
        for part in other.parts:
            for piece in self._cut(part) if isinstance(part, range) else [part]:
                own = Ranges([piece], self.as_names)
                joined = joined if own[0] in joined else joined + own.parts
                places.append(range(start := joined.index(own[0]), start + len(own)))
        return joined, Ranges(places)

    def _cut(self, numbers: range) -> list[range]:
        """Cut a range into pieces that each lie in one part, or in none."""
        ends = {end for part in self.parts if isinstance(part, range) for end in (part.start, part.stop)}
        cuts = sorted({numbers.start, numbers.stop, *filter(numbers.__contains__, ends)})
        return list(map(range, cuts, cuts[1:]))


def placeholders(count: int) -> Ranges:
    """Name the columns of a table that has no names: x0, x1 and so on."""
    return Ranges([range(count)], as_names=True)


def all_but(count: int, gaps: Iterable[int]) -> Ranges:
    """List the positions below `count` that are not among the gaps."""
    inside = sorted(gap for gap in gaps if 0 <= gap < count)
    return Ranges(map(range, [0, *(gap + 1 for gap in inside)], [*inside, count]))
