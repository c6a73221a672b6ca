"""The maximum-likelihood decoder."""

from dataclasses import dataclass

import numpy as np

from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.divergences import js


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
