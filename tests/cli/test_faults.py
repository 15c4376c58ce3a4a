import os
import signal
import subprocess
import sys
from threading import Thread

import numpy as np
import pytest

import ironsieve as iv
from ironsieve.parallel import limits
from ironsieve.parallel.scratch import Scratch
from ironsieve.parallel.threads import Workers


def test_work_goes_on_if_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(Thread, "start", refuse)
    with Workers(4) as workers:
        assert workers.map(abs, [-1, -2, -3], 3) == [1, 2, 3]


@pytest.mark.parametrize(
    ("error", "cause"), [(MemoryError(), "Out of memory"), (OSError(28, os.strerror(28)), "No space left")]
)
def test_running_out_is_one_line(run, flows_file, monkeypatch, error, cause):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(iv, "select", fail)
    monkeypatch.setattr(sys, "stdout", sys.stdout)
    status, _, said = run("select", flows_file)
    assert (status, said.count("\n"), cause in said) == (3, 1, True)


@pytest.mark.parametrize("error", [KeyError("a bug"), EOFError("a bug"), OSError("a bug")])
def test_a_crash_is_neither_a_failed_gate_nor_bad_input(run, flows_file, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(iv, "select", fail)
    status, _, said = run("select", flows_file)
    assert (status, "Traceback" in said, "a bug" in said) == (3, True, True)


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")
COMMAND = [sys.executable, "-m", "ironsieve"]


@linux_only
@pytest.mark.parametrize(("mebibytes", "status"), [(100, 3), (4000, 0)])
def test_under_ulimit(flows_file, mebibytes, status):
    limited = f'ulimit -v {mebibytes * 1024}; exec "$0" -m ironsieve select "$1" --method mim -k 1'
    done = subprocess.run(["sh", "-c", limited, sys.executable, flows_file], capture_output=True, text=True)
    assert done.returncode == status
    assert (done.stderr.startswith("Error: Out of memory") and done.stderr.count("\n") == 1) == bool(status)


@linux_only
def test_a_closed_pipe_loses_no_file_and_fails_no_gate(flows_file, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)

    def status(*words):
        return subprocess.run([*COMMAND, *words], stdout=writing, stderr=writing).returncode

    assert status("select", flows_file, "--method", "mim", "-k", "2", "--save", tmp_path / "picks.json") == 0
    assert len(iv.load(tmp_path / "picks.json")) == 2
    assert status("apply", tmp_path / "picks.json", flows_file) == 141
    os.close(writing)


def as_command(body, *words):
    """Start a process that runs these lines as a command of ours."""
    script = f"""
import click, pathlib, sys
from ironsieve.cli import commands, main
@commands.command()
@click.option("--jobs", type=int)
def trial(jobs):
    {body}
main()
"""
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    return subprocess.Popen([sys.executable, "-c", script, "trial", *words], env=environment, **pipes)


@linux_only
def test_sigterm_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    (path := tmp_path / "picks.json").write_text("old")
    body = f"""from ironsieve.io.write import whole_or_nothing
    with whole_or_nothing(pathlib.Path({str(path)!r})) as draft:
        print(draft.write_text("new"), flush=True)
        sys.stdin.read()"""
    with as_command(body) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 143
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_jobs_limits_every_thread_pool():
    body = """import numpy, pyarrow, threadpoolctl
    from ironsieve.parallel.memory import most_threads
    others = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    print(max(most_threads(), pyarrow.cpu_count(), pyarrow.io_thread_count(), *others))"""
    with as_command(body, "--jobs", "1") as child:
        assert child.stdout.read().strip() == b"1"


@linux_only
@pytest.mark.parametrize(
    ("group", "files", "expected"),
    [
        ("0::/pod/app", {"pod/cpu.max": "250000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/app", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("3:cpu,cpuacct:/app", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_quota_limits_the_threads(group, files, expected, tmp_path, monkeypatch):
    for name, content in (files | {"own": group}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_granted_cores", limits._granted_cores.__wrapped__)
    assert (Workers().count, Workers(-1).count, Workers(-2).count) == (
        expected,
        expected,
        max(1, expected - 1),
    )


@linux_only
def test_thousands_of_stored_chunks_need_few_descriptors():
    import psutil

    scratch, before = Scratch(), psutil.Process().num_fds()
    loaded = [scratch.load(scratch.store(np.full(9, number))) for number in range(2000)]
    assert psutil.Process().num_fds() < before + 100
    assert [each[-1] for each in loaded] == list(range(2000))
