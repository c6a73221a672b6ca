"""A long search of one data set as a job, whose trials are its parts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from salexp.analysis.parts import Divided
from salexp.execution.jobs import RunReport, timed

_MEMORY = 0.95  # the weight that earlier timings keep, at each new one


class Searched(NamedTuple):
    """What some consecutive parts gave."""

    trials: int  # how many they are
    result: Any


class PartsRun(NamedTuple):
    """`size` parts of a search, from number `first` on."""

    job: int  # its place in the list of jobs
    fetch: Callable[[], Divided[Any]]  # gives the search, which is too large to send with every run
    first: int
    size: int
    floors: list[float]

    def perform(self, halt: np.ndarray) -> RunReport:
        end = self.first + self.size
        return timed(self, lambda: Searched(self.size, self.fetch().run(self.first, end, self.floors, halt)))


@dataclass(eq=False, kw_only=True)
class SearchJob:
    work: Divided[Any]
    fetch: Callable[[], Divided[Any]]
    tally: Searched  # from the first part on
    early: dict[int, Any] = field(default_factory=dict)  # outcomes ahead of their turn, by first part
    timed_seconds: float = 0.0
    timed_share: float = 0.0

    @property
    def done(self) -> bool:
        return self.work.is_settled(self.tally.trials, self.tally.result)

    @property
    def pace(self) -> float:
        """The seconds for the whole search."""
        return self.timed_seconds / self.timed_share if self.timed_share else self.work.seconds

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.done else self.pace * (1 - self.work.share_before(self.tally.trials))

    seconds_wanted = seconds_left

    def seconds_for(self, first: int, size: int) -> float:
        return self.pace * self._share(first, size)

    def runs(self, index: int, seconds: float) -> Iterator[PartsRun]:
        work, first, floors = self.work, self.tally.trials, self.work.floors(self.tally.result)
        while first < work.parts:
            end = max(work.part_at(min(work.share_before(first) + seconds / self.pace, 1)), first + 1)
            yield PartsRun(job=index, fetch=self.fetch, first=first, size=end - first, floors=floors)
            first = end

    def take(self, report: RunReport) -> None:
        if report.seconds is not None:
            self.timed_seconds = _MEMORY * self.timed_seconds + report.seconds
            self.timed_share = _MEMORY * self.timed_share + self._share(report.first, report.outcome.trials)
        self.early[report.first] = report.outcome
        while outcome := self.early.pop(self.tally.trials, None):
            result = self.work.join(self.tally.result, outcome.result)
            self.tally = Searched(self.tally.trials + outcome.trials, result)

    def _share(self, first: int, size: int) -> float:
        return self.work.share_before(first + size) - self.work.share_before(first)
