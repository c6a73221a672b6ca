"""Baselines on the mld score: the k best single columns, and forward selection."""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.counting import Strata, count_singles, lanes_from, split, unsplit
from salexp.decoders.compiled.leaders import Leaders, leaders_for, offer, reset
from salexp.decoders.compiled.scores import Score, bound
from salexp.kernels.compiling import step
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import Packed, alphabet_of, lane_of


class Baseline(NamedTuple):
    """Takes the best `ranks` columns of `leaders` at a time: all k at once is `marginal`, one is `greedy`."""

    score: Score
    leaders: Leaders
    taken: np.ndarray  # [block]: the lanes already chosen
    planes: np.ndarray  # [2, ...]: the sample split by the chosen columns, each step reading the other half
    first_word: np.ndarray  # [2, segment]
    table: np.ndarray
    halt: np.ndarray

    def decode(self, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
        leaders, strata = self.leaders, unsplit(sample)
        ranks, words = leaders.scores.shape[1], self.planes.shape[1] // LANES // sample.first_plane[-1]
        for block in range(len(self.taken)):
            self.taken[block] = 0
        for found in range(0, chosen.shape[1], ranks):
            if self.halt[0]:
                return
            if found:
                last, room = (
                    chosen[0, found - 1],
                    Strata(self.planes[found % 2], words, self.first_word[found % 2]),
                )
                self.taken[sample.block_of[last]] |= np.uint64(1) << np.uint64(lane_of(sample, last))
                strata = split(sample, strata, last, 0, False, room)
            reset(leaders, sample, keys)
            _offer_columns(self, sample, strata, chosen[0, :found])
            for trial in range(LANES if sample.across_trials else 1):
                for rank in range(ranks):
                    chosen[trial, found + rank] = leaders.sets[trial, rank, 0]


def marginal_for(sample: Packed, k: int, score: Score, halt: np.ndarray) -> Baseline:
    """Takes the k best single columns at once."""
    return _baseline(sample, score, halt, ranks=k, strata=1, split_words=0)


def greedy_for(sample: Packed, k: int, strata: int, score: Score, halt: np.ndarray) -> Baseline:
    """Forward selection, whose first k - 1 columns leave at most `strata` strata that hold a row."""
    split_words = sample.first_word[2] + 2 * strata + 2
    return _baseline(sample, score, halt, ranks=1, strata=strata, split_words=split_words)


def _baseline(
    sample: Packed, score: Score, halt: np.ndarray, *, ranks: int, strata: int, split_words: int
) -> Baseline:
    alphabet = int(np.diff(sample.first_plane).max()) + 1
    rows = sample.first_plane[-1] * split_words
    return Baseline(
        score=score,
        leaders=leaders_for(1, ranks=ranks),
        taken=np.zeros(len(sample.first_plane) - 1, np.uint64),
        planes=lane_array(2 * rows).reshape(2, rows * LANES),
        first_word=np.zeros((2, 2 * strata + 3), np.int64),
        table=lane_array(2 * strata * alphabet),
        halt=halt,
    )


@step
def _offer_columns(baseline: Baseline, sample: Packed, strata: Strata, chosen: np.ndarray) -> None:
    for block in range(len(baseline.taken)):
        count_singles(sample, strata, block, baseline.table, 0)
        cells = len(strata.first_word) // 2 * alphabet_of(sample, block)
        lanes = lanes_from(sample, block, 0) & ~baseline.taken[block]
        bounds = bound(baseline.score, baseline.table, cells)
        offer(baseline.leaders, baseline.score, sample, baseline.table, cells, bounds, chosen, block, lanes)
