"""What the exports of real tools and the known data sets must not be picked for."""

import re

import numpy as np
import pyarrow as pa
import pytest

import ironsieve as iv
from ironsieve.io.formats.known_headers import UNSW
from ironsieve.io.write import write_parts

ROWS = np.arange(400)
BAD = ROWS >= 200
NOISE = np.random.default_rng(0).integers(1024, 60_000, 400)
LEAKS = {
    "counter": (ROWS % 200, "row number"),
    "record_id": (NOISE // 7, "identifier"),
    "key": ([f"10.0.0.1-10.0.0.2-{port}-80-6" for port in NOISE], "flow id"),
    "peer": (np.where(BAD, "172.16.0.1", "fe80::1"), "address"),
    "IPV4_SRC_ADDR": (167772161 + BAD, "address"),
    "srcPort": (NOISE, "source port"),
    "captured": ([f"6/7/2017 10:{row // 10:02}" for row in ROWS], "timestamp"),
    "first_seen_ms": (1_545_403_816_000 + ROWS // 2, "timestamp"),
    "capture_date": (45_300 + ROWS // 40, "timestamp"),
    "attack_type": (np.where(BAD, np.where(ROWS % 2, "dos", "scan"), "none"), "second label"),
}
HONEST = {
    "Flow Duration": NOISE * 1.5,
    "Total TCP Flow Time": NOISE * 1000,
    "protocol_type": np.where(BAD, "icmp", "tcp"),
    "bytes_per_update": 45_300 + ROWS // 40,
    "syn_flag": BAD.astype(int),
    "traffic_class": ROWS % 3,
    "vlan_id": ROWS % 4,
    "hour": ROWS % 24,
    "same_src_port_rate": NOISE / 60_000,
    "src_ip_bytes": NOISE,
    "dst_port": np.where(BAD, 444, 443),
}


def codes(table):
    """The candidates whose numbers stand for names."""
    columns = sorted(table.schema.columns.items())
    return tuple(table.schema.names[at] for at, each in columns if each.kind == "code" and not each.set_aside)


@pytest.fixture(params=["flows.csv", "flows.parquet"])
def flows(request, tmp_path):
    columns = {name: values for name, (values, _) in LEAKS.items()} | HONEST
    write_parts([pa.table({**columns, "label": BAD.astype(int)})], tmp_path / request.param)
    return tmp_path / request.param


def test_leaks_go_and_strong_features_stay(flows):
    table = iv.read(flows)
    assert {name: why.partition(":")[0] for name, why in table.set_aside} == {
        name: why for name, (_, why) in LEAKS.items()
    }
    assert (table.names, codes(table)) == (list(HONEST), ("dst_port",))


def test_keep_brings_one_back(flows):
    table = iv.read(flows, keep="peer")
    assert table.names[0] == "peer"
    assert iv.select(iv.read(flows), method="jmi", k=1, include="peer").names == ["peer"]


def test_unsw_as_published_without_a_header(tmp_path):
    def row(n):
        start = [
            f"59.166.0.{n % 9}",
            NOISE[n],
            f"149.171.126.{n % 7}",
            "0x20" if n == 9 else 80,
            "tcp",
            "FIN",
        ]
        return [*start, *(NOISE[n] * np.arange(6, 47) % 97), " Exploits" * int(BAD[n]), int(BAD[n])]

    (tmp_path / "UNSW-NB15_1.csv").write_text(
        "\n".join(",".join(map(str, row(n))) for n in ROWS), "utf-8-sig"
    )
    table = iv.read(tmp_path / "UNSW-NB15_1.csv")
    leaks = "srcip sport dstip sttl dttl stcpb dtcpb Stime Ltime ct_state_ttl attack_cat".split()
    assert (table.layout, table.label, [name for name, _ in table.set_aside]) == ("UNSW-NB15", "Label", leaks)
    assert len(table.names) == len(UNSW) - 12 and len(table.y) == 400


def test_cic_ids2018_with_its_repeated_header(tmp_path):
    header = "Dst Port,Protocol,Timestamp,Flow Duration,Tot Fwd Pkts,Tot Bwd Pkts,Flow Byts/s,Flow IAT Mean,Label\n"
    rows = "443,6,01/03/2018 08:17:11,115,5,3,Infinity,2.5,Benign\n0,0,01/03/2018 08:20:07,7,1,0,NaN,0,Infilteration\n"
    (tmp_path / "day.csv").write_text((header + rows) * 2)
    table = iv.read(tmp_path / "day.csv")
    assert (table.layout, codes(table)) == ("CIC-IDS2018", ("Dst Port", "Protocol"))
    assert [name for name, _ in table.set_aside] == ["Timestamp"]
    assert table.X["Flow Byts/s"].to_pylist() == [np.inf, None] * 2


def test_a_label_padded_with_nul(tmp_path):
    (tmp_path / "t.csv").write_text("a,label\n1,ok\0\0\n2,ok\n3,bad\n")
    assert iv.read(tmp_path / "t.csv").y.tolist() == ["ok", "ok", "bad"]


EXPORTS = {
    "nfdump": ("ts te sa da sp", "td flg ipkt ibyt", "dp pr"),
    "CIDDS": ("Date_first_seen Src_IP_Addr Dst_IP_Addr Src_Pt", "Duration Packets Bytes Tos", "Dst_Pt Proto"),
    "tshark": (
        "frame.number frame.time_epoch ip.src ip.dst_host eth.src arp.src.proto_ipv4 tcp.srcport udp.srcport",
        "frame.len ip.ttl tcp.len frame.time_delta",
        "tcp.dstport ip.proto",
    ),
    "NetFlow v2": (
        "IPV4_SRC_ADDR IPV4_DST_ADDR L4_SRC_PORT",
        "IN_BYTES IN_PKTS FLOW_DURATION_MILLISECONDS SRC_TO_DST_SECOND_BYTES MIN_IP_PKT_LEN",
        "L4_DST_PORT PROTOCOL L7_PROTO ICMP_TYPE",
    ),
    "Suricata": (
        "timestamp flow_id src_ip dest_ip src_port",
        "flow.pkts_toserver flow.age",
        "dest_port proto",
    ),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_what_flow_tools_export(tool, tmp_path):
    leaks, measured, named = (names.split() for names in EXPORTS[tool])
    random = np.random.default_rng(0)

    def leak(name):
        if re.search("(?i)port|pt$|^sp", name):
            return np.where(ROWS % 4, NOISE, 0)
        if re.search("number|flow_id", name):
            return NOISE * 400 + ROWS
        if re.search("^t[se]$|seen|time", name):
            return [f"2017-03-15 00:{row % 60:02}:{row % 59:02}.5" for row in NOISE]
        return np.where(
            ROWS % 3,
            np.where(ROWS % 2, "0", ""),
            np.where(BAD, "10.0.0.9", "EXT_SERVER" if tool == "CIDDS" else "::1"),
        )

    columns = {name: leak(name) for name in leaks}
    columns |= {name: random.integers(0, 3000, 400) for name in measured}
    columns |= {name: random.choice([6, 17, 7.178 if "L7" in name else 53], 400) for name in named}
    write_parts([pa.table(columns | {"Attack_label": BAD * 1})], tmp_path / "t.csv")
    table = iv.read(tmp_path / "t.csv")
    assert (table.names, codes(table), table.label) == (measured + named, tuple(named), "Attack_label")
