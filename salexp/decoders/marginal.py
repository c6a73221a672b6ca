"""The baseline that looks at one column at a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from salexp.decoders.base import CompiledDecoder, Kernel
from salexp.decoders.costs import SearchSize, Work
from salexp.decoders.mld import Mld
from salexp.models.model import Model

if TYPE_CHECKING:
    from salexp.decoders.compiled.scores import Score
    from salexp.kernels.packed import Packed


@dataclass(frozen=True, kw_only=True)
class Marginal(CompiledDecoder):
    """Picks the k single columns with the best `mld` scores."""

    name = "marginal"
    across_trials = True

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d)

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> "Score":
        return Mld().compiled_score(n_p, n_q, model)

    def kernel(self, sample: "Packed", k: int, score: "Score", halt: np.ndarray) -> Kernel:
        from salexp.decoders.compiled.baselines import marginal_for

        return marginal_for(sample, k, score, halt)
