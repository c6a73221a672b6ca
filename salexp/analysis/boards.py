"""The search of every k-set, as parts whose leader boards join."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cmp_to_key
from typing import Any, TypedDict

import numpy as np

from salexp.analysis.parts import Divided
from salexp.decoders.compiled.exhaustive import Search, search_parts
from salexp.decoders.ties import TIE
from salexp.kernels.packed import Packed


class Board(TypedDict):
    leaders: list[list[Any]]  # the best first: each one's value, its priority and its packed positions
    ties: int  # the sets that share the best value


@dataclass(frozen=True, eq=False, kw_only=True)
class SetSearch(Divided[list[Board]]):
    """The `top` sets of `k` columns on each of that many `boards`."""

    sample: Packed
    keys: np.ndarray  # for ties
    k: int
    top: int
    boards: int
    make: Callable[[np.ndarray], Search]  # with scratch of its own, given what halts it
    describe: Callable[[], dict[str, Any]]  # the sample and the judge; only long searches pay for this

    @property
    def identity(self) -> dict[str, Any]:
        return self.describe() | {"size": self.k, "top": self.top, "parts": self.parts}

    @property
    def empty(self) -> list[Board]:
        return [Board(leaders=[], ties=0) for _ in range(self.boards)]

    def floors(self, so_far: list[Board]) -> list[float]:
        """A set below a full board cannot be among the best."""
        return [own["leaders"][-1][0] if len(own["leaders"]) == self.top else -math.inf for own in so_far]

    def run(self, first: int, end: int, floors: list[float], halt: np.ndarray) -> list[Board]:
        search = self.make(halt)
        own = search.leaders
        own.floors[: self.boards] = np.maximum(own.floors[: self.boards], floors)
        search_parts(search, self.sample, self.keys, first, end)
        boards = []
        for at in range(self.boards):
            held = own.scores[at] > -math.inf
            fields = (array[at, held].tolist() for array in (own.scores, own.priorities, own.sets))
            boards.append(Board(leaders=list(map(list, zip(*fields, strict=True))), ties=int(own.ties[at])))
        return boards

    def join(self, first: list[Board], second: list[Board]) -> list[Board]:
        return [self._joined(*boards) for boards in zip(first, second, strict=True)]

    def _joined(self, first: Board, second: Board) -> Board:
        if not (first["leaders"] and second["leaders"]):
            return first if first["leaders"] else second
        leaders = sorted(first["leaders"] + second["leaders"], key=cmp_to_key(_compare))[: self.top]
        ties = sum(own["ties"] for own in (first, second) if own["leaders"][0][0] >= leaders[0][0] - TIE)
        return Board(leaders=leaders, ties=ties)

    # Past k = 2 a part is the sets that start alike, so later ones take less time.
    def share_before(self, part: int) -> float:
        share = part / self.parts
        return share if self.k <= 2 else 1 - (1 - share) ** (self.k / (self.k - 2))

    def part_at(self, share: float) -> int:
        return round(self.parts * (share if self.k <= 2 else 1 - (1 - share) ** ((self.k - 2) / self.k)))


def _compare(first: list[Any], second: list[Any]) -> int:
    """Negative if `first` ranks higher, as on a board of the kernel."""
    if first[0] > second[0] + TIE or second[0] > first[0] + TIE:
        return -1 if first[0] > second[0] else 1
    return first[1] - second[1]
