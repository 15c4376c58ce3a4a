"""Data sets that we know by their columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from ironsieve.io.formats.known_headers import KDD
from ironsieve.schema.names import plain_name
from ironsieve.schema.set_aside import (
    ADDRESS,
    FLOW_ID,
    ROW_NUMBER,
    SECOND_LABEL,
    SEQUENCE_NUMBER,
    SOURCE_PORT,
    TIMESTAMP,
    Reason,
)

_TEST_BED = Reason(
    "test-bed artefact", "test-bed artefact: the TTL tells which machine made the traffic", True
)
_DIFFICULTY = Reason(SECOND_LABEL.kind, "second label: how many detectors got the row right", True)
_KDD = list(map(plain_name, KDD))
_MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Layout:
    """A known data set. Columns are given as `plain_name` spells them, with spaces between."""

    name: str
    signature: str
    leaks: dict[Reason, str] = field(default_factory=dict)
    """For each reason, its columns."""
    label: str = "label"
    label_is_flag: bool = False
    """Whether the label is 0 for benign and 1 for an attack, and nothing else."""

    def reasons(self, names: Sequence[Hashable]) -> dict[int, Reason]:
        by_name = {name: reason for reason, listed in self.leaks.items() for name in listed.split()}
        by_name[self.label] = SECOND_LABEL  # Where another column is the one to predict.
        return {index: by_name[name] for index, name in enumerate(map(plain_name, names)) if name in by_name}

    def label_position(self, names: Sequence[Hashable]) -> int | None:
        return next((index for index, name in enumerate(names) if plain_name(name) == self.label), None)


_CIC_LEAKS = {
    ROW_NUMBER: "id",
    FLOW_ID: "flowid",
    ADDRESS: "sourceip destinationip srcip dstip externalip",
    SOURCE_PORT: "sourceport srcport",
    TIMESTAMP: "timestamp",
    SECOND_LABEL: "attemptedcategory",
}
_LAYOUTS = (
    Layout(
        "UNSW-NB15",
        "sbytes dbytes sload ctsrvsrc ctdstltm",
        {
            ROW_NUMBER: "id",
            ADDRESS: "srcip dstip",
            SOURCE_PORT: "sport",
            TIMESTAMP: "stime ltime",
            SEQUENCE_NUMBER: "stcpb dtcpb",
            SECOND_LABEL: "attackcat",
            _TEST_BED: "sttl dttl ctstatettl",
        },
        label_is_flag=True,
    ),
    Layout("CIC-IDS2017", "flowduration flowiatmean totalfwdpackets totalbackwardpackets", _CIC_LEAKS),
    Layout("CIC-IDS2017", "flowduration flowiatmean totalfwdpacket totalbwdpackets", _CIC_LEAKS),
    Layout("CIC-IDS2018", "flowduration flowiatmean totfwdpkts totbwdpkts", _CIC_LEAKS),
    Layout(
        "Zeek",
        "ts idorigh idresph",
        {
            FLOW_ID: "uid tunnelparents communityid",
            ADDRESS: "idorigh idresph origl2addr respl2addr",
            SOURCE_PORT: "idorigp",
            TIMESTAMP: "ts",
            SECOND_LABEL: "detailedlabel",
        },
    ),
    Layout(
        "Argus",
        "srcaddr dstaddr proto totpkts",
        {
            ROW_NUMBER: "rank seq",
            ADDRESS: "srcaddr dstaddr srcmac dstmac srcid",
            SOURCE_PORT: "sport",
            TIMESTAMP: "starttime lasttime",
        },
    ),
)


def find_layout(names: Sequence[Hashable] | None) -> Layout | None:
    """Recognise a data set by the names of its columns."""
    if names is None or len(names) > _MOST_COLUMNS:
        return None
    plain = list(map(plain_name, names))
    if len(names) > 43 or plain[:41] != _KDD:
        return next((layout for layout in _LAYOUTS if set(layout.signature.split()) <= set(plain)), None)
    difficulty = {_DIFFICULTY: plain[42]} if len(names) == 43 else {}
    return Layout("NSL-KDD", "", difficulty, plain[41] if len(names) > 41 else "label")
