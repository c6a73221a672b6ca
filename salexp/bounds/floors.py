"""Certified lower bounds on the exponents of the mutual-information score against iid noise."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize_scalar

from salexp.bounds.alike import are_alike, count_strata, strata
from salexp.bounds.information import has_table
from salexp.bounds.rivals import kept_by, overlaps, rivals, split_table
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.caching import by_rivals, by_table, cached
from salexp.models.divergences import bhattacharyya
from salexp.models.model import Model

MAX_FLOOR_CELLS = 1 << 16
# The bound that rests on the floors needs A^k as a float.
MAX_LOG_CELLS = 690
# A floor is the logarithm of a sum near 1, so one this small may be rounding error.
LEAST_FLOOR = 1e-12


class Floor(NamedTuple):
    """A rival that keeps `overlap` salient columns has J ≥ `cost`."""

    overlap: int
    cost: float


@cached(by_rivals)
def floors(model: Model, decoder: DivergenceDecoder) -> Counter[Floor]:
    """How many subsets K of S have each floor. Empty where no floor is known, or the subsets are too many."""
    if not (decoder.scores_information and model.iid_noise):
        return Counter()
    sets = rivals(model, MAX_FLOOR_CELLS // model.alphabet**model.k) if has_table(model) else None
    if sets is None:
        return _floors_of_alike(model) if are_alike(model) else Counter()
    subsets = (kept_by(model, rival) for rival in sets)
    return Counter(Floor(overlap=len(kept), cost=mld_floor(split_table(model, kept))) for kept in subsets)


def _floors_of_alike(model: Model) -> Counter[Floor]:
    k, found = model.k, Counter[Floor]()
    cells = sum(count_strata(model, overlap) for overlap in range(k))
    if cells > MAX_FLOOR_CELLS or k * math.log(model.alphabet) > MAX_LOG_CELLS:
        return found
    distance = float(bhattacharyya(*model.nodes[0].laws))
    for overlap in overlaps(model):
        # The floor sees the rest of S only through Σ √(PQ), so three cells with that sum stand in for it.
        shared = math.exp(-(k - overlap) * distance)
        rest = np.array([[shared, 1 - shared, 0], [shared, 0, 1 - shared]])
        cost = mld_floor(strata(model, overlap)[:, :, None] * rest[:, None])
        found[Floor(overlap=overlap, cost=cost if cost > LEAST_FLOOR else 0.0)] = math.comb(k, overlap)
    return found


@cached(by_table, size=256)
def mld_floor(split: np.ndarray) -> float:
    """The best `mld_floor_at` any t, for laws as ``[class, kept cell, cell of the rest of S]``."""

    def loss(log_t: float) -> float:
        return -mld_floor_at(split, math.exp(log_t))

    # Golden-section search, since ρ has a kink where some b_c is 0. It is convex in ln t, is at least
    # max(t, 1/t)/2, and is at most 1 at t = 1, which brackets t.
    options = {"xtol": 1e-11, "maxiter": 55}
    return max(0.0, -float(minimize_scalar(loss, bracket=(-1, 0, 1), method="golden", options=options).fun))


def mld_floor_at(split: np.ndarray, t: float) -> float:
    """−2 ln ρ, where ρ = ½ Σ_c λ_max [[t·P(c), b_c], [b_c, Q(c)/t]] and b_c = Σ_a √(P(c,a)·Q(c,a))."""
    left, right = t * split[0].sum(axis=1), split[1].sum(axis=1) / t
    affinity = np.sqrt(split).prod(axis=0).sum(axis=1)
    return -2 * math.log((left + right + np.hypot(left - right, 2 * affinity)).sum() / 4)
