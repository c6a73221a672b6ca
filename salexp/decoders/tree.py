"""The decoder of Proposition 8."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from salexp.decoders.base import CompiledDecoder, Kernel, Smoothing
from salexp.decoders.costs import SearchSize, Work
from salexp.decoders.esd import Esd
from salexp.models.model import Model

if TYPE_CHECKING:
    from salexp.decoders.compiled.scores import Score
    from salexp.decoders.compiled.tree import Tree
    from salexp.kernels.packed import Packed


@dataclass(frozen=True, kw_only=True)
class TreeDecoder(CompiledDecoder):
    """Fits one Chow-Liu tree to both classes, and picks its connected k-subtree of largest KL divergence."""

    name = "tree"
    connected_sets = True
    smoothing: Smoothing = 0.0

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d**2, counted_columns=2, bytes_per_column=48 * (size.k + 3))

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> "Score":
        return Esd(smoothing=self.smoothing).compiled_score(n_p, n_q, model)

    def kernel(self, sample: "Packed", k: int, score: "Score", halt: np.ndarray) -> Kernel:
        from salexp.decoders.compiled.tree import tree_for

        return tree_for(sample, k, score, halt)

    def last_score(self, kernel: Kernel) -> float:
        return float(cast("Tree", kernel).value[0])
