"""Find rows that collude: many rows that agree on values which the other rows seldom have.

Optimised poison pushes many rows to the same extremes. Being many, they make those values look common, so
rarity is measured again without the most suspect rows or, better, on trusted ones.
"""

from collections.abc import Collection

import numpy as np

from ironsieve.binning.cuts import MOST_BINS
from ironsieve.binning.rules import Quantile
from ironsieve.counting.compiled import kernel
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.binning import code_features
from ironsieve.preparation.data import Data
from ironsieve.tables.rows import join_features

MOST_COLUMNS = 400
_PANEL_ROWS = 1000
_BLOCK_ROWS = 512
_CROWD_SHARE = 0.015
_TIMES_THE_MEDIAN = 2.4
_MOST_OF_A_CLASS = 0.75


def find_distrusted(
    data: Data,
    weights: np.ndarray | None,
    columns: np.ndarray,
    categorical: Collection[int],
    trusted: Data | None,
    seed: int,
    workers: Workers,
) -> np.ndarray:
    features = join_features(data.features, trusted.features) if trusted else data.features
    every_weight = None if weights is None else np.append(weights, np.ones(features.rows - data.rows))
    codes = code_features(features, Quantile(MOST_BINS), None, every_weight, categorical, workers).codes
    rows, vouched = np.split(np.ascontiguousarray(codes.narrow[:, columns]), [data.rows])
    panel = _panel(rows, np.ones(data.rows) if weights is None else weights, seed)
    crowd = min(max(3, int(_CROWD_SHARE * len(panel))), len(panel) - 1)
    panel_columns = np.ascontiguousarray(panel.T)

    def collusion(judged: np.ndarray, bits: np.ndarray) -> np.ndarray:
        """For each row, how many bits of rare values it shares with each of a crowd of panel rows."""
        blocks = np.array_split(judged, -(-len(judged) // _BLOCK_ROWS))
        scores = workers.map(
            lambda block: np.partition(_shared_bits(block, panel_columns, bits), -1 - crowd)[
                :, -1 - crowd
            ].copy(),
            blocks,
            workers.worth(judged.size * len(panel) / 20),
        )
        return np.concatenate(scores)

    if trusted:
        # A trusted row must not vouch for its own values, or it would look tamer than any other clean row.
        bar = collusion(vouched, _rarity(vouched, 0)).max()
        distrusted, most_lost = collusion(rows, _rarity(vouched, 1)) > bar, 1.0
    else:
        scores = np.zeros(len(panel))
        for _ in range(3):
            bits = _rarity(panel[scores <= np.quantile(scores, 0.8)], 1)
            scores = collusion(panel, bits)
        # Traffic is often mostly one repeated row, whose low score must not set the standard for the rest.
        usual = max(np.median(scores), np.median(scores[np.unique(panel, axis=0, return_index=True)[1]]))
        distrusted, most_lost = collusion(rows, bits) > _TIMES_THE_MEDIAN * usual, _MOST_OF_A_CLASS
    # A class that would lose most of its rows is uniform by nature, like a flood of one kind of packet.
    label = data.label.partition
    return np.flatnonzero(distrusted & (label.sizes(distrusted) < most_lost * label.sizes())[label.codes])


def _panel(rows: np.ndarray, weights: np.ndarray, seed: int) -> np.ndarray:
    """An even sample by weight, taken in an order that depends on the rows' values and not their places."""
    mixers = np.random.default_rng(seed).integers(2**63, size=rows.shape[1], dtype=np.uint64)
    order = np.einsum("rc,c->r", rows, mixers).argsort()
    ends = weights[order].cumsum()
    count = min(_PANEL_ROWS, max(round(ends[-1]), min(len(rows), 50)))
    return rows[order[ends.searchsorted((np.arange(count) + 0.5) / count * ends[-1])]]


def _rarity(rows: np.ndarray, unseen: int) -> np.ndarray:
    """In bits, for each column and level, as if `unseen` more rows had that level."""
    counts = np.array([np.bincount(codes, minlength=256) for codes in rows.T])
    return np.log2((len(rows) + 1) / np.maximum(counts + unseen, 1)).astype(np.float32)


@kernel
def _shared_bits(rows: np.ndarray, panel_columns: np.ndarray, bits: np.ndarray) -> np.ndarray:
    shared = np.zeros((len(rows), panel_columns.shape[1]), np.float32)
    for row in range(len(rows)):
        for column in range(len(panel_columns)):
            code = rows[row, column]
            worth = bits[column, code]
            for other in range(shared.shape[1]):
                shared[row, other] += worth if panel_columns[column, other] == code else np.float32(0)
    return shared
