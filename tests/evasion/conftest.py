import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def traffic():
    """size alone shows every attack. So do five noisy witnesses together, and noise tells nothing."""
    random = np.random.default_rng(0)
    family = random.choice(["normal", "flood", "scan"], 900, p=[0.6, 0.3, 0.1])
    is_attack = family != "normal"
    X = pd.DataFrame({"size": np.where(is_attack, 0, 200) + 10 * random.integers(0, 6, 900)})
    for name in "abcde":
        X[name] = (random.standard_normal(900) + 3.5 * is_attack).round(1)
    X["noise"] = random.standard_normal(900).round(1)
    X["service"] = pd.Categorical(random.choice(["dns", "http", "=ssh"], 900))
    return X, pd.Series(family, name="label")
