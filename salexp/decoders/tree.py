"""The decoder of Proposition 8."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from salexp._util.defaults import configured
from salexp.decoders import compiled
from salexp.decoders.base import CompiledDecoder, Kernel, Smoothing
from salexp.decoders.costs import SearchSize, Work
from salexp.decoders.esd import Esd
from salexp.models.model import Model


@configured("decoder/tree")
@dataclass(frozen=True, kw_only=True)
class TreeDecoder(CompiledDecoder):
    """Fits one Chow-Liu tree to both classes, and picks its connected k-subtree of largest KL divergence."""

    name = "tree"
    connected_sets = True
    smoothing: Smoothing

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d**2, counted_columns=2, bytes_per_column=48 * (size.k + 3))

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> "compiled.Score":
        return Esd(smoothing=self.smoothing).compiled_score(n_p, n_q, model)

    def kernel(self, sample: "compiled.Packed", k: int, score: "compiled.Score", halt: np.ndarray) -> Kernel:
        return compiled.tree.tree_for(sample, k, score, halt)

    def last_score(self, kernel: Kernel) -> float:
        return float(cast("compiled.tree.Tree", kernel).value[0])
