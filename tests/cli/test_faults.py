import os
import subprocess
import sys
from threading import Thread

import pytest

import ironsieve as iv
from ironsieve.cli import supervisor
from ironsieve.parallel.threads import Workers

DAMAGE = {
    "emptied": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: (
        content[: len(content) // 3] + bytes(40) + content[len(content) // 3 + 40 :]
    ),
}


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes a kernel as a new process would, with its cache in a folder of its own."""
    from ironsieve.counting.compiled import kernel

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def make():
        def doubled(number):
            return 2 * number

        return kernel(doubled)

    return make


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(fresh_kernel, tmp_path, files, damage):
    assert fresh_kernel()(2) == 4
    (file,) = tmp_path.rglob(files)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    compiled, cached = fresh_kernel(), fresh_kernel()
    assert (compiled(3), cached(4)) == (6, 8)
    assert (len(compiled.stats.cache_hits), len(cached.stats.cache_hits)) == (0, 1)


def test_a_cache_that_cannot_be_written_is_done_without(fresh_kernel, tmp_path):
    fresh_kernel()(2)
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert fresh_kernel()(3) == 6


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
    assert (status, said.count("\n"), cause in said) == (2, 1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize(("mebibytes", "status"), [(100, 2), (400, 2), (4000, 0)])
def test_under_ulimit(flows_file, mebibytes, status):
    limited = f'ulimit -v {mebibytes * 1024}; exec "$0" -m ironsieve select "$1" -k 1'
    done = subprocess.run(["sh", "-c", limited, sys.executable, flows_file], capture_output=True, text=True)
    assert done.returncode == status
    assert (done.stderr.startswith("Error: Out of memory") and done.stderr.count("\n") == 1) == bool(status)


def test_a_child_that_stalls_at_the_limit_is_given_up(monkeypatch):
    monkeypatch.setattr(supervisor, "_PATIENCE_SECONDS", 0.1)
    with subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(60)"], stderr=subprocess.PIPE
    ) as child:
        with pytest.raises(MemoryError):
            supervisor._wait(child, 0)
        child.kill()
