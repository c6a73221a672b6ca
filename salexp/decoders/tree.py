"""The decoder of Proposition 8."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from salexp._util.defaults import configured
from salexp.decoders.base import CompiledDecoder, Kernel, Smoothing
from salexp.decoders.costs import SearchSize, Work
from salexp.decoders.esd import Esd
from salexp.models.model import Model
lazy from salexp.decoders.compiled.scores import Score
lazy from salexp.decoders.compiled.tree import Tree, tree_for
lazy from salexp.kernels.packed import Packed


@configured("decoder/tree")
@dataclass(frozen=True, kw_only=True)
class TreeDecoder(CompiledDecoder):
    """Fits one Chow-Liu tree to both classes, and picks its connected k-subtree of largest KL divergence."""

    name = "tree"
    connected_sets = True
    smoothing: Smoothing

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d**2, counted_columns=2, bytes_per_column=48 * (size.k + 3))

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> Score:
        return Esd(smoothing=self.smoothing).compiled_score(n_p, n_q, model)

    def kernel(self, sample: Packed, k: int, score: Score, halt: np.ndarray) -> Kernel:
        return tree_for(sample, k, score, halt)

    def last_score(self, kernel: Kernel) -> float:
        return float(cast(Tree, kernel).value[0])
