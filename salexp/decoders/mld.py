"""The maximum-likelihood decoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.divergences import js
from salexp.models.model import Model

if TYPE_CHECKING:
    from salexp.decoders.compiled.scores import Score


@dataclass(frozen=True, kw_only=True)
class Mld(DivergenceDecoder):
    """Maximises the Jensen-Shannon divergence of P̂ and Q̂, the set's mutual information with the class."""

    name = "mld"
    denominators = ()
    scores_information = True

    def score(self, p: np.ndarray, q: np.ndarray, share: float = 0.5) -> np.ndarray:
        return js(p, q, share)

    def slopes(self, laws: np.ndarray) -> np.ndarray:
        return np.log(2 * laws / (laws[0] + laws[1])) / 2

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> "Score":
        from salexp.decoders.compiled.scores import information_score

        return information_score(n_p, n_q)
