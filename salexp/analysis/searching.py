"""Searching one data set, as given or with its rows dealt to the classes afresh, on several threads."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import pairwise
from typing import Any, cast

import numpy as np

from salexp._util.progress import Progress
from salexp.analysis.ranking import information_for, surprise, table_sizes
from salexp.decoders.base import CompiledDecoder, Decoder, PythonDecoder
from salexp.decoders.compiled.dispatch import decode_sample
from salexp.decoders.compiled.exhaustive import Search, count_parts, search_for, search_parts
from salexp.decoders.compiled.leaders import TIES, WINNERS, leaders_for
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.decoders.ties import TIE
from salexp.kernels.lanes import lane_array
from salexp.kernels.packed import Packed, fill, pack, stacked
from salexp.models.divergences import js
from salexp.tables.dataset import Dataset

TASK_SECONDS = 0.05


@dataclass(frozen=True)
class Found:
    """A set, by its columns in the data. `merit` decides the ranking: the score, or its surprise."""

    columns: tuple[int, ...]
    score: float
    merit: float
    priority: int = 0


class Searcher:
    def __init__(self, data: Dataset, k: int, decoder: Decoder, fair: bool, seed: int, jobs: int) -> None:
        self.data, self.k, self.decoder, self.seed, self.jobs = data, k, decoder, seed, jobs
        self.rows = len(data.p) + len(data.q)
        self.sample, self.order = pack(data.p, data.q, data.alphabets)
        self.keys = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        self.halt = np.zeros(1, np.uint8)
        by_tail = fair and isinstance(decoder, ExhaustiveDecoder) and decoder.scores_information
        sizes = table_sizes(data.alphabets, k) if by_tail else ()
        self.sizes = sizes if len(sizes) > 1 else ()

    def best(self, top: int, seconds: float) -> tuple[list[Found], int | None]:
        """The best sets, and how many tie for first. A decoder that is not exhaustive gives one, and None."""
        if not isinstance(self.decoder, ExhaustiveDecoder):
            return [self._chosen(self.sample, np.arange(self.rows))], None
        own = threading.local()

        def search(span: tuple[int, int]) -> list[tuple[list[Found], int]]:
            if not hasattr(own, "search"):
                own.search = self._search(top, TIES)
            search_parts(own.search, self.sample, self.keys, *span)
            return list(self._boards(own.search))

        parts = count_parts(self.sample, self.k)
        tasks = min(parts, self._task_count(seconds))
        spans = list(pairwise(parts * i // tasks for i in range(tasks + 1)))
        # The costliest parts go first, so that the threads finish together.
        boards = [
            b for found in self._map(search, spans[:: -1 if self.k == 2 else 1], "searching") for b in found
        ]
        ranked = sorted((found for board, _ in boards for found in board), key=cmp_to_key(_compare))
        return ranked[:top], sum(ties for board, ties in boards if _tied(board[0], ranked[0]))

    def reached_by_chance(self, best: Found, permutations: int, seconds: float) -> int:
        """In how many permutations of the labels the decoder's best set does as well as `best`."""
        codes = stacked(self.data.p, self.data.q, self.order)
        own_size = math.prod(self.data.alphabets[list(best.columns)].tolist())
        floors = [
            best.score if size == own_size else information_for(best.merit, size, self.rows)
            for size in self.sizes
        ]

        def count(span: tuple[int, int]) -> int:
            sample = self.sample._replace(planes=lane_array(len(self.sample.planes) // 64))
            sample.planes[:] = self.sample.planes
            search = self._search(1, WINNERS) if isinstance(self.decoder, ExhaustiveDecoder) else None
            reached = 0
            for permutation in range(*span):
                if self.halt[0]:
                    break
                rows = np.random.default_rng([self.seed, permutation]).permutation(self.rows)
                fill(sample, codes, rows)
                if search:
                    search.leaders.floors[:] = floors or best.score
                    search_parts(search, sample, self.keys, 0, count_parts(sample, self.k))
                    reached += bool(search.leaders.above_floor[: len(floors) or 1].any())
                else:
                    reached += self._chosen(sample, rows).score >= best.score - TIE
            return reached

        tasks = min(permutations, self._task_count(seconds * permutations))
        spans = list(pairwise(permutations * i // tasks for i in range(tasks + 1)))
        return sum(self._map(count, spans, "permuting"))

    def _task_count(self, seconds: float) -> int:
        return math.ceil(seconds / TASK_SECONDS) * (
            1 if self.jobs == 1 or seconds < TASK_SECONDS / 2 else 4 * self.jobs
        )

    def _search(self, top: int, wanted: int) -> Search:
        score = cast(ExhaustiveDecoder, self.decoder).compiled_score(len(self.data.p), len(self.data.q), None)
        return search_for(self.sample, score, leaders_for(self.k, top, wanted, self.sizes), self.halt)

    def _boards(self, search: Search) -> Iterator[tuple[list[Found], int]]:
        leaders = search.leaders
        for board, size in enumerate(self.sizes or [0]):
            sets = np.sort(self.order[leaders.sets[board]]).tolist()
            found = [
                Found(tuple(columns), score, surprise(score, size, self.rows) if size else score, priority)
                for columns, score, priority in zip(
                    sets, leaders.scores[board].tolist(), leaders.priorities[board].tolist(), strict=True
                )
                if score > -math.inf
            ]
            if found:
                yield found, int(leaders.ties[board])

    def _chosen(self, sample: Packed, rows: np.ndarray) -> Found:
        """The set of a decoder that is not exhaustive: `tree` with its weight, others with the mld score."""
        data, n_p = self.data, len(self.data.p)
        if isinstance(self.decoder, CompiledDecoder):
            kernel, chosen = self.decoder.compiled(sample, self.k, self.halt), np.zeros((1, self.k), np.int64)
            decode_sample(kernel, sample, self.keys, chosen)
            columns = tuple(sorted(self.order[chosen[0]].tolist()))
            if (score := self.decoder.last_score(kernel)) is not None:
                return Found(columns, score, score)
        else:
            x, y = np.split(np.vstack([data.p, data.q])[rows], [n_p])
            columns = tuple(sorted(cast(PythonDecoder, self.decoder).choose(x, y, self.k, int(self.keys[0]))))
        cells = np.zeros(self.rows, np.int64)
        for column in columns:
            symbols = np.concatenate([data.p[:, column], data.q[:, column]])[rows]
            cells = np.unique(cells * 256 + symbols, return_inverse=True)[1]
        laws = [np.bincount(part, minlength=cells.max() + 1) / len(part) for part in np.split(cells, [n_p])]
        score = float(js(laws[0], laws[1], n_p / self.rows))
        return Found(columns, score, score)

    def _map(self, function: Callable[[Any], Any], tasks: Sequence[Any], title: str) -> list[Any]:
        if len(tasks) == 1:
            return [function(tasks[0])]
        from joblib import Parallel, delayed

        results = []
        with Progress(title) as progress:
            progress.expect(len(tasks))
            try:
                parallel = Parallel(self.jobs, backend="threading", return_as="generator", batch_size=1)
                for result in parallel(delayed(function)(task) for task in tasks):
                    results.append(result)
                    progress.expect(0, done=1)
            except BaseException:
                self.halt[0] = 1
                raise
        return results


def _tied(first: Found, second: Found) -> bool:
    # Surprise magnifies the rounding of a score, so equal scores with near merits are one size of table.
    same_score = first.score == second.score or abs(first.score - second.score) <= TIE
    return same_score and math.isclose(first.merit, second.merit, rel_tol=1e-9, abs_tol=1e-9)


def _compare(first: Found, second: Found) -> int:
    if _tied(first, second):
        return first.priority - second.priority
    return (first.merit < second.merit) - (first.merit > second.merit)
