"""On worker processes, over loopback."""

import os
import signal

import dask.dataframe as dd
import pytest
from dask.distributed import Client, LocalCluster
from test_chunks import assert_same, awkward, saved_frame

import ironsieve as iv
from ironsieve.io import blocks


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("name", ["flows.csv", "flows.csv.gz", "flows.parquet"])
def test_the_commands_give_the_same_result(name, client, run, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 100_000)
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 50_000)
    frame, path = saved_frame(), tmp_path / name
    frame.to_parquet(path, row_group_size=1000) if "parquet" in name else frame.to_csv(path, index=False)
    proving = ["certify", "--no-witnesses", "--method", "mim", "-k", 2]
    for command in (["select"], proving)[: 1 + (name == "flows.csv")]:
        expected = run(*command, path)
        assert expected[0] == 0
        assert run(*command, path, "--scheduler", client.scheduler.address)[:2] == expected[:2]


def test_a_worker_is_killed_between_two_picks(client):
    X, y = awkward(0)
    killed = []

    def term(pair):
        if len(pair.h_f) > 1 and not killed:
            holder = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return pair.joint_relevance

    with client.as_current():
        found = iv.select(dd.from_pandas(X, 4), dd.from_pandas(y, 4), method=iv.Criterion(term), k=5)
    assert killed
    assert_same(found, iv.select(X, y, method="jmi", k=5))
