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
    panel = _Panel(rows[members], workers)
    if trusted:
        # A trusted row must not vouch for its own values, or it would look tamer than any other clean row.
        bar = panel.collusion(vouched, _rarity(vouched, 0)).max()
        suspect = panel.collusion(rows, _rarity(vouched, 1)) > bar
        return np.flatnonzero(suspect & (label.sizes(suspect) < label.sizes())[label.codes])
    bits, usual = panel.usual_collusion()
    suspect = panel.collusion(rows, bits) > _TIMES_THE_MEDIAN * usual
    # A class that would lose most of its rows is uniform by nature, like a flood of one kind of packet.
    suspect &= (label.sizes(suspect) < _MOST_OF_A_CLASS * label.sizes())[label.codes]
    if not suspect[members].any():
        return np.flatnonzero(suspect)

    suspects = np.flatnonzero(suspect)

    def most_alike(among: np.ndarray) -> np.ndarray:
        return among[_Panel(rows[among], workers).most_alike(rows[suspects], bits)]

    agreement = np.zeros(data.rows)
    witnesses = most_alike(members[~suspect[members]])
    agreement[suspects] = (label.codes[witnesses] == label.codes[suspects, None]).mean(axis=1)
    # One row of a flood may agree by luck, so its fellow suspects must agree too.
    of_fellows = agreement[most_alike(members[suspect[members]])].mean(axis=1)
    return suspects[np.minimum(agreement[suspects], of_fellows) < _LEAST_AGREEMENT]


class _Panel:
    """A sample of the rows, with which any row is compared."""

    def __init__(self, rows: np.ndarray, workers: Workers) -> None:
        self._rows = rows
        self._columns = np.ascontiguousarray(rows.T)
        self._workers = workers
        self._crowd = min(max(3, int(_CROWD_SHARE * len(rows))), len(rows) - 1)

    def collusion(self, judged: np.ndarray, bits: np.ndarray) -> np.ndarray:
        """For each row, how many bits of rare values it shares with each of a crowd of panel rows."""
        place = -1 - self._crowd
        return self._compare(judged, bits, lambda shared: np.partition(shared, place)[:, place].copy())

    def most_alike(self, judged: np.ndarray, bits: np.ndarray) -> np.ndarray:
        """For each row, the crowd of panel rows with which it shares the most bits."""
        place = -1 - self._crowd
        return self._compare(judged, bits, lambda shared: np.argpartition(shared, place)[:, place:].copy())

    def usual_collusion(self) -> tuple[np.ndarray, float]:
        """Find each value's rarity without the most suspect rows, and the collusion of an ordinary row."""
        scores = np.zeros(len(self._rows))
        for _ in range(3):
            bits = _rarity(self._rows[scores <= np.quantile(scores, 0.8)], 1)
            scores = self.collusion(self._rows, bits)
        # Traffic is often mostly one repeated row, whose low score must not set the standard for the rest.
        distinct = np.unique(self._rows, axis=0, return_index=True)[1]
        return bits, float(max(np.median(scores), np.median(scores[distinct])))

    def _compare(
        self, judged: np.ndarray, bits: np.ndarray, summary: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        summaries = self._workers.map(
            lambda block: summary(_shared_bits(block, self._columns, bits)),
            np.array_split(judged, -(-len(judged) // _BLOCK_ROWS)),
            self._workers.worth(judged.size * len(self._rows) / 20),
        )
        return np.concatenate(summaries)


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
