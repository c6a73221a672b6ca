"""A cell on its way to being done, and the runs of trials that it is cut into."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from salexp._util.pauses import PAUSES
from salexp.decoders.base import PythonDecoder
from salexp.estimators.base import Outcome, Tally
from salexp.estimators.cell import Cell

FIRST_LOOK_SECONDS = 0.003
SET_UP_SECONDS = 3e-4
MAX_TRIALS_IN_RUN = 1 << 22


class RunReport(NamedTuple):
    """What a worker sends back about a run."""

    job: int
    first: int
    outcome: Outcome
    seconds: float | None  # None if it had to wait for a kernel to be loaded or compiled


class AnyRun(Protocol):
    """What the runner needs of a run."""

    @property
    def job(self) -> int: ...
    @property
    def first(self) -> int: ...
    @property
    def size(self) -> int: ...
    def perform(self, halt: np.ndarray) -> RunReport: ...


class AnyJob(Protocol):
    """What the runner needs of a job, be it a cell's trials or a search's parts."""

    early: dict[int, Any]

    @property
    def done(self) -> bool: ...
    @property
    def seconds_left(self) -> float: ...
    @property
    def seconds_wanted(self) -> float: ...
    def seconds_for(self, first: int, size: int) -> float: ...
    def runs(self, index: int, seconds: float) -> Iterator[AnyRun]: ...
    def take(self, report: RunReport) -> None: ...


def timed(run: AnyRun, perform: Callable[[], Outcome]) -> RunReport:
    started, pauses = time.perf_counter(), PAUSES.count
    outcome = perform()
    seconds = time.perf_counter() - started if PAUSES.count == pauses else None
    return RunReport(job=run.job, first=run.first, outcome=outcome, seconds=seconds)


class Run(NamedTuple):
    """`size` trials of a cell, from number `first` on."""

    job: int  # its place in the list of jobs
    cell: Cell
    first: int
    size: int
    so_far: Tally

    def perform(self, halt: np.ndarray) -> RunReport:
        return timed(
            self, lambda: self.cell.method.advance(self.cell, self.first, self.size, self.so_far, halt)
        )


@dataclass(eq=False, kw_only=True)
class Job:
    cell: Cell
    tally: Tally
    measured_pace: float = 0.0  # seconds for a trial, once any has run
    early: dict[int, Outcome] = field(default_factory=dict)  # outcomes ahead of their turn, by first trial

    @property
    def done(self) -> bool:
        return self.tally.done(self.cell.stop)

    @property
    def pace(self) -> float:
        return self.measured_pace or self._expected_pace

    @cached_property
    def _expected_pace(self) -> float:
        return self.cell.method.seconds_per_trial(self.cell)

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.done else SET_UP_SECONDS + self.pace * self.tally.trials_left(self.cell.stop)

    @property
    def trials_wanted(self) -> int:
        """Enough to finish, once the pace is known; until then, a first look."""
        if self.measured_pace:
            wanted = 1.1 * self.tally.trials_left(self.cell.stop) + 8
        else:
            wanted = 1 if isinstance(self.cell.decoder, PythonDecoder) else FIRST_LOOK_SECONDS / self.pace
        return min(math.ceil(wanted), self.cell.stop.max_trials - self.tally.trials)

    @property
    def seconds_wanted(self) -> float:
        return self.trials_wanted * self.pace

    def seconds_for(self, first: int, size: int) -> float:
        return size * self.pace

    def runs(self, index: int, seconds: float) -> Iterator[Run]:
        """The trials wanted, cut into runs of about `seconds`."""
        cell, start, wanted = self.cell, self.tally.trials, self.trials_wanted
        size = (
            min(wanted, max(1, int(seconds / self.pace)), MAX_TRIALS_IN_RUN) if self.measured_pace else wanted
        )
        size += -size % cell.method.trials_at_once(cell)
        for first in range(start, start + wanted, size):
            own_size = min(size, cell.stop.max_trials - first)
            yield Run(job=index, cell=cell, first=first, size=own_size, so_far=self.tally)

    def take(self, report: RunReport) -> None:
        if report.seconds is not None:
            working = max(report.seconds - SET_UP_SECONDS, report.seconds / 4)
            self.measured_pace = working / max(1, report.outcome.trials)
        self.early[report.first] = report.outcome
        while self.tally.trials in self.early and not self.done:
            self.tally = self.tally.extended(self.early.pop(self.tally.trials), self.cell.stop)
