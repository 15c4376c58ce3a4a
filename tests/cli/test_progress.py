import io
import os
import subprocess
import sys
import time

import pytest

from ironsieve import progress
from ironsieve.progress import paused, tracked, working

ERASE = " " * 10 + "\r"


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.getvalue():
            assert time.monotonic() < deadline, self.getvalue()
            time.sleep(0.01)


@pytest.fixture
def open_terminal(monkeypatch):
    """A function, since pytest replaces standard error again after its fixtures have run."""

    def open_terminal(quiet_seconds=0):
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet_seconds)
        monkeypatch.setattr(progress, "_TICK_SECONDS", 0.01)
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return open_terminal


def test_nested_tasks_share_a_line_that_is_erased_for_output_and_at_the_end(open_terminal):
    terminal = open_terminal()
    with working("Outer"):
        for number in tracked(range(3), "Inner", 3):
            if number == 2:
                terminal.wait_for("Outer: Inner 2/3")
        with paused():
            assert terminal.getvalue().endswith(ERASE)
        with working("Later"):
            terminal.wait_for("Outer: Later")
    assert terminal.getvalue().endswith(ERASE)


def test_an_error_in_an_unfinished_loop_erases_the_line(open_terminal):
    terminal, loop = open_terminal(), tracked(range(3), "Inner", 3)
    with pytest.raises(KeyError), working("Outer"):
        next(loop)
        terminal.wait_for("Inner 0/3")
        raise KeyError
    assert terminal.getvalue().endswith(ERASE)


def test_compiling_is_named(open_terminal):
    import numba
    from numba.extending import overload

    terminal = open_terminal()

    def slow_to_compile():
        pass

    @overload(slow_to_compile)
    def _():
        terminal.wait_for("Outer: Compiling")
        return lambda: 7

    with working("Outer"):
        assert numba.njit(lambda: slow_to_compile())() == 7


@pytest.mark.parametrize(("outer", "quiet_seconds"), [(None, 0), ("Quick", 60)])
def test_hidden_and_quick_work_writes_nothing(open_terminal, outer, quiet_seconds):
    terminal = open_terminal(quiet_seconds)
    with working(outer):
        assert list(tracked(map(time.sleep, [0.1]), "Inner")) == [None]
    assert not terminal.getvalue()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_pseudo_terminal_gets_the_line_and_a_pipe_does_not():
    script = (
        "import sys, ironsieve.progress as p\np._QUIET_SECONDS = 0\nwith p.working('Busy'): sys.stdin.read()"
    )
    command = [sys.executable, "-c", script]
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, env=environment) as child:
        os.close(theirs)
        shown = b""
        while b"s] Busy" not in shown:
            shown += os.read(ours, 1000)
    os.close(ours)
    assert child.returncode == 0
    assert subprocess.run(command, input=b"", capture_output=True, check=True).stderr == b""
