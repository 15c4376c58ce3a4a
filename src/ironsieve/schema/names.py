"""Find the column that a user means."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any

from ironsieve.errors import InputError, unknown
from ironsieve.io.ranges import Ranges, placeholders

Columns = Iterable[Hashable] | Hashable
"""One reference to a column, or several."""
_PUNCTUATION = re.compile(r"[\W_]+")
# The releases of CICFlowMeter abbreviate these words in their own ways, and put them in their own order.
_FLOW_WORDS = {
    "forward": "forward|fwd",
    "backward": "backward|bwd",
    "source": "(?:source|src)(?=ip|port)",
    "destination": "(?:destination|dst)(?=ip|port)",
    "total": "total|tot",
    "packets": "(?:packet|pkt)(?:s(?!ize))?",
    "bytes": "byte?s",
    "length": "length|len",
    "segment": "segment|seg",
    "average": "average|avg",
    "variance": "variance|var",
    "count": "count|cnt",
    "bulk": "bulk|blk|b(?=avg)",
    "cwr": "cw[er]",
    "flag": "flags?",
    **{word: word for word in "subflow flow header size rate mean min max std iat init win act data".split()},
    **{word: word for word in "fin syn rst psh ack urg ece port ip of s".split()},
}
_FLOW_WORD = re.compile("|".join(f"(?P<{word}>{spellings})" for word, spellings in _FLOW_WORDS.items()))
_FLOW_NAME = re.compile(f"(?>{'|'.join(_FLOW_WORDS.values())}){{2,6}}")
_TYPEWRITER = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----")


def find_columns(references: Columns, names: Sequence[Hashable]) -> list[int]:
    """Find the positions, without repeats, for one reference or several."""
    return list(dict.fromkeys(find_column(reference, names) for reference in listed_references(references)))


def listed_references(references: object) -> list[Any]:
    """List one reference, several, or none."""
    if hasattr(references, "__iter__") and not isinstance(references, str):
        return list(references)
    return [] if references is None else [references]


def find_column(reference: Hashable, names: Sequence[Hashable]) -> int:
    """Find a column's position. A reference is a name or a position from 0. "name:3" and "index:3" say which."""
    if isinstance(reference, bool) or type(reference).__name__ == "bool":
        raise InputError("Give columns by name or position, not as a mask of True and False.")
    text = str(reference)
    kind, _, rest = text.partition(":")
    if kind not in ("name", "index") or reference in names:
        kind, rest = "either", text
    named = [] if kind == "index" else _named(rest, names)
    if len(named) > 1:
        raise InputError(
            f"{len(named)} columns are named {rest!r}. Give a position, such as 'index:{named[0]}'."
        )
    numeric = kind != "name" and (isinstance(reference, Integral) or rest.removeprefix("-").isdecimal())
    placed = [int(rest) % len(names)] if numeric and -len(names) <= int(rest) < len(names) else []
    if named and placed and named != placed:
        raise InputError(
            f"{rest} is ambiguous: it is the name of one column and the position of {names[placed[0]]!r}. "
            f"Write 'name:{rest}' or 'index:{rest}'."
        )
    if named or placed:
        return (named or placed)[0]
    if numeric:
        raise InputError(f"Unknown column {rest}: positions run from 0 to {len(names) - 1}.")
    raise unknown("column", rest, names[:1000] if isinstance(names, Ranges) else names)


def _named(text: str, names: Sequence[Hashable]) -> list[int]:
    if isinstance(names, Ranges):  # Only the names that are written out, and one numbered one, can match.
        likely = [name for name in (*names.parts, _loosely(text)) if isinstance(name, str) and name in names]
        likely = list(dict.fromkeys(likely))
        return [names.index(likely[index]) for index in _named(text, likely)]
    if exact := [index for index, name in enumerate(names) if str(name) == text]:
        return exact
    loose = [index for index, name in enumerate(names) if _loosely(name) == _loosely(text)]
    return loose if len(loose) == 1 else []


def _loosely(name: Hashable) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


@lru_cache(4096, typed=True)
def plain_name(name: Hashable) -> str:
    """Spell a name without the case and punctuation that vary between copies of one data set."""
    return _PUNCTUATION.sub("", str(name).lower())


def name_key(name: Hashable) -> str:
    """Give one key to the names that mean one column, such as "Total Backward Packets" and "Tot Bwd Pkts"."""
    plain = plain_name(name)
    words = (
        [str(word.lastgroup) for word in _FLOW_WORD.finditer(plain)] if _FLOW_NAME.fullmatch(plain) else []
    )
    if not words or {"forward", "backward"} <= set(words):
        return plain
    return " ".join(sorted(word for word in words if word != "of"))


def name_at(names: Sequence[Hashable] | None, position: int) -> Hashable:
    """Give a column's name or, if the table has no names, its placeholder."""
    return f"x{position}" if names is None else names[position]


def names_or_placeholders(names: Sequence[Hashable] | None, width: int) -> Sequence[Hashable]:
    """Give a table's names or, if it has none, their placeholders."""
    return placeholders(width) if names is None else names


def names_at(names: Sequence[Hashable], positions: Sequence[int]) -> Sequence[Hashable]:
    """Take the names at these positions."""
    if isinstance(names, Ranges) and isinstance(positions, Ranges):
        return names.take(positions)
    return [names[position] for position in positions]


def are_placeholders(names: Sequence[Hashable]) -> bool:
    """Whether no column has a name of its own."""
    if isinstance(names, Ranges):
        return all(isinstance(part, range) for part in names.parts)
    return all(isinstance(name, str) and name[:1] == "x" and name[1:].isdecimal() for name in names)


def spelling_key(text: str) -> str:
    """Spell text without the case, spacing, curly quotes, dashes and last period that vary between writers."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_TYPEWRITER)
    return " ".join(folded.split()).removesuffix(".")
