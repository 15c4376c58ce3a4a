from pathlib import Path

import numpy as np
import pytest

from ironsieve.cli import main


@pytest.fixture(scope="session")
def shared():
    """Real data and reference results, which live beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture
def planted():
    """Eight columns of floats, of which 5, 2 and 6 tell the class, in that order."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 600)
    X = random.standard_normal((600, 8))
    X[:, [5, 2, 6]] += np.outer(y, [3, 2, 1.2])
    return X.round(2), y


@pytest.fixture
def run(capsys):
    """Run the command line, and get its exit status, standard output and standard error."""

    def run(*arguments):
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out, "".join(line for line in err.splitlines(True) if not line.startswith("Compiling"))

    return run
