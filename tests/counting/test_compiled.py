import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import ironsieve
from ironsieve.counting.compiled import helper, kernel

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


def test_a_copied_install_compiles_again_only_if_its_content_differs(tmp_path):
    script = """
import numpy as np
from ironsieve.table.binning.numbers import _fit
_fit(np.zeros((1, 3)), np.zeros(1, int), np.zeros(3, int), np.zeros(2, int), np.zeros((1, 1)))
print(len(_fit.stats.cache_hits))
"""

    def hits(folder):
        settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_CACHE")}
        settings["PYTHONPATH"] = str(folder)
        return int(subprocess.check_output([sys.executable, "-c", script], env=settings, cwd=folder))

    built, copied = tmp_path / "built", tmp_path / "copied"
    shutil.copytree(Path(ironsieve.__file__).parent, built / "ironsieve", ignore=lambda *_: ["__pycache__"])
    assert hits(built) == 0
    shutil.copytree(built, copied, copy_function=shutil.copyfile)  # With new file times.
    assert hits(copied) == 1
    with (copied / "ironsieve/table/binning/cuts.py").open("a") as file_of_a_helper:
        file_of_a_helper.write("# Edited.\n")
    assert hits(copied) == 0


def test_compiling_leaves_the_users_own_numba_and_garbage_collector_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    larger = helper(lambda a, b: max(a, b))
    assert kernel(lambda number: larger(number, 3))(2) == 3
    assert gc.isenabled()
    own = numba.njit(lambda number: max(number, 3))
    assert own(5) == 5
    assert type(own.overloads[own.signatures[0]].library).__module__ == "numba.core.codegen"


def test_the_second_process_compiles_the_trees_that_a_select_needs():
    script = """
import sys
import numpy as np
import ironsieve as iv
from ironsieve.cli.compile import compile_trees

def loaded():
    modules = [module for name, module in sys.modules.items() if "boosting" in name or "residual" in name]
    kernels = [each for module in modules for each in vars(module).values() if hasattr(each, "signatures")]
    kernels = [each for each in kernels if each.targetoptions.get("nogil") and "counting" not in each.__module__]
    return {(each.__name__, str(signature)) for each in kernels for signature in each.signatures}

compile_trees()
before, X = loaded(), np.random.default_rng(0).normal(size=(300, 5))
assert iv.select(X, X[:, 1] + X[:, 2] > 0).indices
assert before and loaded() == before, loaded() - before
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
