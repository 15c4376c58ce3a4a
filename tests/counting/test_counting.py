import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ironsieve.counting import plans
from ironsieve.counting.codes import Codes
from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Entropies, Sample
from ironsieve.parallel.threads import Workers


def entropy(cells, weights):
    counts = np.bincount(np.unique(cells, return_inverse=True)[1], weights)
    return -(counts / counts.sum() * np.log2(counts / counts.sum())).sum()


def check_random_table(seed, rows=None):
    random = np.random.default_rng(seed)
    rows = rows or int(random.choice([1, 7, 63, 64, 65, 300, 2049, 5000]))
    width = int(random.choice([1, 2, 9, 63, 64, 65, 130]))
    levels = random.integers(1, random.choice([3, 10, 11, 17, 40, 140]), width)
    levels[random.random(width) < 0.05] = 256
    skew = random.choice([0, 0.9, 0.999])
    X = (random.integers(0, levels, (rows, width)) * (random.random((rows, width)) > skew)).astype(np.uint8)
    classes, given_levels = random.choice([1, 2, 5, 300]), random.choice([1, 2, 10, 90, 700])
    label, given = (
        Partition.of(random.integers(0, n, rows) * (random.random(rows) > skew), int(n))
        for n in (classes, given_levels)
    )
    row_weights = random.random(rows) + 0.1 if seed % 5 == 0 else None
    class_weights = random.random(classes) + 1 if seed % 7 == 0 else None
    columns = np.arange(width) if seed % 3 else np.unique(random.integers(0, width, width))
    with Workers(seed % 4 + 1) as workers:
        codes = Codes.of_bytes(np.asarray(X, order="CF"[seed % 2]), workers)
        sample = Sample(codes, label, row_weights, class_weights, few_passes=seed % 11 == 0)
        entropies = Entropies(sample, columns, workers)
        found, without_class = entropies.given(given), entropies.given(given, with_class=False)[0]
    assert codes.levels.tolist() == (X.max(axis=0).astype(int) + 1).tolist()
    for slot, column in enumerate(columns):
        cells = X[:, column].astype(int) * 1000 + given.codes
        expected = entropy(cells, sample.weights), entropy(cells * 1000 + label.codes, sample.weights)
        np.testing.assert_allclose(
            [*found[:, slot], without_class[slot]], [*expected, expected[0]], atol=1e-10
        )


@pytest.mark.parametrize("seed", range(150))
def test_entropies_match_the_naive_twin(seed):
    check_random_table(seed)


@pytest.mark.parametrize("seed", range(12))
def test_tables_tall_enough_for_threads(seed):
    check_random_table(seed, rows=70_001)


@pytest.mark.parametrize("seed", range(24))
def test_counting_ahead_and_skipping_a_level_change_nothing(seed):
    random = np.random.default_rng(seed)
    rows, width = [(40_000, 130), (70_001, 7), (21_000, 45), (3000, 300)][seed % 4]
    levels, classes = random.integers(1, random.choice([3, 6, 12]), width), int(random.choice([2, 3]))
    is_set = random.random((rows, width)) > random.choice([0, 0.5, 0.97])
    X = np.asarray(random.integers(0, levels, (rows, width)) * is_set, np.uint8, order="CF"[seed // 4 % 2])
    label = Partition.of(random.integers(0, classes, rows), classes)
    givens = random.permutation(width)[:6].tolist()
    with Workers(seed % 3 + 1) as workers:
        sample = Sample(
            Codes.of_bytes(X, workers), label, None, random.random(classes) + 1 if seed % 5 else None
        )
        entropies = Entropies(sample, np.arange(width), workers)
        assert entropies.alone.shape == (2, width)
        for place, given in enumerate(givens):
            with_class = bool(seed % 7)
            found = entropies.given_column(given, with_class, givens[place + 1 :])
            for column in (0, width // 2, width - 1, given):
                cells = X[:, column].astype(int) * 100 + X[:, given]
                expected = entropy(cells, sample.weights), entropy(cells * 10 + label.codes, sample.weights)
                np.testing.assert_allclose(
                    found[: 1 + with_class, column], expected[: 1 + with_class], atol=1e-10
                )


def test_columns_past_the_memory_for_bits_are_counted_singly(monkeypatch):
    monkeypatch.setattr(plans, "_SPARE_BITS", 0)
    monkeypatch.setattr(plans, "_BITS_PER_CODE", 2)
    for seed in range(10):
        check_random_table(seed)


def test_rows_past_one_counting_span_add_up(monkeypatch):
    monkeypatch.setattr(plans, "_MOST_SPAN", 1000)
    for seed in range(10):
        check_random_table(seed, rows=4321)


@pytest.mark.skipif("x86" not in platform.machine(), reason="x86 processors")
@pytest.mark.parametrize("processor", ["x86-64", "haswell"])
def test_processors_with_narrower_vectors_count_alike(processor, tmp_path):
    features = "+avx2" if processor == "haswell" else ""
    settings = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    script = """
import numpy as np, naive, ironsieve as iv
for levels, order in ((10, "C"), (26, "F")):
    X = np.array(np.random.default_rng(0).integers(0, levels, (900, 70)), np.uint8, order=order)
    y = X[:, 0] % 2
    picked = iv.select(X, y, method="mim", k=70, bins=None)
    assert np.allclose(picked.scores, [naive.score("mim", X[:, j], [], y) for j in picked.indices])
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | settings,
        cwd=Path(__file__).parents[1],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()


def test_an_error_in_any_thread_reaches_the_caller():
    with Workers(3) as workers:
        for bad in range(6):
            with pytest.raises(ZeroDivisionError):
                workers.map(lambda task, bad=bad: 1 / (task - bad), range(6), 3)
        assert workers.map(abs, range(-5, 0), 3) == [5, 4, 3, 2, 1]
