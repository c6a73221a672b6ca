"""Searching one data set, as given or with its rows dealt to the classes afresh, on several threads."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np
lazy from joblib import Parallel, delayed

from salexp._util.progress import Progress
from salexp.analysis.boards import Board, SetSearch
from salexp.analysis.measures import shuffled
from salexp.analysis.packing import packed
from salexp.analysis.parts import LONG_SECONDS, Divided, Runner
from salexp.decoders.base import Decoder
from salexp.decoders.compiled.exhaustive import Search
from salexp.decoders.compiled.walking import count_parts
from salexp.decoders.ties import TIE
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import Packed, reorder, row_places
from salexp.tables.dataset import Dataset

SPAN_SECONDS = 0.05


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

    def __init__(
        self,
        data: Dataset,
        k: int | None,
        decoder: Decoder,
        seed: int,
        jobs: int,
        kinds: np.ndarray | int = 0,
    ) -> None:
        self.data, self.k, self.decoder, self.seed, self.jobs = data, k, decoder, seed, jobs
        self.rows, self.given = len(data.strata), int(data.strata.max()) + 1
        self.planes = packed(data, kinds)
        self.sample, self.order, self.has_missing = self.planes
        self.is_plain = self.given == 1 and not self.has_missing
        self.keys = np.random.SeedSequence(seed).generate_state(1, np.uint64)

    @abstractmethod
    def best(self, top: int, seconds: float, runner: Runner | None) -> tuple[list[Found], int | None]:
        """At most `top` sets, the best first, and how many tie for first if that is known."""

    @abstractmethod
    def reaching(self, best: Found, samples: Iterable[Permuted], halt: np.ndarray) -> Iterator[bool]:
        """For each of `samples` in turn, whether the decoder's set does as well as `best`."""

    def identity(self) -> dict[str, Any]:
        """The content of the data, and every option that decides what a search of them finds."""
        options = {"k": self.k, "decoder": self.decoder.identity, "seed": self.seed}
        return {"data": self._digest, "has_missing": self.has_missing, **options}

    @cached_property
    def _digest(self) -> str:
        sample, digest = self.sample, hashlib.sha256()
        layout = sample.first_plane, sample.first_column, sample.first_word, self.order, self.data.strata
        for array in (sample.planes, *layout):
            digest.update(f"{len(array)}:".encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def permuted(self, span: range, halt: np.ndarray) -> Iterator[Permuted]:
        """The permutations with those numbers. Each overwrites the sample of the one before."""
        sample = self.sample._replace(planes=lane_array(len(self.sample.planes) // LANES))
        as_packed = np.argsort(self.data.strata, kind="stable")
        places = row_places(self.sample)[np.argsort(as_packed)]
        for permutation in span:
            if halt[0]:
                return
            rows = shuffled(self.data.strata, np.random.default_rng([self.seed, permutation]))
            reorder(self.sample, places[rows[as_packed]], sample.planes)
            yield Permuted(sample=sample, rows=rows)

    def _set_search(
        self, sample: Packed, k: int, make: Callable[[np.ndarray], Search], **fields: Any
    ) -> SetSearch:
        return SetSearch(
            sample=sample, keys=self.keys, k=k, parts=count_parts(sample, k), make=make, **fields
        )

    def finish[Result](self, work: Divided[Result], runner: Runner | None) -> Result:
        """The result of all its parts: from the runner if it is long, and else from threads."""
        if runner and work.seconds >= LONG_SECONDS:
            return runner(work)
        tasks = math.ceil(work.seconds / SPAN_SECONDS)
        if self.jobs != 1 and work.seconds >= SPAN_SECONDS / 2:
            tasks = max(tasks, 8 * self.jobs)
        tasks, halt = min(tasks, work.parts), np.zeros(1, np.uint8)
        if tasks == 1:
            return work.run(0, work.parts, work.floors(work.empty), halt)

        spans = list(pairwise(sorted({work.part_at(task / tasks) for task in range(tasks + 1)})))
        result = work.empty

        def run(first: int, end: int) -> Result:
            return work.run(first, end, work.floors(result), halt)

        with Progress(work.title) as progress:
            progress.expect(1)
            try:
                parallel = Parallel(self.jobs, backend="threading", return_as="generator", batch_size=1)
                wanted = takewhile(lambda _: not halt[0], spans)
                for own, (first, end) in zip(
                    parallel(delayed(run)(*span) for span in wanted), spans, strict=False
                ):
                    if not halt[0]:
                        result = work.join(result, own)
                        halt[0] = work.is_settled(end, result)
                        reached = 1 if halt[0] else work.share_before(end)
                        progress.expect(0, done=reached - work.share_before(first))
            except BaseException:
                halt[0] = 1
                raise
        return result

    def _sets_on(self, board: Board) -> Iterator[tuple[tuple[int, ...], float, int]]:
        """The columns of each set, as numbered in the data, with its value and its priority."""
        for value, priority, positions in board["leaders"]:
            yield tuple(sorted(self.order[positions].tolist())), value, priority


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
