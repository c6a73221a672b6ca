"""The decoder that knows the laws."""

import math
from dataclasses import dataclass, replace

import numpy as np

from salexp.decoders.costs import SearchSize, Work
from salexp.decoders.esd import Esd, SymmetricEsd
from salexp.decoders.exhaustive import DivergenceDecoder, ExhaustiveDecoder
from salexp.decoders.mld import Mld
from salexp.errors import InputError
from salexp.models.model import Model, log_likelihood
lazy from salexp.decoders.compiled.scores import Score, posterior_score

MAX_ORDERING_CELLS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Bayes(ExhaustiveDecoder):
    """Picks the likeliest place for S, knowing P_S and Q_S and taking all other columns as iid noise.

    Where they are, no decoder errs less. Elsewhere it can err always.
    """

    name = "bayes"
    needs_model = True
    maximises_posterior = True

    def work(self, size: SearchSize) -> Work:
        return replace(super().work(size), readings=math.factorial(size.k))

    def check(self, size: SearchSize, way_out: str) -> None:
        super().check(size, way_out)
        orderings, cells = math.factorial(size.k), size.alphabet**size.k
        if orderings * cells > MAX_ORDERING_CELLS:
            raise InputError(
                f"bayes would read {orderings} orderings of {cells} cells at k={size.k}, past the "
                f"limit of {MAX_ORDERING_CELLS} in all; lower k, or use decoder=mld"
            )

    def bounded_by(self, model: Model) -> tuple[DivergenceDecoder, ...]:
        return (Esd(smoothing=0.0), SymmetricEsd(smoothing=0.0), Mld()) if model.iid_noise else ()

    def why_unbounded(self) -> str:
        return "bayes takes the other columns as iid noise, which here they are not"

    def column_scores(self, p_counts: np.ndarray, q_counts: np.ndarray, model: Model) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            in_p, in_q = (
                log_likelihood(counts, law) - log_likelihood(counts, model.noise)
                for counts, law in zip((p_counts, q_counts), model.salient, strict=True)
            )
            scores = np.add.outer(in_p, in_q)
        # An undefined ratio belongs to counts that no column can have.
        scores[np.isnan(scores)] = -np.inf
        scores /= p_counts[0].sum() + q_counts[0].sum()
        return scores

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> Score:
        if model is None:
            raise TypeError("bayes needs the model")
        return posterior_score(n_p, n_q, model)
