"""The permutation test of a whole search, which stops once its p-value cannot be small.

It ends at the h-th permutation that does as well as the data, and if that is the L-th in all, p = h/L (Besag
and Clifford, 1991). If fewer than h of all N do, say b, then p = (b + 1)/(N + 1).
With no signal, P(p ≤ x) ≤ x.
"""

import math
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from salexp.analysis.parts import Divided, Runner
from salexp.analysis.searching import Found, Searcher

_CLEAR_P, _FEWEST_REACHING, _MOST_REACHING = 0.1, 5, 50  # the last gives p to about 14%


class Tested(NamedTuple):
    p_value: float
    permutations: int  # that were needed


def enough_reaching(permutations: int) -> int:
    """The h at which a test of that many permutations stops.

    Examples
    --------
    >>> [enough_reaching(most) for most in (19, 99, 9999)]
    [5, 10, 50]
    """
    return min(max(math.ceil(_CLEAR_P * (permutations + 1)), _FEWEST_REACHING), _MOST_REACHING)


def permutation_test(
    searcher: Searcher, best: Found, most: int, seconds: float, runner: Runner | None
) -> Tested:
    """With at most `most` permutations of the labels within strata, each of which takes about `seconds`."""
    enough = enough_reaching(most)
    if not best.columns:
        return Tested(p_value=1.0, permutations=min(enough, most))  # no search does worse
    work = _Permutations(title="permuting", parts=most, seconds=seconds * most, searcher=searcher, best=best)
    reaching = searcher.finish(work, runner)
    if len(reaching) == enough:
        return Tested(p_value=enough / (reaching[-1] + 1), permutations=reaching[-1] + 1)
    return Tested(p_value=(len(reaching) + 1) / (most + 1), permutations=most)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Permutations(Divided[list[int]]):
    """A part is one permutation. The result numbers the first that do as well as `best`."""

    searcher: Searcher
    best: Found

    @property
    def identity(self) -> dict[str, Any]:
        return self.searcher.identity() | {"permutations": self.parts, "merit": self.best.merit}

    @property
    def empty(self) -> list[int]:
        return []

    def floors(self, so_far: list[int]) -> list[float]:
        """How many have done as well already."""
        return [len(so_far)]

    def run(self, first: int, end: int, floors: list[float], halt: np.ndarray) -> list[int]:
        numbers, wanted = range(first, end), enough_reaching(self.parts) - int(floors[0])
        reaching = self.searcher.reaching(self.best, self.searcher.permuted(numbers, halt), halt)
        return list(islice(compress(numbers, reaching), wanted))

    def join(self, first: list[int], second: list[int]) -> list[int]:
        return (first + second)[: enough_reaching(self.parts)]

    def is_settled(self, parts: int, so_far: list[int]) -> bool:
        return parts == self.parts or len(so_far) == enough_reaching(self.parts)
