"""Baselines that score one column at a time: the k best single columns, and forward selection."""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.dispatch import Hint
from salexp.decoders.compiled.leaders import Leaders, leaders_for, offer, reset
from salexp.decoders.compiled.scores import Score
from salexp.decoders.compiled.singles import count_singles, lanes_from
from salexp.decoders.compiled.strata import Strata, split, unsplit
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import Packed, alphabet_of, lane_of


class Baseline(NamedTuple):
    """Takes as many columns at a time as `leaders` has ranks: all k at once, or one given those before it."""

    score: Score  # of the columns taken so far with one more
    leaders: Leaders  # the best single columns of the round
    taken: np.ndarray  # [block]: the lanes already chosen
    planes: np.ndarray  # [2, ...]: the sample split by the chosen columns, each round reading the other half
    first_word: np.ndarray  # [2, segment]: where the strata of each half start
    table: np.ndarray  # scratch: [cell, class, lane]
    halt: np.ndarray  # another thread sets halt[0] to end the search early

    def decode(self, sample: Packed, hint: Hint, keys: np.ndarray, chosen: np.ndarray) -> None:
        leaders, strata = self.leaders, unsplit(sample)
        ranks, words = leaders.scores.shape[1], self.planes.shape[1] // LANES // sample.first_plane[-1]
        for block in range(len(self.taken)):
            self.taken[block] = 0
        for found in range(0, chosen.shape[1], ranks):
            if self.halt[0]:
                return
            if found:
                last, half = chosen[0, found - 1], found % 2
                self.taken[sample.block_of[last]] |= np.uint64(1) << np.uint64(lane_of(sample, last))
                out = Strata(planes=self.planes[half], words=words, first_word=self.first_word[half])
                strata = split(sample, strata, last, first_block=0, keep_empty=False, out=out)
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
    split_words = sample.words + 2 * strata + 2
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


@inline
def _offer_columns(baseline: Baseline, sample: Packed, strata: Strata, chosen: np.ndarray) -> None:
    """Offer each column not yet taken, by its table within `strata`."""
    for block in range(len(baseline.taken)):
        lanes = lanes_from(sample, block, 0) & ~baseline.taken[block]
        if lanes:
            count_singles(sample, strata, block, baseline.table, 0)
            cells = len(strata.first_word) // 2 * alphabet_of(sample, block)
            offer(
                baseline.leaders, baseline.score, sample, baseline.table, cells, chosen, block, lanes, False
            )
