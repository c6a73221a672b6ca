"""The n at which a decoder passes from failing to succeeding, as d grows with k fixed and the noise iid.

About d^u rivals keep K ⊊ S and take u = k − |K| noise columns. Each matches S with a chance of about
exp(−n·gain), where the gain is what the rest of S adds to K. So the error vanishes once n passes the largest
u·ln d / gain.
"""

import math
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from salexp.bounds.alike import are_alike, strata
from salexp.bounds.information import has_table
from salexp.bounds.rivals import split_table
from salexp.decoders.base import Decoder
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.models.caching import by_laws, cached
from salexp.models.counts import all_types, log_chances
from salexp.models.divergences import kl
from salexp.models.model import Model, entropy

MAX_TRANSITION_CELLS = 1 << 22  # in the tables of all the subsets
# Values this near each other, relatively, are equal but for rounding error.
ROUNDING = 1e-9
# Laws that differ by rounding error alone have a divergence of about 1e-32.
LEAST_GAIN = 1e-24


@dataclass(frozen=True, kw_only=True)
class Transition:
    """Above `n` the error tends to 0. If it is `sharp`, the error tends to 1 below `n`.

    `kept` is the subset K of the salient columns whose rivals are the last to be beaten.
    """

    n: float
    sharp: bool
    kept: tuple[int, ...]


def why_no_transition(model: Model, decoder: Decoder) -> str | None:
    """Why `transition` gives None, or None if it gives a value."""
    scores_information = isinstance(decoder, ExhaustiveDecoder) and decoder.scores_information
    if model.k == model.d:
        return "k = d, so there is no rival"
    if not (scores_information or decoder.maximises_posterior):
        return f"it is known for mld and bayes, not {decoder.name}"
    if not model.iid_noise:
        return "it needs iid noise"
    if not (
        are_alike(model) or (has_table(model) and (2 * model.alphabet) ** model.k <= MAX_TRANSITION_CELLS)
    ):
        return "the subsets of S are too many or too large to list"
    return None


def transition(model: Model, decoder: Decoder, ratio: float = 1.0) -> Transition | None:
    """The transition, in rows from P: n* = max over K ⊊ S of (k − |K|)·ln d / gain(K).

    For `mld` the gain is (1 + ratio)·(JS_S − JS_K). For `bayes` it is
    D(P_S ‖ P_K×w^u) + ratio·D(Q_S ‖ Q_K×w^u), w being the noise.

    Parameters
    ----------
    model : Model
    decoder : Decoder
    ratio : float
        Rows from Q for each row from P.

    Returns
    -------
    Transition or None
        None where `why_no_transition` gives a reason. n is ∞ if some salient columns add next to nothing.

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> found = transition(parity(d=1000), Mld())
    >>> round(found.n), found.sharp, found.kept
    (204, True, ())
    """
    if why_no_transition(model, decoder):
        return None
    found = _per_nat(model, decoder.maximises_posterior, ratio)
    return replace(found, n=found.n * math.log(model.d))


@cached(by_laws)
def _per_nat(model: Model, knows_laws: bool, ratio: float) -> Transition:
    """The transition at ln d = 1."""
    rows, needs = np.array([1, ratio]), {}
    for kept in _subsets(model):
        split, hidden = _split(model, kept), model.k - len(kept)
        masses = rows[:, None] * split.sum(axis=2)
        # The law that the hidden columns would have in each stratum, were they to tell nothing.
        if knows_laws:
            blank = reduce(np.kron, [model.noise] * hidden)
        else:
            blank = _normalised(np.tensordot(rows, split, 1))
        gain = float((masses * np.where(masses > 0, kl(_normalised(split), blank), 0)).sum())
        needs[kept] = hidden / gain if gain > LEAST_GAIN else math.inf
    n = max(needs.values())
    hardest = [kept for kept, need in needs.items() if need >= n * (1 - ROUNDING)]
    if knows_laws or n == math.inf:
        return Transition(n=n, sharp=n < math.inf, kept=hardest[0])
    for kept in hardest:
        masses, hidden = rows[:, None] * _split(model, kept).sum(axis=2), model.k - len(kept)
        if attainable_gain(masses, model.noise, hidden) * (1 - ROUNDING) > hidden / n:
            return Transition(n=n, sharp=True, kept=kept)
    return Transition(n=n, sharp=False, kept=hardest[0])


def _subsets(model: Model) -> list[tuple[int, ...]]:
    """The subsets that can set the transition.

    Each further one of independent, alike columns adds no more than the one before, so the last decides.
    """
    if are_alike(model):
        return [tuple(range(model.k - 1))]
    return [kept for size in range(model.k) for kept in combinations(range(model.k), size)]


def _split(model: Model, kept: tuple[int, ...]) -> np.ndarray:
    """P_S and Q_S as ``[class, stratum of kept, cell of the other salient columns]``."""
    if are_alike(model):
        return strata(model, len(kept))[:, :, None] * model.nodes[0].laws[:, None]
    return split_table(model, kept)


def _normalised(masses: np.ndarray) -> np.ndarray:
    total = masses.sum(axis=-1, keepdims=True)
    return masses / np.where(total > 0, total, 1)


def attainable_gain(masses: np.ndarray, noise: np.ndarray, columns: int) -> float:
    """A gain that noise columns can reach while their cells keep their usual law in every stratum.

    Only then does a gain g cost them no more than exp(−g). It is a lower bound on the most that they can
    reach, and equal to it for one binary column. Cells that differ only in the order of the columns are
    treated alike: if a few of the columns held more than their share of the gain, too few columns would.

    Parameters
    ----------
    masses : ndarray
        The rows of each class in each stratum, as ``[class, stratum]``, in any unit.
    noise : ndarray
        The law of one noise column.
    columns : int

    Examples
    --------
    A fair coin can spell out a class that has half of the rows, which is worth ln 2 a row:

    >>> round(attainable_gain(np.array([[0.5], [0.5]]), np.array([0.5, 0.5]), 1), 4)
    0.6931
    """
    groups = np.exp(log_chances(all_types(columns, len(noise)), noise))
    rarer = _normalised(masses.T).min(axis=1)
    # Information is convex, so at its largest each group of cells holds one class, but for one mixed group.
    # The rarer class takes the largest groups that it can fill; any that it passes over can be the mixed one.
    left, passed, doubt = rarer, np.ones_like(rarer), _doubt(rarer, 1.0)
    for group in np.sort(groups[groups > 0])[::-1]:
        fills = group <= left
        left, passed = np.where(fills, left - group, left), np.where(fills, passed, group)
        doubt = np.minimum(doubt, _doubt(left, passed))
    return float(masses.sum(axis=0) @ (_doubt(rarer, 1.0) - doubt))


def _doubt(part: np.ndarray, whole: np.ndarray | float) -> np.ndarray:
    """The entropy of the class within a group of mass `whole`, times that mass."""
    return whole * entropy(np.stack([part, whole - part], axis=-1) / np.reshape(whole, (-1, 1)))
