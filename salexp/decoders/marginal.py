"""The baseline that looks at one column at a time."""

from dataclasses import dataclass

import numpy as np

from salexp.decoders import compiled
from salexp.decoders.base import ColumnwiseDecoder, Kernel
from salexp.decoders.costs import SearchSize, Work


@dataclass(frozen=True, kw_only=True)
class Marginal(ColumnwiseDecoder):
    """Picks the k single columns with the best `mld` scores."""

    name = "marginal"
    conditions = False
    across_trials = True

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d)

    def kernel(self, sample: "compiled.Packed", k: int, score: "compiled.Score", halt: np.ndarray) -> Kernel:
        return compiled.baselines.marginal_for(sample, k, score, halt)
