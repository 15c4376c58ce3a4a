"""The column names of data sets that are published without a header."""

import re

KDD = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot num_failed_logins
    logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells num_access_files
    num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate
    srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
    dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
""".split()
UNSW = """
    srcip sport dstip dsport proto state dur sbytes dbytes sttl dttl sloss dloss service Sload Dload Spkts
    Dpkts swin dwin stcpb dtcpb smeansz dmeansz trans_depth res_bdy_len Sjit Djit Stime Ltime Sintpkt Dintpkt
    tcprtt synack ackdat is_sm_ips_ports ct_state_ttl ct_flw_http_mthd is_ftp_login ct_ftp_cmd ct_srv_src
    ct_srv_dst ct_dst_ltm ct_src_ltm ct_src_dport_ltm ct_dst_sport_ltm ct_dst_src_ltm attack_cat Label
""".split()


def known_names(rows: list[list[str]], width: int) -> list[str] | None:
    """Recognise a data set by its first rows."""

    def holds(position: int, pattern: str) -> bool:
        return sum(bool(re.fullmatch(pattern, row[position])) for row in rows) > 0.9 * len(rows)

    if width in (41, 42, 43) and holds(1, "(?i)tcp|udp|icmp"):
        return [*KDD, "label", "difficulty"][:width]
    address = r"(\d+\.){3}\d+"
    return UNSW if width == len(UNSW) and holds(0, address) and holds(2, address) else None
