"""The back end for sparse codes. A column's zero level is whatever its entries leave of each block."""

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import joined_ranges
from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.backend import Backend
from ironsieve.info.sums import N_LOG_N, looked_up


class SparseBackend(Backend):
    reads = SparseCodes

    def level_sizes(self) -> np.ndarray:
        return self._against(self.sample.whole, self.sample.whole)[0, 0]

    def table(self, given: Partition) -> np.ndarray:
        return self._against(given, self.sample.label)

    def _against(self, given: Partition, label: Partition) -> np.ndarray:
        codes, weights = self.sample.codes, self.sample.row_weights
        assert isinstance(codes, SparseCodes)
        firsts, width, sizes = self.starts[:-1], self.starts[-1], given.against(label, weights)
        lengths = codes.starts[self.columns + 1] - codes.starts[self.columns]
        entries = joined_ranges(codes.starts[self.columns], lengths)
        rows, cells = codes.entry_rows[entries], firsts.repeat(lengths) + codes.entry_levels[entries]
        if sizes.size > 1:
            cells += given.cells(label)[rows] * width
        table = np.bincount(cells, None if weights is None else weights[rows], sizes.size * width)
        table = table.astype(float).reshape(*sizes.shape, width)
        rest = sizes[:, :, None] - np.add.reduceat(table, firsts, axis=2)
        # Capped rows weigh fractions, so an empty cell may be left with a trace of either sign.
        table[:, :, firsts + codes.zero_levels[self.columns]] += np.where(rest > 1e-13 * sizes.sum(), rest, 0)
        return table

    def entropies(self, given: Partition, with_class: bool) -> np.ndarray:
        sample, codes = self.sample, self.sample.codes
        assert isinstance(codes, SparseCodes)
        weights = np.ones(codes.rows) if sample.weights is None else sample.weights
        partitions = [given, given.join(sample.label)] if with_class else [given]
        blocks = [(each.codes.astype(np.uint32), each.sizes(weights)) for each in partitions]
        result = np.ones((2, len(self.columns)))

        def sum_part(start: int, stop: int) -> None:
            for (block_of, sizes), target in zip(blocks, result, strict=False):
                _entropies(
                    codes.starts, codes.entry_rows, codes.entry_levels, codes.zero_levels, self.columns[start:stop],
                    block_of, sizes, weights, sample.total, N_LOG_N, target[start:],
                )  # fmt: skip

        entries = len(codes.entry_rows) / len(codes.levels) * len(self.columns)
        self.workers.split(sum_part, len(self.columns), 10 * (entries + len(self.columns)))
        return result


@kernel
def _entropies(
    starts: np.ndarray,
    entry_rows: np.ndarray,
    entry_levels: np.ndarray,
    zero_levels: np.ndarray,
    columns: np.ndarray,
    block_of: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    total: float,
    look_up: np.ndarray,
    result: np.ndarray,
) -> None:
    in_level, off_zero = np.zeros(len(sizes)), np.zeros(len(sizes))
    whole_terms, if_all_zero, total_term = np.empty(len(sizes)), 0.0, looked_up(total, look_up)
    for block in range(len(sizes)):
        whole_terms[block] = looked_up(sizes[block], look_up)
        if_all_zero += whole_terms[block]
    for position in range(len(columns)):
        column, n_log_n_sum = columns[position], if_all_zero
        first, last = starts[column], starts[column + 1]
        run = first
        for entry in range(first, last):
            if entry_levels[entry] != zero_levels[column]:
                in_level[block_of[entry_rows[entry]]] += weights[entry_rows[entry]]
            if entry + 1 == last or entry_levels[entry + 1] != entry_levels[entry]:
                for member in range(run, entry + 1):
                    own = block_of[entry_rows[member]]
                    n_log_n_sum += looked_up(in_level[own], look_up)
                    off_zero[own], in_level[own] = off_zero[own] + in_level[own], 0.0
                run = entry + 1
        for entry in range(first, last):
            own = block_of[entry_rows[entry]]
            if off_zero[own]:
                n_log_n_sum += looked_up(max(0.0, sizes[own] - off_zero[own]), look_up) - whole_terms[own]
                off_zero[own] = 0.0
        result[position] = max(0.0, (total_term - n_log_n_sum) / total)
