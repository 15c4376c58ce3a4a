"""Which cells of an attack's row its sender can set."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ironsieve.errors import InputError, check_number
from ironsieve.report.view import in_words
from ironsieve.schema.layouts import find_layout
from ironsieve.schema.names import Columns, listed_references, plain_name
from ironsieve.table.data import Data
from ironsieve.table.families import usual_benign

KNOWN = "known"
GROW = "grow:"
"""Marks a column of `forgeable` as an amount that can only grow."""
MOST_REWRITES = 100
_LEANING_SHARE = 0.25

# For each layout, the plain names of the columns that can only grow, and of those that can take any value.
_CIC = (
    "flowduration totaltcpflowtime tot.*fwd.* subflowfwd(packets|pkts) fwdheaderlen.* fwdiattot.* "
    "fwdactdatapkts actdatapktfwd .*flag(count|cnt)",
    ".*(fwd|forward).* flow(iat|bytes|byts|packets|pkts).* (active|idle).* (min|max)?(packet|pkt)len.* "
    "averagepacketsize pktsizeavg downupratio (source|src|destination|dst)port",
)
_KNOWN = {
    "NSL-KDD": (
        "duration srcbytes wrongfragment urgent hot numfailedlogins numfilecreations numshells numaccessfiles",
        "dsthostsamesrcportrate",
    ),
    "UNSW-NB15": (
        "dur sbytes spkts sloss transdepth ackdat tcprtt",
        "sport dsport sttl ctstatettl swin stcpb smean smeansz sload rate sinpkt sintpkt sjit",
    ),
    "CIC-IDS2017": _CIC,
    "CIC-IDS2018": _CIC,
    "Zeek": ("duration origbytes origpkts origipbytes", "idorigp idrespp history"),
    "Argus": ("dur totpkts totbytes srcpkts srcbytes", "sport dport stos"),
}


class Attacker(NamedTuple):
    """Someone who rewrites cells of attack rows, so that they pass for harmless.

    Attributes:
        rewrites: How many cells of a row. None means every forgeable one at once.
        forgeable: The positions of the columns that can be set. None means all.
        growing: Those among them that can only grow.
    """

    rewrites: int | None
    forgeable: tuple[int, ...] | None = None
    growing: tuple[int, ...] = ()

    @staticmethod
    def of(data: Data, rewrites: int | None, forgeable: Columns) -> "Attacker | None":
        """Check the options `rewrites` and `forgeable` against the rows. Without either there is no attacker."""
        if rewrites is None and forgeable is None:
            return None
        if rewrites is not None:
            check_number("rewrites", rewrites, 1, MOST_REWRITES, whole=True)
        if harmless_class(data) is None:
            raise InputError(
                "An attacker disguises rows as harmless ones, but the label has no harmless class. Call one "
                "class 'normal' or 'benign', use 0 and 1, or name it with read(benign=...) or --benign."
            )
        if forgeable is None:
            return Attacker(rewrites)
        only_grows: dict[int, bool] = {}
        for reference in listed_references(forgeable):
            only_grows |= _columns_of(data, reference)
        columns = tuple(sorted(only_grows))
        return Attacker(rewrites, columns, tuple(filter(only_grows.get, columns)))

    def can_set(self, column: int) -> bool:
        return self.forgeable is None or column in self.forgeable

    def among(self, columns: Sequence[int]) -> "Attacker":
        """Give the same attacker for a table of these columns only."""
        forgeable = tuple(place for place, column in enumerate(columns) if self.can_set(column))
        growing = tuple(place for place in forgeable if columns[place] in self.growing)
        return Attacker(self.rewrites, forgeable, growing)


def _columns_of(data: Data, reference: Hashable) -> dict[int, bool]:
    """Find the columns that one entry of `forgeable` means, and whether each can only grow."""
    if reference == KNOWN:
        if (known := _known_columns(data)) is None:
            raise InputError(
                f"forgeable='known' needs the columns of {', '.join(_KNOWN)}. Name the columns instead."
            )
        return known
    if isinstance(reference, str) and reference.startswith(GROW):
        return dict.fromkeys(data.find([reference.removeprefix(GROW)]), True)
    return dict.fromkeys(data.find([reference]), False)


def _known_columns(data: Data) -> dict[int, bool] | None:
    layout = find_layout(data.schema.names if data.schema else None)
    if layout is None or layout.name not in _KNOWN:
        return None
    growing, free = (re.compile(names.replace(" ", "|")).fullmatch for names in _KNOWN[layout.name])
    return {
        column: bool(growing(name))
        for column, name in enumerate(map(plain_name, data.features.names))
        if growing(name) or free(name)
    }


def harmless_class(data: Data) -> int | None:
    """Find the code of the harmless class, if there is one."""
    classes = [] if data.regression else data.label.values.tolist()
    return classes.index(name) if classes and (name := usual_benign(data)) in classes else None


def leaning_notes(data: Data, relevance: Mapping[int, float]) -> tuple[str, ...]:
    """Say so if the picks of a known layout lean on columns that a sender can set. `relevance` is each pick's."""
    known = _known_columns(data) or {}
    forgeable = [column for column in relevance if column in known]
    if not forgeable or harmless_class(data) is None:
        return ()
    leads = forgeable[0] == next(iter(relevance))
    if not leads and sum(relevance[each] for each in forgeable) < _LEANING_SHARE * sum(relevance.values()):
        return ()
    names = in_words(map(data.features.name, forgeable))
    return (f"The picks lean on columns that an attacker can set ({names}). `evade` measures the harm.",)
