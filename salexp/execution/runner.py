"""Running cells on a joblib pool, in short waves of tasks.

Each wave is planned from the tallies and timings so far. A task is some runs of trials, bundled or cut to
take a fraction of a second, so one cell spreads over all workers and many small cells share one task.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from salexp._util.progress import Progress
from salexp.errors import RunError
from salexp.estimators import methods
from salexp.estimators.cell import Cell
from salexp.estimators.tallies import Tally
from salexp.execution.backends import Pool

TASK_SECONDS = 0.15
TASKS_PER_WORKER = 8
FIRST_LOOK_SECONDS = 0.003
SET_UP_SECONDS = 3e-4
MAX_TRIALS_IN_RUN = 1 << 22
SAVE_SECONDS = 2.0


@dataclass(eq=False)
class Job:
    """A cell on its way to being done."""

    cell: Cell
    tally: Tally
    seconds_per_trial: float = 0.0  # as last measured
    early: dict[int, Any] = field(
        default_factory=dict
    )  # outcomes that came before their turn, by first trial

    @property
    def done(self) -> bool:
        return self.tally.done(self.cell.stop)

    @property
    def pace(self) -> float:
        cell = self.cell
        return self.seconds_per_trial or methods.seconds_per_trial(
            cell.method, cell.model, cell.n + cell.n_q, cell.decoder
        )

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.done else SET_UP_SECONDS + self.pace * self.tally.trials_left(self.cell.stop)

    def take(self, first: int, outcome: Any) -> None:
        self.early[first] = outcome
        while self.tally.trials in self.early and not self.done:
            self.tally = self.tally.extended(self.early.pop(self.tally.trials), self.cell.stop)


class Run(NamedTuple):
    job: int
    cell: Cell
    first: int
    size: int
    errors_so_far: int


def run_jobs(jobs: list[Job], pool: Pool, save: Callable[[list[Job]], None], progress: Progress) -> None:
    """Finish `jobs`, calling `save` for each when it is done, every few seconds, and however this ends."""
    from joblib import delayed

    halt = np.zeros(1, np.uint8)
    waiting = deque(i for i, job in enumerate(jobs) if not job.done)
    unsaved: dict[int, Job] = {}
    saved_at, left = time.monotonic(), {i: jobs[i].seconds_left for i in waiting}
    progress.expect(sum(left.values()))
    try:
        while waiting:
            tasks = _plan(jobs, waiting, pool.workers)
            # A partial hides the arguments from dask, which would scatter them and lose them with a worker.
            for results in pool.parallel(delayed(partial(_perform, task, halt))() for task in tasks):
                for index, first, outcome, trials, seconds in results:
                    job = unsaved[index] = jobs[index]
                    job.seconds_per_trial = max(seconds - SET_UP_SECONDS, seconds / 4) / trials
                    job.take(first, outcome)
                    progress.expect(seconds + job.seconds_left - left[index], done=seconds)
                    left[index] = job.seconds_left
                due = time.monotonic() > saved_at + SAVE_SECONDS
                if ready := [index for index, job in unsaved.items() if due or job.done]:
                    save([unsaved[index] for index in ready])
                    unsaved = {index: unsaved[index] for index in unsaved.keys() - ready}
                    saved_at = time.monotonic() if due else saved_at
            for index in dict.fromkeys(run.job for task in tasks for run in task):
                jobs[index].early.clear()
                if not jobs[index].done:
                    waiting.append(index)
    except BrokenExecutor as error:
        raise RunError(
            "a worker process died: a plug-in crashed, or memory ran out. Finished trials are stored"
        ) from error
    finally:
        halt[0] = 1
        save(list(unsaved.values()))


def _plan(jobs: list[Job], waiting: deque[int], workers: int) -> list[list[Run]]:
    """The next wave, taking the jobs that it serves off `waiting`."""
    budget = TASK_SECONDS * TASKS_PER_WORKER * workers
    chosen: list[int] = []
    wanted = 0.0
    while waiting and (wanted < budget or len(chosen) < workers):
        chosen.append(waiting.popleft())
        wanted += SET_UP_SECONDS + min(_trials_wanted(jobs[chosen[-1]]) * jobs[chosen[-1]].pace, budget)
    # A short wave is cut finer, so that every worker still has a share.
    task_seconds = min(TASK_SECONDS, max(wanted / (2 * workers), FIRST_LOOK_SECONDS))
    tasks: list[list[Run]] = []
    filled = math.inf
    for index in chosen:
        for run in islice(_runs(index, jobs[index], task_seconds), TASKS_PER_WORKER * workers):
            seconds = SET_UP_SECONDS + run.size * jobs[index].pace
            if filled + seconds > task_seconds:
                tasks.append([])
                filled = 0.0
            tasks[-1].append(run)
            filled += seconds
    return tasks


def _trials_wanted(job: Job) -> int:
    stop, tally = job.cell.stop, job.tally
    if job.seconds_per_trial:
        wanted = 1.1 * tally.trials_left(stop) + 8
    else:
        wanted = 1 if job.cell.decoder.plugin else FIRST_LOOK_SECONDS / job.pace
    return min(math.ceil(wanted), stop.max_trials - tally.trials)


def _runs(index: int, job: Job, seconds: float) -> Iterator[Run]:
    cell, start = job.cell, job.tally.trials
    wanted = _trials_wanted(job)
    size = (
        min(wanted, max(1, int(seconds / job.pace)), MAX_TRIALS_IN_RUN) if job.seconds_per_trial else wanted
    )
    size += -size % methods.trials_at_once(cell)
    for first in range(start, start + wanted, size):
        yield Run(
            index, cell, first, min(size, cell.stop.max_trials - first), getattr(job.tally, "errors", 0)
        )


def _perform(task: list[Run], halt: np.ndarray) -> list[tuple[int, int, Any, int, float]]:
    results = []
    for run in task:
        if halt[0]:
            break
        started = time.perf_counter()
        outcome = methods.advance(run.cell, run.first, run.size, run.errors_so_far, halt)
        trials = max(1, getattr(outcome, "trials", run.size))
        results.append((run.job, run.first, outcome, trials, time.perf_counter() - started))
    return results
