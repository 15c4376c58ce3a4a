import numpy as np
import pyarrow as pa
import pytest

import ironsieve as iv
from ironsieve.tables.write import write_table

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
    "attack_type": (np.where(BAD, np.where(ROWS % 2, "dos", "scan"), "none"), "second label"),
}
HONEST = {
    "Flow Duration": NOISE * 1.5,
    "Total TCP Flow Time": NOISE * 1000,
    "protocol_type": np.where(BAD, "icmp", "tcp"),
    "syn_flag": BAD.astype(int),
    "traffic_class": ROWS % 3,
    "vlan_id": ROWS % 4,
    "hour": ROWS % 24,
    "same_src_port_rate": NOISE / 60_000,
    "src_ip_bytes": NOISE,
    "dst_port": np.where(BAD, 444, 443),
}


@pytest.fixture(params=["flows.csv", "flows.parquet"])
def flows(request, tmp_path):
    columns = {name: values for name, (values, _) in LEAKS.items()} | HONEST
    write_table(pa.table({**columns, "label": BAD.astype(int)}), tmp_path / request.param)
    return tmp_path / request.param


def test_leaks_go_and_strong_features_stay(flows):
    table = iv.read(flows)
    assert {name: why.partition(":")[0] for name, why in table.set_aside} == {
        name: why for name, (_, why) in LEAKS.items()
    }
    assert (table.names, table.categorical) == (list(HONEST), ("dst_port",))


def test_keep_brings_one_back(flows):
    table = iv.read(flows, keep="peer")
    assert (table.names[0], table.kept) == ("peer", ("name:peer",))
