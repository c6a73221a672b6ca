"""Forward selection."""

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
class Greedy(CompiledDecoder):
    """Adds, k times, the column that raises the `mld` score most."""

    name = "greedy"

    def work(self, size: SearchSize) -> Work:
        strata = _most_strata(size.alphabet, size.k, size.rows)
        return Work(size=size, tables=size.d * size.k, strata=strata, copies=3)

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> "Score":
        return Mld().compiled_score(n_p, n_q, model)

    def kernel(self, sample: "Packed", k: int, score: "Score", halt: np.ndarray) -> Kernel:
        from salexp.decoders.compiled.baselines import greedy_for

        alphabet = int(np.diff(sample.first_plane).max()) + 1
        return greedy_for(sample, k, _most_strata(alphabet, k, sample.n_p + sample.n_q), score, halt)


def _most_strata(alphabet: int, k: int, rows: int) -> int:
    """The cells of the columns chosen so far; at most one a row, since empty ones are dropped."""
    return min(alphabet ** min(k - 1, 64), rows)
