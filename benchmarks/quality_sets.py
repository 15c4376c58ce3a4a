"""The data sets on which picks are judged, and their training and test rows."""

import os
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA
from joblib import Memory

import ironsieve as iv

remembered = Memory(os.environ.get("QUALITY_CACHE"), verbose=0).cache
"""Keeps a function's results in the folder that QUALITY_CACHE names, if it names one."""

MOST_TRAINING_ROWS = 15_000
MOST_TEST_ROWS = 25_000

TUNING = {
    "NSL-KDD": ("ids/KDDTrain.zip", {"benign": "normal"}),
    "UNSW-NB15": ("ids/UNSW_NB15_training-set.zip", {"label": "label"}),
    "CIC-IDS2017": ("ids/cicids2017_improved", {}),
    "breast-cancer": ("uci/breast-cancer-wisc-diag.csv", {"label": -1}),
    "sonar": ("uci/conn-bench-sonar-mines-rocks.csv", {"label": -1}),
    "musk": ("uci/musk-1.csv", {"label": -1}),
    "splice": ("uci/molec-biol-splice.csv.gz", {"label": -1}),
    "spambase": ("uci/spambase.csv.gz", {"label": -1}),
    "optical": ("uci/optical_train.csv.gz", {"label": -1}),
    "semeion": ("uci/semeion.csv.gz", {"label": -1}),
    "madelon": ("wide/madelon.mat", {}),
    "BASEHOCK": ("wide/BASEHOCK.mat", {}),
    "colon": ("wide/colon.mat", {}),
    "credit-g": ("wide/credit-g.arff", {}),
    "cpu_act": ("pmlb/197_cpu_act.tsv.gz", {"label": "target"}),
    "fars": ("pmlb/fars.tsv.gz", {"label": "target"}),
    "tecator": ("pmlb/505_tecator.tsv.gz", {"label": "target"}),
    "authorship": ("pmlb/analcatdata_authorship.tsv.gz", {"label": "target"}),
    "horse_colic": ("pmlb/horse_colic.tsv.gz", {"label": "target"}),
    "ring": ("pmlb/ring.tsv.gz", {"label": "target"}),
    "segmentation": ("pmlb/segmentation.tsv.gz", {"label": "target"}),
    "backache": ("pmlb/backache.tsv.gz", {"label": "target"}),
    "GAMETES triple": ("pmlb/GAMETES_Epistasis_3_Way_20atts_0.2H_EDM_1_1.tsv.gz", {"label": "target"}),
}
HELD_OUT = {
    "KDD Cup 99": ("ids/kddcup.data_10_percent.gz", {"dedupe": True}),
    "ionosphere": ("uci/ionosphere.csv", {"label": -1}),
    "promoter": ("uci/molec-biol-promoter.csv", {"label": -1}),
    "arcene": ("wide/arcene.mat", {}),
    "a1a": ("wide/a1a.t.gz", {}),
    "pol": ("pmlb/201_pol.tsv.gz", {"label": "target"}),
    "mfeat_factors": ("pmlb/mfeat_factors.tsv.gz", {"label": "target"}),
    "allhypo": ("pmlb/allhypo.tsv.gz", {"label": "target"}),
    "australian": ("pmlb/australian.tsv.gz", {"label": "target"}),
    "auto": ("pmlb/auto.tsv.gz", {"label": "target"}),
    "coil2000": ("pmlb/coil2000.tsv.gz", {"label": "target"}),
    "libras": ("pmlb/movement_libras.tsv.gz", {"label": "target"}),
    "pendigits": ("pmlb/pendigits.tsv.gz", {"label": "target"}),
    "fri_c3": ("pmlb/586_fri_c3_1000_25.tsv.gz", {"label": "target"}),
    "GAMETES pair": ("pmlb/GAMETES_Epistasis_2_Way_20atts_0.4H_EDM_1_1.tsv.gz", {"label": "target"}),
    "GAMETES wide": ("pmlb/GAMETES_Epistasis_2_Way_1000atts_0.4H_EDM_1_EDM_1_1.tsv.gz", {"label": "target"}),
}
REGRESSIONS = ("cpu_act", "pol", "tecator", "fri_c3")


class Split(NamedTuple):
    """One division of a data set into training and test rows."""

    name: str
    seed: int
    most_training_rows: int = MOST_TRAINING_ROWS


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    categorical: list[int]
    regression: bool


@remembered
def _read(name):
    """Every selector and judge gets this one matrix, in which categories are numbered."""
    path, options = (TUNING | HELD_OUT)[name]
    table = iv.read(DATA / path, **options)
    X, categorical = table.X, []
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
        categorical = [j for j, kind in enumerate(X.dtypes) if not pd.api.types.is_numeric_dtype(kind)]
        for j in categorical:
            X.isetitem(j, pd.factorize(X.iloc[:, j].astype(object), sort=True)[0] + 1)
    X = np.asarray(X.toarray() if hasattr(X, "toarray") else X, np.float32)
    y = np.asarray(table.y, float) if name in REGRESSIONS else np.unique(table.y, return_inverse=True)[1]
    return np.where(np.isinf(X), np.nan, X), y, categorical


@cache
def whole(name):
    return Rows(*_read(name), name in REGRESSIONS)


def splits(name, most_training_rows=MOST_TRAINING_ROWS):
    """Small tables are split more often, since their test errors vary more."""
    rows = len(whole(name).y)
    count = 1 if rows > 3500 else 2 if rows > 1000 else 5
    return [Split(name, seed, most_training_rows) for seed in range(count)]


def training_and_test(split):
    rows = whole(split.name)
    order = np.random.default_rng(split.seed).permutation(len(rows.y))
    cut = min(len(order) * 7 // 10, split.most_training_rows)
    parts = order[:cut], order[cut : cut + MOST_TEST_ROWS]
    return [rows._replace(X=rows.X[part], y=rows.y[part]) for part in parts]
