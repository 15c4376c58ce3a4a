"""Data sets that we know by their columns."""

from dataclasses import dataclass, field

from ironsieve.tables.arrow import is_text
from ironsieve.tables.sheet import Sheet

_KDD_FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot num_failed_logins
    logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells num_access_files
    num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate
    srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
    dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
""".split()


@dataclass(frozen=True)
class Layout:
    name: str
    label: str
    names: list[str] | None = None
    """For files without a header."""
    leaks: dict[str, str] = field(default_factory=dict)
    label_suffix: str = ""


def find_layout(sheet: Sheet) -> Layout | None:
    columns = sheet.columns
    if len(columns) not in (42, 43):
        return None
    if sheet.names:
        if [name.strip().lower() for name in sheet.names[:41]] != _KDD_FEATURES:
            return None
    elif not is_text(columns[1]) or {value.strip() for value in columns[1][:100].to_pylist()} - {
        "tcp",
        "udp",
        "icmp",
        "",
    }:
        return None
    names = [name.strip() for name in sheet.names or [*_KDD_FEATURES, "label", "difficulty"][: len(columns)]]
    if len(columns) == 43:
        return Layout(
            "NSL-KDD", names[41], names, {names[42]: "second label: how many detectors got the row right"}
        )
    dotted = str(columns[41][0]).endswith(".")
    return Layout("KDD Cup 99" if dotted else "NSL-KDD", names[41], names, label_suffix="." * dotted)
