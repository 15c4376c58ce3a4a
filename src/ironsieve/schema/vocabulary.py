"""What a column's name suggests. Patterns match names in lower case and without punctuation."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np

from ironsieve.io.arrow import from_texts, matches
from ironsieve.schema.names import plain_name

_FROM = "src|source|orig|client"
_TO = "dst|dest|destination|resp|server"
_LAYER = "(l4|tcp|udp|ip|net|nf)?"
_HOST = "(ip|mac|(ip|mac|hw|proto)?addr(ess)?|iphost)(v?[46]|ipv4)?"
_SEQUENCE = "(nxt|next)?(seq|sequence|ack|acknowledge?ment)"
_ID = re.compile(r"(.*[\W_])?(?i:id|uuid|guid)|.*[a-z](Id|ID)|(?i:id)[\W_].*")

DESTINATION_PORT = rf"{_LAYER}(d|ds|{_TO})?(port|transportport)(num|number)?|({_TO})pt|port({_TO})|(id)?respp"
PORT_IN_TRAFFIC = "dpt?"
NAMES = {
    "source port": rf"{_LAYER}({_FROM})(port|pt|transportport)(num|number)?|port({_FROM})|(id)?origp",
    "destination port": DESTINATION_PORT,
    "protocol": (
        r"(ip|l4|l7)?proto(col)?(num|number|id|type|identifier)?|icmp(ipv4|v6)?(type|code)"
        "|(dns|eth)(query|qry)?type|(client|server)?tcpflags(ts|tc)?"
    ),
    "address": (
        rf"(ipv[46]|arp)?({_FROM}|{_TO}|remote|local)(ipv[46])?{_HOST}"
        "|(ip|ipv6|eth)(src|dst|addr(ess)?|host)(host)?|id(orig|resp)h"
    ),
    "other traffic": rf"{_LAYER}(sport|spt?)|{PORT_IN_TRAFFIC}|[sd](ip|addr|mac)|da|.*(packets|pkt|ttl|tcpflags).*",
    "row number": r"(row|record|line|frame|pk)?(index|idx|no|nr|num|number|seq)|row",
    "packet number": "pcapcnt",
    "running count": (
        r"(packet|pkt|frame|event|record|message|msg)(cnt|count|counter|no|nr|num|number|seq|idx|index)"
    ),
    "sequence number": (
        rf"(tcp|icmp|icmpv6|rtp|esp){_SEQUENCE}(raw|le|be|no|nr|num|number)?|ipid|(src|dst)tcpbase"
    ),
    "checksum": r".*(checksum|chksum|cksum)",
    "saved index": r"unnamed\d+|level0|indexlevel\d+|nulldaskindex|rownames?",
    "flow id": r"(flow|conn|connection|session|stream|community)u?id|uid|(tcp|udp)stream",
    "subject": (
        r"(subject|patient|participant|molecule|mol|compound|donor|user|customer|animal|speaker|sample|case"
        r"|person|client|account|device|individual|specimen)(name|no|nr|num|number|code|key)?|name|mrn"
    ),
    "timestamp": r".*timestamp|datetime|frametime(epoch|relative)?",
    "time": r".*(time|date|day|seen|start|end|created|when|first|last|epoch).*|ts|te|t",
    "label": (
        r".*(label|class|attack|threat|malware|malicious|benign|intrusion|anomal|verdict|target|family|truth).*"
        r"|(sub|traffic)?(type|cat|category)|y|outcome|result"
    ),
}
"""For each thing that a column may be, the names that suggest it."""
IN_TRAFFIC = {
    "source port": rf"{_LAYER}(sport|spt?)",
    "destination port": PORT_IN_TRAFFIC,
    "protocol": "pr",
    "address": rf"[sd](a|{_HOST})|ra|nh|nhb",
    "sequence number": rf"seq|{_SEQUENCE}(raw|no|nr|num|number)",
    "timestamp": "ts|te|tr|[sl]time|.*epoch|(first|last)(seen|switched)|(start|end)time|datefirstseen",
}
"""More such names, for a table of network traffic. Elsewhere these are a sport, a dip in rock or total solids."""

ATTACK_CLASSES = frozenset("attack botnet ddos dos flood intrusion malicious portscan scan worm".split())
_SUGGESTIVE = "|".join((*NAMES.values(), *IN_TRAFFIC.values(), "id.*|.*id"))
_SIGN_OF_TRAFFIC = "|".join(
    NAMES[each] for each in ("source port", "destination port", "protocol", "address", "other traffic")
)


@lru_cache(4096)  # A grid search asks about the same names in every call.
def is_named(name: Hashable, pattern: str) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(pattern, plain_name(name)))


def is_id_name(name: Hashable) -> bool:
    """Whether "id" is a word of the name, and not just its last letters as in "acid"."""
    has_word = isinstance(name, str) and bool(_ID.fullmatch(name)) and not name.startswith("id.")
    return has_word or is_named(name, f"({NAMES['subject']})id")


def suggestive(names: Sequence[Hashable], pattern: str = _SUGGESTIVE) -> list[int]:
    """Find the positions of the names that match a pattern, by default any."""
    if len(names) < 200:
        return [place for place, name in enumerate(names) if is_named(name, pattern)]
    joined = "\0".join(name.replace("\0", "") if isinstance(name, str) else "" for name in names)
    plain = re.sub(r"[^\w\0]+|_", "", joined.lower()).split("\0")
    return np.flatnonzero(matches(from_texts(plain), pattern)).tolist()


def is_traffic(names: Sequence[Hashable]) -> bool:
    """Whether the names show network traffic, by at least two columns."""
    return len(suggestive(names, _SIGN_OF_TRAFFIC)) >= 2
