"""What a column's name suggests. Patterns match names in lower case and without punctuation."""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from ironsieve.io.arrow import from_texts, matches
from ironsieve.schema.names import plain_name

_FROM = "src|source|orig|client"
_TO = "dst|dest|destination|resp|server"
_LAYER = "(l4|tcp|udp|ip|net|nf)?"
_HOST = "(ip|mac|(ip|mac|hw|proto)?addr(ess)?|iphost)(v?[46]|ipv4)?"

NEVER = "(?!)"
SOURCE_PORT = rf"{_LAYER}({_FROM})(port|pt|transportport)(num|number)?|port({_FROM})|(id)?origp"
DESTINATION_PORT = rf"{_LAYER}(d|ds|{_TO})?(port|transportport)(num|number)?|({_TO})pt|port({_TO})|(id)?respp"
PROTOCOL = (
    r"(ip|l4|l7)?proto(col)?(num|number|id|type|identifier)?|icmp(ipv4|v6)?(type|code)|(dns|eth)(query|qry)?type"
    "|(client|server)?tcpflags(ts|tc)?"
)
ADDRESS = (
    rf"(ipv[46]|arp)?({_FROM}|{_TO}|remote|local)(ipv[46])?{_HOST}|(ip|ipv6|eth)(src|dst|addr(ess)?|host)(host)?"
    "|id(orig|resp)h"
)
ROW_NUMBER = r"(row|record|line|frame|pk)?(index|idx|no|nr|num|number|seq)|row"
PACKET_NUMBER = "pcapcnt"
RUNNING_COUNT = (
    r"(packet|pkt|frame|event|record|message|msg)(cnt|count|counter|no|nr|num|number|seq|idx|index)"
)
_SEQUENCE = "(nxt|next)?(seq|sequence|ack|acknowledge?ment)"
SEQUENCE = rf"(tcp|icmp|icmpv6|rtp|esp){_SEQUENCE}(raw|le|be|no|nr|num|number)?|ipid|(src|dst)tcpbase"
CHECKSUM = r".*(checksum|chksum|cksum)"
SAVED_INDEX = r"unnamed\d+|level0|indexlevel\d+|nulldaskindex|rownames?"
FLOW_ID = r"(flow|conn|connection|session|stream|community)u?id|uid|(tcp|udp)stream"
SUBJECT = (
    r"(subject|patient|participant|molecule|mol|compound|donor|user|customer|animal|speaker|sample|case|person"
    r"|client|account|device|individual|specimen)(name|no|nr|num|number|code|key)?|name|mrn"
)
TIMESTAMP = r".*timestamp|datetime|frametime(epoch|relative)?"
TIME = r".*(time|date|day|seen|start|end|created|when|first|last|epoch).*|ts|te|t"
DATE = r"date.*|.*[^p]date|day|time"
LABEL = (
    r".*(label|class|attack|threat|malware|malicious|benign|intrusion|anomal|verdict|target|family|truth).*"
    r"|(sub|traffic)?(type|cat|category)|y|outcome|result"
)
CLASSES = r".*(class|categor|type|digit|cluster).*"
"""Numbers with such a name stand for classes, even if they are spread as counts are."""
NUMBERED_LABEL = r"(class|label|target)\d.*"

# Elsewhere these are a sport, a dip in rock or total solids.
SOURCE_PORT_IN_TRAFFIC = rf"{_LAYER}(sport|spt?)"
PORT_IN_TRAFFIC = "dpt?"
PROTOCOL_IN_TRAFFIC = "pr"
ADDRESS_IN_TRAFFIC = rf"[sd](a|{_HOST})|ra|nh|nhb"
SEQUENCE_IN_TRAFFIC = rf"seq|{_SEQUENCE}(raw|no|nr|num|number)"
TIMESTAMP_IN_TRAFFIC = "ts|te|tr|[sl]time|.*epoch|(first|last)(seen|switched)|(start|end)time|datefirstseen"
_TRAFFIC = (
    SOURCE_PORT,
    DESTINATION_PORT,
    PROTOCOL,
    ADDRESS,
    rf"{SOURCE_PORT_IN_TRAFFIC}|{PORT_IN_TRAFFIC}",
    r"[sd](ip|addr|mac)|da",
    r".*(packets|pkts?|ttl|tcpflags).*",
)
_SIGN_OF_TRAFFIC = "|".join(_TRAFFIC)
_SUGGESTIVE = "|".join(
    (
        *(
            _SIGN_OF_TRAFFIC,
            ROW_NUMBER,
            PACKET_NUMBER,
            RUNNING_COUNT,
            SEQUENCE,
            CHECKSUM,
            SAVED_INDEX,
            FLOW_ID,
        ),
        *(SUBJECT, TIMESTAMP, TIME, LABEL, ".*id"),
        *(PROTOCOL_IN_TRAFFIC, ADDRESS_IN_TRAFFIC, SEQUENCE_IN_TRAFFIC, TIMESTAMP_IN_TRAFFIC),
    )
)
_ID = re.compile(r"(.*[\W_])?(?i:id|uuid|guid)|.*[a-z](Id|ID)|(?i:id)[\W_].*")


@lru_cache(4096)  # A grid search asks about the same names in every call.
def is_named(name: Hashable, pattern: str) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(pattern, plain_name(name)))


@lru_cache(4096)
def is_id_name(name: Hashable) -> bool:
    """Whether "id" is a word of the name, and not just its last letters as in "acid"."""
    return isinstance(name, str) and (
        (bool(_ID.fullmatch(name)) and not name.startswith("id.")) or is_named(name, f"({SUBJECT})id")
    )


def suggestive(names: Sequence[Hashable] | None, label: Hashable) -> set[int]:
    """Find the positions of the names that some pattern may match, or that are the label's name."""
    if names is None:
        return set()
    texts = [name if isinstance(name, str) else "" for name in names]
    found = {place for place, name in enumerate(names) if name == label}
    if len(names) < 200:
        return found | {
            place for place, name in enumerate(texts) if is_named(name, _SUGGESTIVE) or is_id_name(name)
        }
    plain = re.sub(r"[^\w\0]+|_", "", "\0".join(name.replace("\0", "") for name in texts).lower()).split("\0")
    return found.union(np.flatnonzero(matches(from_texts(plain), f"{_SUGGESTIVE}|id.*")).tolist())


def is_traffic(names: Iterable[Hashable]) -> bool:
    """Whether the names show network traffic, by at least two columns."""
    return sum(is_named(name, _SIGN_OF_TRAFFIC) for name in names) >= 2
