"""Find rows that collude: many rows that agree on values which the other rows seldom have.

Optimised poison pushes many rows to the same extremes. Being many, they make those values look common, so
rarity is measured again without the most suspect rows or, better, on trusted ones. Honest traffic comes in
such crowds too, but it does not contradict the rest: the unsuspected rows most like it carry its label.
"""

from collections.abc import Callable, Collection

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.parallel.threads import Workers
from ironsieve.table.binning.coding import code_features
from ironsieve.table.binning.cuts import MOST_BINS
from ironsieve.table.binning.rules import rule_for
from ironsieve.table.data import Data
from ironsieve.table.features import join_features

MOST_COLUMNS = 400
_PANEL_ROWS = 1000
_BLOCK_ROWS = 512
_CROWD_SHARE = 0.015
_TIMES_THE_MEDIAN = 2.4
_MOST_OF_A_CLASS = 0.75
_LEAST_AGREEMENT = 0.8


def find_distrusted(
    data: Data,
    weights: np.ndarray | None,
    columns: np.ndarray,
    categorical: Collection[int],
    trusted: Data | None,
    seed: int,
    workers: Workers,
) -> np.ndarray:
    """Find the positions of the rows that look like poison, judging by these columns."""
    features = join_features(data.features, trusted.features) if trusted else data.features
    every_weight = None if weights is None else np.append(weights, np.ones(features.rows - data.rows))
    codes = code_features(features, rule_for(MOST_BINS), None, every_weight, categorical, workers).codes
    rows, vouched = np.split(np.ascontiguousarray(codes.narrow[:, columns]), [data.rows])
    label = data.label.partition
    members = _panel_members(rows, label.codes, np.ones(data.rows) if weights is None else weights, seed)
    panel = rows[members]

    def crowds(
        judged: np.ndarray, among: np.ndarray, bits: np.ndarray, find: Callable[..., np.ndarray]
    ) -> np.ndarray:
        """For each row, `find` the crowd of rows `among` these with which it shares the most bits of rare values."""
        place, columns = (
            -1 - min(max(3, int(_CROWD_SHARE * len(among))), len(among) - 1),
            rows[among].T.copy(),
        )
        blocks = workers.map(
            lambda block: find(_shared_bits(block, columns, bits), place)[:, place:].copy(),
            np.array_split(judged, -(-len(judged) // _BLOCK_ROWS)),
            workers.worth(judged.size * len(among) / 20),
        )
        return np.concatenate(blocks)

    def collusion(judged: np.ndarray, bits: np.ndarray) -> np.ndarray:
        return crowds(judged, members, bits, np.partition)[:, 0]

    if trusted:
        # A trusted row must not vouch for its own values, or it would look tamer than any other clean row.
        suspect = collusion(rows, _rarity(vouched, 1)) > collusion(vouched, _rarity(vouched, 0)).max()
        return np.flatnonzero(suspect & (label.sizes(suspect) < label.sizes())[label.codes])
    scores = np.zeros(len(panel))
    for _ in range(3):
        bits = _rarity(panel[scores <= np.quantile(scores, 0.8)], 1)
        scores = collusion(panel, bits)
    # Traffic is often mostly one repeated row, whose low score must not set the standard for the rest.
    usual = max(np.median(scores), np.median(scores[np.unique(panel, axis=0, return_index=True)[1]]))
    suspect = collusion(rows, bits) > _TIMES_THE_MEDIAN * float(usual)
    # A class that would lose most of its rows is uniform by nature, like a flood of one kind of packet.
    suspect &= (label.sizes(suspect) < _MOST_OF_A_CLASS * label.sizes())[label.codes]
    suspects, agreement = np.flatnonzero(suspect), np.zeros(data.rows)
    if not suspect[members].any():
        return suspects
    witnesses, fellows = (
        among[crowds(rows[suspects], among, bits, np.argpartition)]
        for among in (members[~suspect[members]], members[suspect[members]])
    )
    agreement[suspects] = (label.codes[witnesses] == label.codes[suspects, None]).mean(axis=1)
    # One row of a flood may agree by luck, so its fellow suspects must agree too.
    return suspects[np.minimum(agreement[suspects], agreement[fellows].mean(axis=1)) < _LEAST_AGREEMENT]


def _panel_members(rows: np.ndarray, classes: np.ndarray, weights: np.ndarray, seed: int) -> np.ndarray:
    """Take an even sample by weight, in an order that depends on the rows' values and not their places."""
    mixers = np.random.default_rng(seed).integers(2**63, size=rows.shape[1], dtype=np.uint64)
    order = (np.einsum("rc,c->r", rows, mixers) + classes.astype(np.uint64)).argsort()
    ends = weights[order].cumsum()
    count = min(_PANEL_ROWS, max(round(ends[-1]), min(len(rows), 50)))
    return order[ends.searchsorted((np.arange(count) + 0.5) / count * ends[-1])]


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
