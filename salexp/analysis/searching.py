"""Searching one data set, as given or with its rows dealt to the classes afresh, on several threads."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import pairwise
from typing import TypeVar

import numpy as np

from salexp._util.progress import Progress
from salexp.analysis.ranking import information_for, minus_log_p_value, table_sizes
from salexp.decoders.base import CompiledDecoder, Decoder, PythonDecoder
from salexp.decoders.compiled.dispatch import decode_sample
from salexp.decoders.compiled.exhaustive import Search, count_parts, search_for, search_parts
from salexp.decoders.compiled.leaders import TIES, WINNERS, leaders_for
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.decoders.ties import TIE
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import Packed, fill, pack, stacked
from salexp.models.divergences import js
from salexp.tables.dataset import Dataset

SPAN_SECONDS = 0.05
_Result = TypeVar("_Result")
# A sample with its rows dealt afresh, and which rows of the data those are: P's first, then Q's.
_Permuted = tuple[Packed, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Found:
    """A set that a search found."""

    columns: tuple[int, ...]  # as numbered in the data, ascending
    score: float  # in nats
    merit: float  # what ranks it: the score, or -ln of the score's chi-square tail probability
    priority: int = 0  # the least wins a tie


class Searcher(ABC):
    """The packed data, and the threads that search them."""

    # The sizes of table that are ranked against each other by tail probability; empty to rank by score.
    sizes: tuple[int, ...] = ()

    def __init__(self, data: Dataset, k: int, seed: int, jobs: int) -> None:
        self.data, self.k, self.seed, self.jobs = data, k, seed, jobs
        self.rows = len(data.p) + len(data.q)
        self.sample, self.order = pack(data.p, data.q, data.alphabets)
        self.keys = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        self.halt = np.zeros(1, np.uint8)

    @abstractmethod
    def best(self, top: int, seconds: float) -> tuple[list[Found], int | None]:
        """At most `top` sets, the best first, and how many tie for first if that is known."""

    @abstractmethod
    def _count_reaching(self, floors: list[float], samples: Iterable[_Permuted]) -> int:
        """In how many of `samples` the decoder's set reaches the floor for its size of table."""

    def reached_by_chance(self, best: Found, permutations: int, seconds: float) -> int:
        """In how many permutations of the labels the decoder's best set does as well as `best`."""
        codes, floors = stacked(self.data.p, self.data.q, self.order), self._floors(best)

        def count(span: range) -> int:
            return self._count_reaching(floors, self._permuted(codes, span))

        return sum(self._map(count, self._spans(permutations, seconds * permutations), "permuting"))

    def _floors(self, best: Found) -> list[float]:
        """For each of `sizes`, or else for any table, the score that does as well as `best`."""
        if not self.sizes:
            return [best.score]
        own_size = math.prod(self.data.alphabets[list(best.columns)].tolist())
        return [
            best.score if size == own_size else information_for(best.merit, size, self.rows)
            for size in self.sizes
        ]

    def _permuted(self, codes: np.ndarray, span: range) -> Iterator[_Permuted]:
        """The permutations with those numbers. Each overwrites the sample of the one before."""
        sample = self.sample._replace(planes=lane_array(len(self.sample.planes) // LANES))
        sample.planes[:] = self.sample.planes
        for permutation in span:
            if self.halt[0]:
                return
            rows = np.random.default_rng([self.seed, permutation]).permutation(self.rows)
            fill(sample, codes, rows)
            yield sample, rows

    def _spans(self, parts: int, seconds: float) -> list[range]:
        """Cut `parts`, which take that long in all, into tasks."""
        tasks = math.ceil(seconds / SPAN_SECONDS)
        if self.jobs != 1 and seconds >= SPAN_SECONDS / 2:
            tasks *= 4 * self.jobs
        tasks = min(tasks, parts)
        return [range(*ends) for ends in pairwise(parts * i // tasks for i in range(tasks + 1))]

    def _map(self, function: Callable[[range], _Result], spans: Sequence[range], title: str) -> list[_Result]:
        if len(spans) == 1:
            return [function(spans[0])]
        from joblib import Parallel, delayed

        results = []
        with Progress(title) as progress:
            progress.expect(len(spans))
            try:
                parallel = Parallel(self.jobs, backend="threading", return_as="generator", batch_size=1)
                for result in parallel(delayed(function)(span) for span in spans):
                    results.append(result)
                    progress.expect(0, done=1)
            except BaseException:
                self.halt[0] = 1
                raise
        return results


def searcher_for(data: Dataset, k: int, decoder: Decoder, *, by_tail: bool, seed: int, jobs: int) -> Searcher:
    if isinstance(decoder, ExhaustiveDecoder):
        return _EverySet(data, k, decoder, by_tail, seed, jobs)
    return _OneSet(data, k, decoder, seed, jobs)


class _EverySet(Searcher):
    """For a decoder that scores every set: threads search parts, whose leader boards are then merged."""

    def __init__(
        self, data: Dataset, k: int, decoder: ExhaustiveDecoder, by_tail: bool, seed: int, jobs: int
    ) -> None:
        super().__init__(data, k, seed, jobs)
        self.score = decoder.compiled_score(len(data.p), len(data.q), None)
        self.parts = count_parts(self.sample, k)
        if by_tail and decoder.scores_information and len(sizes := table_sizes(data.alphabets, k)) > 1:
            self.sizes = sizes

    def best(self, top: int, seconds: float) -> tuple[list[Found], int]:
        own = threading.local()

        def search(span: range) -> list[tuple[list[Found], int]]:
            if not hasattr(own, "search"):
                own.search = self._search(top, TIES)
            search_parts(own.search, self.sample, self.keys, span.start, span.stop)
            return list(self._boards(own.search))

        spans = self._spans(self.parts, seconds)
        if self.k == 2:
            # Later blocks end more pairs. The costliest parts go first, so that the threads finish together.
            spans.reverse()
        boards = [board for of_span in self._map(search, spans, "searching") for board in of_span]
        ranked = sorted((found for board, _ in boards for found in board), key=cmp_to_key(_compare))
        return ranked[:top], sum(ties for board, ties in boards if _tied(board[0], ranked[0]))

    def _count_reaching(self, floors: list[float], samples: Iterable[_Permuted]) -> int:
        search = self._search(1, WINNERS)
        search.leaders.floors[: len(floors)] = floors
        reached = 0
        for sample, _ in samples:
            search_parts(search, sample, self.keys, 0, self.parts)
            if search.leaders.above_floor[: len(floors)].any():
                reached += 1
        return reached

    def _search(self, top: int, wanted: int) -> Search:
        return search_for(self.sample, self.score, leaders_for(self.k, top, wanted, self.sizes), self.halt)

    def _boards(self, search: Search) -> Iterator[tuple[list[Found], int]]:
        """The sets of each board that holds any, and how many tie for its first place."""
        leaders = search.leaders
        for board in range(max(len(self.sizes), 1)):
            sets = np.sort(self.order[leaders.sets[board]]).tolist()
            entries = zip(
                sets, leaders.scores[board].tolist(), leaders.priorities[board].tolist(), strict=True
            )
            found = [
                Found(columns=tuple(columns), score=score, merit=self._merit(score, board), priority=priority)
                for columns, score, priority in entries
                if score > -math.inf
            ]
            if found:
                yield found, int(leaders.ties[board])

    def _merit(self, score: float, board: int) -> float:
        return minus_log_p_value(score, self.sizes[board], self.rows) if self.sizes else score


class _OneSet(Searcher):
    """For a decoder that names a single set."""

    def __init__(self, data: Dataset, k: int, decoder: Decoder, seed: int, jobs: int) -> None:
        super().__init__(data, k, seed, jobs)
        self.decoder = decoder

    def best(self, top: int, seconds: float) -> tuple[list[Found], None]:
        return [self._chosen(self.sample, np.arange(self.rows))], None

    def _count_reaching(self, floors: list[float], samples: Iterable[_Permuted]) -> int:
        return sum(1 for sample, rows in samples if self._chosen(sample, rows).score >= floors[0] - TIE)

    def _chosen(self, sample: Packed, rows: np.ndarray) -> Found:
        """The decoder's set with its own score, or else with its mutual information."""
        if isinstance(self.decoder, CompiledDecoder):
            kernel, chosen = self.decoder.prepared(sample, self.k, self.halt), np.zeros((1, self.k), np.int64)
            decode_sample(kernel, sample, self.keys, chosen)
            columns, score = self.order[chosen[0]].tolist(), self.decoder.last_score(kernel)
        elif isinstance(self.decoder, PythonDecoder):
            x, y = np.split(np.vstack([self.data.p, self.data.q])[rows], [sample.n_p])
            columns, score = self.decoder.choose(x, y, self.k, int(self.keys[0])), None
        else:
            raise TypeError(f"{self.decoder.name} is neither a CompiledDecoder nor a PythonDecoder")
        columns = tuple(sorted(columns))
        if score is None:
            score = self._information(columns, rows)
        return Found(columns=columns, score=score, merit=score)

    def _information(self, columns: tuple[int, ...], rows: np.ndarray) -> float:
        """Between those columns and the class. Only cells that hold a row are numbered, so any k will do."""
        data, n_p = self.data, len(self.data.p)
        cells = np.zeros(self.rows, np.int64)
        for column in columns:
            symbols = np.concatenate([data.p[:, column], data.q[:, column]])[rows]
            cells = np.unique(cells * data.alphabets[column] + symbols, return_inverse=True)[1]
        laws = [np.bincount(part, minlength=cells.max() + 1) / len(part) for part in np.split(cells, [n_p])]
        return float(js(laws[0], laws[1], n_p / self.rows))


def _tied(first: Found, second: Found) -> bool:
    # The tail magnifies the rounding of a score, so equal scores with near merits are one size of table.
    same_score = first.score == second.score or abs(first.score - second.score) <= TIE
    return same_score and math.isclose(first.merit, second.merit, rel_tol=1e-9, abs_tol=1e-9)


def _compare(first: Found, second: Found) -> int:
    if _tied(first, second):
        return first.priority - second.priority
    if first.merit == second.merit:
        return 0
    return -1 if first.merit > second.merit else 1
