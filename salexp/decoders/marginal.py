"""The baseline that looks at one column at a time."""

from dataclasses import dataclass

import numpy as np

from salexp.decoders.base import ColumnwiseDecoder, Kernel
from salexp.decoders.costs import SearchSize, Work
lazy from salexp.decoders.compiled.baselines import marginal_for
lazy from salexp.decoders.compiled.scores import Score
lazy from salexp.kernels.packed import Packed


@dataclass(frozen=True, kw_only=True)
class Marginal(ColumnwiseDecoder):
    """Picks the k single columns with the best `mld` scores."""

    name = "marginal"
    conditions = False
    across_trials = True

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d)

    def kernel(self, sample: Packed, k: int, score: Score, halt: np.ndarray) -> Kernel:
        return marginal_for(sample, k, score, halt)
