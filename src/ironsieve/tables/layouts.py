"""Data sets that we know by their columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ironsieve.io.arrow import is_text, matches
from ironsieve.schema.names import plain_name
from ironsieve.tables.leaks import ADDRESS, FLOW_ID, IP, ROW_NUMBER, SECOND_LABEL, SOURCE_PORT, TIMESTAMP

_KDD = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot num_failed_logins
    logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells num_access_files
    num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate
    srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
    dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
""".split()
_UNSW = """
    srcip sport dstip dsport proto state dur sbytes dbytes sttl dttl sloss dloss service Sload Dload Spkts
    Dpkts swin dwin stcpb dtcpb smeansz dmeansz trans_depth res_bdy_len Sjit Djit Stime Ltime Sintpkt Dintpkt
    tcprtt synack ackdat is_sm_ips_ports ct_state_ttl ct_flw_http_mthd is_ftp_login ct_ftp_cmd ct_srv_src
    ct_srv_dst ct_dst_ltm ct_src_ltm ct_src_dport_ltm ct_dst_sport_ltm ct_dst_src_ltm attack_cat Label
""".split()
_MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Layout:
    """Columns are given as `plain_name` spells them, with spaces between."""

    name: str
    signature: str
    leaks: dict[str, str] = field(default_factory=dict)
    """For each reason, its columns."""
    label: str = "label"
    label_suffix: str = ""

    def reasons(self, names: Sequence[str]) -> dict[int, str]:
        by_name = {name: reason for reason, listed in self.leaks.items() for name in listed.split()}
        by_name[self.label] = SECOND_LABEL  # Where another column is the one to predict.
        return {index: by_name[name] for index, name in enumerate(map(plain_name, names)) if name in by_name}

    def label_position(self, names: Sequence[str]) -> int | None:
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
            SECOND_LABEL: "attackcat",
            "test-bed artefact: the TTL tells which machine made the traffic": "sttl dttl ctstatettl",
        },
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


def known_names(columns: Sequence[Any]) -> list[str] | None:
    """For the data sets that are published without a header."""

    def holds(index: int, pattern: str) -> bool:
        return is_text(columns[index]) and matches(columns[index][:100], rf"\s*({pattern})\s*").mean() > 0.9

    if len(columns) in (41, 42, 43) and holds(1, "(?i)tcp|udp|icmp"):
        return [*_KDD, "label", "difficulty"][: len(columns)]
    return _UNSW if len(columns) == len(_UNSW) and holds(0, IP) and holds(2, IP) else None


def find_layout(names: Sequence[str], columns: Sequence[Any]) -> Layout | None:
    if len(names) > _MOST_COLUMNS:
        return None
    plain = list(map(plain_name, names))
    if len(names) > 43 or plain[:41] != list(map(plain_name, _KDD)):
        return next((layout for layout in _LAYOUTS if set(layout.signature.split()) <= set(plain)), None)
    layout = Layout("NSL-KDD", "", label=plain[41] if len(names) > 41 else "label", label_suffix=".")
    if len(names) == 43:
        return replace(layout, leaks={f"{SECOND_LABEL}: how many detectors got the row right": plain[42]})
    return replace(layout, name="KDD Cup 99") if str(columns[len(names) - 1][0]).endswith(".") else layout
