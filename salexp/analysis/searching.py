"""Searching one data set, as given or with its rows dealt to the classes afresh, on several threads."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from salexp._util.progress import Progress
from salexp.analysis.measures import shuffled
from salexp.decoders.compiled.exhaustive import Search, count_parts, search_parts
from salexp.decoders.ties import TIE
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import Packed, fill, pack, stacked
from salexp.tables.dataset import Dataset

SPAN_SECONDS = 0.05
_Result = TypeVar("_Result")


class Permuted(NamedTuple):
    """A sample with its rows dealt afresh."""

    sample: Packed
    rows: np.ndarray  # the row of the data that takes the place, and so the class, of each


@dataclass(frozen=True, kw_only=True)
class Found:
    """A set that a search found."""

    columns: tuple[int, ...]  # as numbered in the data, ascending
    merit: float  # what ranks it
    score: float | None = None  # the decoder's own, where its search works that out
    value: float = 0.0  # what its leader board holds
    priority: int = 0  # the least wins a tie


class Searcher(ABC):
    """The packed data, and the threads that search them.

    Attributes
    ----------
    order
        The column of the data at each packed position.
    is_plain
        Whether there are neither strata nor missing values, so that the decoder's own kernel applies.
    ranks_by_tail
        Whether a merit is something other than the score.
    together
        The parts of the best set that were chosen at one stroke; None if any part may have been.
    """

    ranks_by_tail = False
    together: list[tuple[int, ...]] | None = None

    def __init__(self, data: Dataset, seed: int, jobs: int, kinds: np.ndarray | int = 0) -> None:
        self.data, self.seed, self.jobs = data, seed, jobs
        self.rows, self.given = len(data.strata), int(data.strata.max()) + 1
        self.has_missing = bool(data.has_missing.any())
        self.is_plain = self.given == 1 and not self.has_missing
        self.sample, self.order = pack(data.p, data.q, data.observed + self.has_missing, kinds, data.strata)
        self.keys = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        self.halt = np.zeros(1, np.uint8)

    @abstractmethod
    def best(self, top: int, seconds: float) -> tuple[list[Found], int | None]:
        """At most `top` sets, the best first, and how many tie for first if that is known."""

    @abstractmethod
    def _count_reaching(self, best: Found, samples: Iterable[Permuted]) -> int:
        """In how many of `samples` the decoder's set does as well as `best`."""

    def reached_by_chance(self, best: Found, permutations: int, seconds: float) -> int:
        """In how many permutations of the labels within strata the decoder's set does as well as `best`."""
        codes = stacked(self.data.p, self.data.q, self.order)

        def count(span: range) -> int:
            return self._count_reaching(best, self._permuted(codes, span))

        return sum(self._map(count, self._spans(permutations, seconds * permutations), "permuting"))

    def _permuted(self, codes: np.ndarray, span: range) -> Iterator[Permuted]:
        """The permutations with those numbers. Each overwrites the sample of the one before."""
        sample = self.sample._replace(planes=lane_array(len(self.sample.planes) // LANES))
        sample.planes[:] = self.sample.planes
        packed = np.argsort(self.data.strata, kind="stable")
        for permutation in span:
            if self.halt[0]:
                return
            rows = shuffled(self.data.strata, np.random.default_rng([self.seed, permutation]))
            fill(sample, codes, rows[packed])
            yield Permuted(sample=sample, rows=rows)

    def _search_all(
        self,
        sample: Packed,
        k: int,
        make: Callable[[], Search],
        read: Callable[[Search], _Result],
        seconds: float,
        title: str = "searching",
    ) -> list[_Result]:
        """Search every k-set in parts, with a search from `make` for each thread, and `read` each part."""
        own = threading.local()

        def search(span: range) -> _Result:
            if not hasattr(own, "search"):
                own.search = make()
            search_parts(own.search, sample, self.keys, span.start, span.stop)
            result, leaders = read(own.search), own.search.leaders
            # A set below a full board cannot be among the best of all parts.
            np.maximum(leaders.floors, leaders.scores[:, -1], out=leaders.floors)
            return result

        spans = self._spans(count_parts(sample, k), seconds)
        if k == 2:
            # Later blocks end more pairs. The costliest parts go first, so that the threads finish together.
            spans.reverse()
            return self._map(search, spans, title, lambda span: span.stop**2 - span.start**2)
        return self._map(search, spans, title)

    def _spans(self, parts: int, seconds: float) -> list[range]:
        """Cut `parts`, which take that long in all, into tasks."""
        tasks = math.ceil(seconds / SPAN_SECONDS)
        if self.jobs != 1 and seconds >= SPAN_SECONDS / 2:
            tasks *= 4 * self.jobs
        tasks = min(tasks, parts)
        return [range(*ends) for ends in pairwise(parts * i // tasks for i in range(tasks + 1))]

    def _map(
        self,
        function: Callable[[range], _Result],
        spans: Sequence[range],
        title: str,
        cost: Callable[[range], int] = len,
    ) -> list[_Result]:
        if len(spans) == 1:
            return [function(spans[0])]
        from joblib import Parallel, delayed

        results = []
        with Progress(title) as progress:
            progress.expect(sum(map(cost, spans)))
            try:
                parallel = Parallel(self.jobs, backend="threading", return_as="generator", batch_size=1)
                for result, span in zip(
                    parallel(delayed(function)(span) for span in spans), spans, strict=True
                ):
                    results.append(result)
                    progress.expect(0, done=cost(span))
            except BaseException:
                self.halt[0] = 1
                raise
        return results


def board_of(search: Search, board: int, names: np.ndarray) -> Iterator[tuple[tuple[int, ...], float, int]]:
    """The sets on a leader board, with `names` for packed positions, and their values and priorities."""
    leaders = search.leaders
    held = leaders.scores[board] > -math.inf
    sets = map(tuple, np.sort(names[leaders.sets[board, held]]).tolist())
    return zip(
        sets, leaders.scores[board, held].tolist(), leaders.priorities[board, held].tolist(), strict=True
    )


def tied(first: Found, second: Found) -> bool:
    # Equal values with near merits are one size of table.
    same_value = first.value == second.value or abs(first.value - second.value) <= TIE
    return same_value and math.isclose(first.merit, second.merit, rel_tol=1e-9, abs_tol=1e-6)


def compare(first: Found, second: Found) -> int:
    """Negative if `first` ranks higher."""
    if tied(first, second):
        return first.priority - second.priority
    if first.merit == second.merit:
        return 0
    return -1 if first.merit > second.merit else 1
