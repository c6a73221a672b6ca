"""The exact error probability for k = 1 with iid noise, by enumerating the types of one column.

The salient column's score competes with d − 1 independent noise scores, so d enters only as a power.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import logsumexp

from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.decoders.ties import TIE
from salexp.models.caching import by_laws, cached
from salexp.models.counts import all_types, log_chances
from salexp.models.model import Model

# Terms this many nats below the largest cannot change the sum, even in their millions.
NEGLIGIBLE = 55.0


@dataclass(frozen=True, eq=False)
class Spectrum:
    """For each distinct score, the log-chances that S has it, and that a noise column ties it or beats it."""

    salient: np.ndarray
    tied: np.ndarray
    beaten: np.ndarray

    def relevant(self, keep: np.ndarray) -> Spectrum:
        return Spectrum(salient=self.salient[keep], tied=self.tied[keep], beaten=self.beaten[keep])

    def rough_log_terms(self, d: int) -> np.ndarray:
        """Each score's share of the error, to within a factor of 4."""
        terms = np.maximum(self.tied, self.beaten)
        terms += math.log(d - 1)
        np.minimum(terms, 0, out=terms)
        terms += self.salient
        return terms


def exact_log_error(model: Model, n: int, decoder: ExhaustiveDecoder, n_q: int | None = None) -> float:
    """The natural logarithm of the error probability; −∞ if the decoder never errs.

    If a noise column beats the salient column's score with chance g and ties it with chance t, the decoder
    succeeds with chance ((1−g)^d − (1−g−t)^d)/(d·t). The error averages the rest over that score.

    Parameters
    ----------
    model : Model
        With k = 1 and iid noise.
    n : int
        Rows from P, and from Q unless `n_q` is given.
    decoder : ExhaustiveDecoder
    n_q : int, optional

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import table
    >>> f"{math.exp(exact_log_error(table(10, p=(0.8, 0.2), q=(0.3, 0.7)), 200, Mld())):.1e}"
    '5.3e-13'
    """
    if model.d == 1:
        return -math.inf
    spectrum = _spectrum(model, (n, n_q or n), decoder)
    if not len(spectrum.salient):
        return -math.inf
    rough = spectrum.rough_log_terms(model.d)
    spectrum = spectrum.relevant(rough > rough.max() - NEGLIGIBLE)

    terms = spectrum.salient + _log_loss(spectrum.tied, spectrum.beaten, float(model.d))
    return min(0.0, float(logsumexp(terms)))


def _log_loss(log_tied: np.ndarray, log_beaten: np.ndarray, d: float) -> np.ndarray:
    """ln P(some noise column wins): it scores more, or none does and it wins the draw among the tied."""
    rivals = d - 1
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        beaten = np.exp(np.minimum(log_beaten, 0))
        # The hazard is −ln P(no column scores more). Tiny chances stay logarithms, as they may underflow.
        log_hazard = math.log(rivals) + np.where(log_beaten < -40, log_beaten, np.log(-np.log1p(-beaten)))
        hazard = np.exp(log_hazard)
        log_outscored = np.where(log_hazard < -40, log_hazard, np.log(-np.expm1(-hazard)))
        log_tie = np.fmin(log_tied - np.log1p(-beaten), 0)
        tie = np.exp(log_tie)
        # The closed form cancels when ties are rare; its series does not.
        series = 1 - (d - 2) * tie / 3 * (1 - (d - 3) * tie / 4 * (1 - (d - 4) * tie / 5))
        log_draw_lost = np.where(
            d * tie < 1e-3,
            math.log(rivals / 2) + log_tie + np.log(series),
            np.log1p(np.expm1(d * np.log1p(-tie)) / (d * tie)),
        )
        return np.logaddexp(log_outscored, log_draw_lost - hazard)


@cached(by_laws, size=2)
def _spectrum(model: Model, rows: tuple[int, int], decoder: ExhaustiveDecoder) -> Spectrum:
    types = [all_types(n, model.alphabet) for n in rows]
    salient = [log_chances(counts, law) for counts, law in zip(types, model.salient, strict=True)]
    noise = [log_chances(counts, model.noise) for counts in types]
    scores = decoder.column_scores(types[0], types[1], model).ravel()
    # The arrays have an entry for every pair of types, so each is dropped as soon as it can be.
    order = scores.argsort()[::-1].astype(np.int32)
    scores = scores[order]
    starts = np.flatnonzero(np.append(True, scores[1:] < scores[:-1] - TIE))
    del scores
    own, tied = (
        np.logaddexp.reduceat(np.add.outer(*logs).ravel()[order], starts) for logs in (salient, noise)
    )
    del order, starts
    beaten = np.full_like(tied, -np.inf)
    np.logaddexp.accumulate(tied[:-1], out=beaten[1:])
    spectrum = Spectrum(salient=own, tied=tied, beaten=beaten)
    # The error only grows with d, so a score that is negligible beside it at d = 2 always is.
    floor = spectrum.rough_log_terms(2).max() - NEGLIGIBLE
    return spectrum.relevant((own > floor) & ((tied > -np.inf) | (beaten > -np.inf)))
