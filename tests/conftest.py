from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ironsieve.cli import main


@pytest.fixture(scope="session")
def shared():
    """Real data and reference results, which live beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture(scope="module")
def two_families():
    """Column 0 shows most attacks, as do its noisy copies 2 to 5. Only column 1 shows the rest."""
    random = np.random.default_rng(0)
    family = random.choice(3, 2000, p=[0.55, 0.39, 0.06])
    X = random.standard_normal((2000, 14))
    X[:, 0] += 6 * (family == 1)
    X[:, 1] += 6 * (family == 2)
    X[:, 2:6] += 0.4 * (family == 1)[:, None]
    return X.round(2), np.where(family == 0, "normal", "attack")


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
        return status, out, err

    return run


@pytest.fixture(scope="session")
def flows():
    """A small mixed frame with three classes. size, service and rate tell most, and jitter nothing."""
    random = np.random.default_rng(1)
    y = random.choice(3, 400, p=[0.5, 0.3, 0.2])

    def telling(strength):
        return random.standard_normal(400) + strength * y

    X = pd.DataFrame(
        {
            "row": np.arange(400),
            "size": (20 * np.exp(telling(2) / 2)).astype(np.int32),
            "service": pd.Categorical(
                np.array(["dns", "=http", "ssh", "smtp"])[telling(1.4).clip(0, 3).astype(int)]
            ),
            "rate": telling(0.9).round(2),
            "delay": np.where(random.random(400) < 0.1, np.nan, telling(0.3).round(1)),
            "flag": telling(0.2) > 0,
            "jitter": telling(0).astype(np.float32),
            "window": random.integers(0, 5, 400),
        }
    )
    return X, pd.Series(np.array(["normal", "dos", "probe"])[y], name="label")


@pytest.fixture
def flows_file(flows, tmp_path):
    flows[0].assign(label=flows[1]).to_csv(tmp_path / "flows.csv", index=False)
    return tmp_path / "flows.csv"
