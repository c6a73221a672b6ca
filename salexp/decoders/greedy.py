"""Forward selection."""

from dataclasses import dataclass

import numpy as np

from salexp.decoders.base import ColumnwiseDecoder, Kernel
from salexp.decoders.costs import SearchSize, Work
lazy from salexp.decoders.compiled.baselines import greedy_for
lazy from salexp.decoders.compiled.scores import Score
lazy from salexp.kernels.packed import Packed


@dataclass(frozen=True, kw_only=True)
class Greedy(ColumnwiseDecoder):
    """Adds, k times, the column that raises the `mld` score most."""

    name = "greedy"
    conditions = True

    def work(self, size: SearchSize) -> Work:
        strata = _most_strata(size.alphabet, size.k, size.rows)
        return Work(size=size, tables=size.d * size.k, strata=strata, copies=3)

    def kernel(self, sample: Packed, k: int, score: Score, halt: np.ndarray) -> Kernel:
        alphabet = int(np.diff(sample.first_plane).max()) + 1
        return greedy_for(sample, k, _most_strata(alphabet, k, sample.n_p + sample.n_q), score, halt)


def _most_strata(alphabet: int, k: int, rows: int) -> int:
    """The cells of the columns chosen so far; at most one a row, since empty ones are dropped."""
    return min(alphabet ** min(k - 1, 64), rows)
