"""The paper's exhaustive search on the empirical KL divergence, one way and both ways."""

from dataclasses import dataclass

import numpy as np

from salexp._util.defaults import configured
from salexp.decoders.base import Smoothing
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.divergences import kl
from salexp.models.model import Model
lazy from salexp.decoders.compiled.scores import Score, kl_score, symmetric_kl_score


@configured("decoder/esd")
@dataclass(frozen=True, kw_only=True)
class Esd(DivergenceDecoder):
    """Maximises D(P̂‖Q̂)."""

    name = "esd"
    denominators = (1,)
    smoothing: Smoothing

    def score(self, p: np.ndarray, q: np.ndarray, share: float = 0.5) -> np.ndarray:
        return kl(p, q)

    def slopes(self, laws: np.ndarray) -> np.ndarray:
        ratio = laws[0] / laws[1]
        return np.array([np.log(ratio), 1 - ratio])

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> Score:
        return kl_score(n_p, n_q, self.smoothing)


@configured("decoder/esd_sym")
@dataclass(frozen=True, kw_only=True)
class SymmetricEsd(DivergenceDecoder):
    """Maximises Jeffreys' divergence, D(P̂‖Q̂) + D(Q̂‖P̂)."""

    name = "esd_sym"
    denominators = (1, 0)
    smoothing: Smoothing

    def score(self, p: np.ndarray, q: np.ndarray, share: float = 0.5) -> np.ndarray:
        return kl(p, q) + kl(q, p)

    def slopes(self, laws: np.ndarray) -> np.ndarray:
        ratio = laws / laws[::-1]
        return np.log(ratio) + 1 - ratio[::-1]

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> Score:
        return symmetric_kl_score(n_p, n_q, self.smoothing)
