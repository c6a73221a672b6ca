"""Upper bounds on the error of the unsmoothed exhaustive decoders, as logarithms."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from salexp._util.numerics import least_n, log_comb
from salexp.bounds.exponents import exponents
from salexp.bounds.floors import floors
from salexp.bounds.rivals import log_rival_count
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.caching import by_model, cached
from salexp.models.model import Model

MAX_SUMMED_N = 10_000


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


class Term(NamedTuple):
    """One term of a union bound: rivals whose J is at least `cost`."""

    log_rivals: float
    cells: int  # of the table whose types are counted
    cost: float


@dataclass(frozen=True, kw_only=True)
class UpperBounds:
    """One decoder's bounds at one d. A bound that is not available is None."""

    exponent: float | None
    union_terms: tuple[Term, ...]  # one for each overlap
    floor_terms: tuple[Term, ...]  # one for each floor

    @property
    def certified(self) -> bool:
        """Whether every bound rests on floors, and none on a search."""
        return bool(self.floor_terms)

    def log_theorem3(self, n: int) -> float | None:
        """ln min(1, Σ_l C(k,l)·C(d−k,k−l)·T(n, A^(2k−l))²·exp(−n·J_l))."""
        return _log_union([count + 2 * log_shtarkov(n, m) - n * cost for count, m, cost in self.union_terms])

    def log_from_floors(self, n: int) -> float | None:
        """ln min(1, 2√n·(2 + √(πn/m))^m·Σ_K C(d−k, k−|K|)·ρ_K^(2n)), with m = A^k."""
        if not self.floor_terms:
            return None
        m = self.floor_terms[0].cells
        regret = math.log(2 * math.sqrt(n)) + m * math.log(2 + math.sqrt(math.pi / m * n))
        return _log_union([count + regret - n * cost for count, _, cost in self.floor_terms])

    @cached_property
    def theorem3_from_n(self) -> int | None:
        """The least n from which Theorem 3's bound stays below 1.

        Each term's logarithm is concave in n and starts at or above 0, so it only falls once it is negative.
        """
        return least_n(lambda n: bool(self.log_theorem3(n))) if self.union_terms else None


@cached(by_model)
def upper_bounds(model: Model, decoder: DivergenceDecoder) -> UpperBounds:
    """Everything about one exhaustive decoder's upper bounds that does not depend on n."""
    d, k, alphabet = model.d, model.k, model.alphabet
    found, known = exponents(model, decoder), floors(model, decoder)
    union_terms = []
    for overlap, attained in enumerate(found.by_overlap):
        if attained is not None:
            # A search that missed its minimum would make the bound false, so a floor comes first.
            cost = min((floor.cost for floor in known if floor.overlap == overlap), default=attained)
            cells = alphabet ** (2 * k - overlap)
            union_terms.append(Term(log_rivals=log_rival_count(model, overlap), cells=cells, cost=cost))
    floor_terms = (
        Term(log_rivals=math.log(copies) + log_comb(d - k, k - overlap), cells=alphabet**k, cost=cost)
        for (overlap, cost), copies in known.items()
    )
    return UpperBounds(exponent=found.least, union_terms=tuple(union_terms), floor_terms=tuple(floor_terms))


def _log_union(logs: list[float]) -> float | None:
    return min(0.0, float(np.logaddexp.reduce(logs))) if logs else None
