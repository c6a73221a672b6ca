"""Certified lower bounds on the exponents of the mutual-information score against iid noise."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from salexp.bounds.information import has_table
from salexp.bounds.rivals import kept_by, rivals, split_table
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.caching import by_rivals, by_table, cached
from salexp.models.model import Model

MAX_FLOOR_CELLS = 1 << 16


class Floor(NamedTuple):
    """A rival that keeps `overlap` salient columns has J ≥ `cost`."""

    overlap: int
    cost: float


@cached(by_rivals)
def floors(model: Model, decoder: DivergenceDecoder) -> Counter[Floor]:
    """How many subsets K of S have each floor. Empty where no floor is known, or the subsets are too many."""
    if not (decoder.scores_information and model.iid_noise and has_table(model)):
        return Counter()
    sets = rivals(model, MAX_FLOOR_CELLS // model.alphabet**model.k) or []
    subsets = (kept_by(model, rival) for rival in sets)
    return Counter(Floor(overlap=len(kept), cost=mld_floor(split_table(model, kept))) for kept in subsets)


@cached(by_table, size=256)
def mld_floor(split: np.ndarray) -> float:
    """The best `mld_floor_at` any t, for laws as ``[class, kept cell, cell of the rest of S]``."""
    from scipy.optimize import minimize_scalar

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
