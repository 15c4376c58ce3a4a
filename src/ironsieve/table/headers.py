"""Match the columns of several files, or of the blocks of one, by their names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, cast

from ironsieve.errors import InputError
from ironsieve.io.chunk import Chunk
from ironsieve.io.ranges import Ranges
from ironsieve.schema.names import name_key

Header = tuple[str, Sequence[str]]
"""A file and its column names. In JSON they can differ from block to block."""
Places = dict[Header, Sequence[int]]
"""Where in the whole table the columns of each header stand."""


def matched_headers(
    about: Mapping[Header, Chunk], known: Sequence[Any], needed: Sequence[int]
) -> tuple[Sequence[Any], Places]:
    """List all names, the `known` ones first, and where each header's columns go.

    Order, case and punctuation do not matter. Every file must have the `needed` known columns or, if none is known,
    all columns, unless its format leaves columns out.
    """
    numbered = known or Ranges([], as_names=True)
    if isinstance(numbered, Ranges) and all(isinstance(own, Ranges) for _, own in about):
        return _by_ranges(list(about), numbered)
    names, places = _by_name(list(about), known)
    if all(chunk.omitted == "missing" for chunk in about.values()):
        ordered = [*known, *_in_tree_order(names[len(known) :])]
        moved = {name: position for position, name in enumerate(ordered)}
        return ordered, {header: [moved[names[each]] for each in own] for header, own in places.items()}
    required = set(needed if known else range(len(names)))
    for header, own in places.items():
        if not about[header].omitted and (absent := sorted(required.difference(own))):
            other = next(
                (file for (file, _), each in places.items() if absent[0] in each), "the training table"
            )
            more = f" (nor {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            raise InputError(f"{header[0]} has no column {names[absent[0]]!r}{more}, but {other} has.")
    return names, places


def _by_ranges(headers: list[Header], names: Ranges) -> tuple[Ranges, Places]:
    """Match numbered names without listing them, since there can be millions."""
    spelling, places = {name_key(part): part for part in names.parts if isinstance(part, str)}, Places()
    for header in headers:
        parts = cast(Ranges, header[1]).parts
        names, places[header] = names.extended(Ranges(map(spelling.get, parts, parts), as_names=True))
    return names, places


def _by_name(headers: list[Header], known: Sequence[Any]) -> tuple[list[Any], Places]:
    positions, places = {name: position for position, name in enumerate(known)}, Places()
    in_file = defaultdict[str, set[str]](set)  # Two names in one file are two columns, in whichever blocks.
    for file, own in headers:
        in_file[file].update(own)
    for file, own in headers:
        new = set(own).difference(positions)
        unused = {name_key(name): name for name in (positions if new else ()) if name not in in_file[file]}
        spelled = [unused.pop(name_key(name), name) if unused and name in new else name for name in own]
        places[file, own] = [positions.setdefault(name, len(positions)) for name in spelled]
    return list(positions), places


def _in_tree_order(names: list[str]) -> list[str]:
    """Put the inner fields of each JSON record together, wherever in the file each first appears."""
    ranks: dict[str, int] = {}

    def path(name: str) -> list[int]:
        return [
            ranks.setdefault(prefix, len(ranks)) for prefix in accumulate(name.split("."), "{}.{}".format)
        ]

    return sorted(names, key=path)
