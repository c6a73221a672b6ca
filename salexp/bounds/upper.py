"""Upper bounds on the error of the unsmoothed exhaustive decoders, as logarithms."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from salexp._util.numerics import least_n, log_comb, log_sum
from salexp.bounds.exponents import exponents
from salexp.bounds.information import has_table
from salexp.bounds.projection import mld_floor
from salexp.bounds.rivals import log_rival_count, rivals, split_table
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.caching import by_model, by_rivals, by_table, cached
from salexp.models.model import Model

MAX_SUMMED_N = 10_000
MAX_FLOOR_CELLS = 1 << 16


@lru_cache(maxsize=1 << 16)
def log_shtarkov(n: int, symbols: int) -> float:
    """ln T(n, m), where T sums the maximum likelihood of every sequence of n symbols out of m.

    T(n,1) = 1, T(n,2) = Σ_j n!/((n−j)!·n^j), and T(n,m+2) = T(n,m+1) + (n/m)·T(n,m). For large n, T(n,2) is
    Ramanujan's series cut before a negative term: an upper bound, within 3e-8 relative.
    """
    if n <= MAX_SUMMED_N:
        # Terms fall like exp(−j²/2n), so those past 10√n are lost in rounding.
        ratio = 1 + float(np.cumprod(1 - np.arange(min(n, 10 * math.isqrt(n) + 10)) / n).sum())
    else:
        ratio = math.sqrt(math.pi / 2 * n) + 2 / 3 + math.sqrt(math.pi / 2 / n) / 12
    total = 0.0
    for m in range(1, symbols):
        total += math.log(ratio)
        ratio = 1 + n / m / ratio
    return total


@dataclass(frozen=True)
class UpperBounds:
    """One decoder's bounds at one d. A bound that is not available is None."""

    exponent: float | None
    cells: int
    union_terms: tuple[tuple[float, int, float], ...]  # ln(rivals), the cells of S ∪ S′, and J
    certified_terms: tuple[tuple[float, float], ...]  # ln(rivals), and −2 ln ρ

    def log_theorem3(self, n: int) -> float | None:
        """ln min(1, Σ_l C(k,l)·C(d−k,k−l)·T(n, A^(2k−l))²·exp(−n·J_l))."""
        terms = [count + 2 * log_shtarkov(n, cells) - n * cost for count, cells, cost in self.union_terms]
        return min(0.0, log_sum(terms)) if terms else None

    def log_certified(self, n: int) -> float | None:
        """ln min(1, 2√n·(2 + √(πn/m))^m·Σ_K C(d−k, k−|K|)·ρ_K^(2n)), with m = A^k."""
        if not self.certified_terms:
            return None
        regret = math.log(2 * math.sqrt(n)) + self.cells * math.log(2 + math.sqrt(math.pi / self.cells * n))
        return min(0.0, regret + log_sum(count - n * cost for count, cost in self.certified_terms))

    @cached_property
    def theorem3_from_n(self) -> int | None:
        """The least n from which Theorem 3's bound stays below 1.

        Each term's logarithm is concave in n and starts at or above 0, so it only falls once it is negative.
        """
        return least_n(lambda n: bool(self.log_theorem3(n))) if self.union_terms else None


@cached(by_model)
def upper_bounds(model: Model, decoder: DivergenceDecoder) -> UpperBounds:
    """Everything about one exhaustive decoder's upper bounds that does not depend on n."""
    d, k = model.d, model.k
    found = exponents(model, decoder)
    union_terms = tuple(
        (log_rival_count(model, kept), model.alphabet ** (2 * k - kept), cost)
        for kept, cost in enumerate(found.by_overlap)
        if cost is not None
    )
    floors = mld_floors(model) if decoder.scores_information else {}
    certified_terms = tuple(
        (math.log(copies) + log_comb(d - k, k - kept), cost) for (kept, cost), copies in floors.items()
    )
    return UpperBounds(found.least, model.alphabet**k, union_terms, certified_terms)


@cached(by_rivals)
def mld_floors(model: Model) -> dict[tuple[int, float], int]:
    """How many subsets K of S have each (|K|, −2 ln ρ_K). Empty without iid noise, or if too many."""
    if not (model.iid_noise and has_table(model)):
        return {}
    sets = rivals(model, MAX_FLOOR_CELLS // model.alphabet**model.k) or []
    kept = ([column for column in rival if column < model.k] for rival in sets)
    return Counter((len(columns), _floor(split_table(model, columns))) for columns in kept)


_floor = cached(by_table, size=256)(mld_floor)
