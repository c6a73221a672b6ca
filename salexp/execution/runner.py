"""Running cells and searches on a joblib pool, in short waves of tasks.

Each wave is planned from the tallies and timings so far. A task is some runs of trials, bundled or cut to
take a fraction of a second, so one cell spreads over all workers and many small cells share one task.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import islice

import numpy as np
lazy from joblib import delayed

from salexp._util.progress import Progress
from salexp.errors import RunError
from salexp.execution.jobs import FIRST_LOOK_SECONDS, SET_UP_SECONDS, AnyJob, AnyRun, RunReport
from salexp.execution.pools import Pool

TASK_SECONDS = 0.15
TASKS_PER_WORKER = 8
SAVE_SECONDS = 2.0


def run_jobs[Job: AnyJob](
    jobs: list[Job], pool: Pool, save: Callable[[list[Job]], None], progress: Progress
) -> None:
    """Finish `jobs`, calling `save` for each when it is done, every few seconds, and however this ends."""
    halt = np.zeros(1, np.uint8)
    unsaved: set[Job] = set()
    saved_at = time.monotonic()
    progress.expect(sum(job.seconds_left for job in jobs))
    try:
        for reports in _finished_tasks(jobs, pool, halt):
            for report in reports:
                job = jobs[report.job]
                expected = job.seconds_left
                seconds = report.seconds or job.seconds_for(report.first, report.outcome.trials)
                unsaved.add(job)
                job.take(report)
                progress.expect(seconds + job.seconds_left - expected, done=seconds)
            is_due = time.monotonic() > saved_at + SAVE_SECONDS
            if ready := [job for job in unsaved if is_due or job.done]:
                save(ready)
                unsaved.difference_update(ready)
            if is_due:
                saved_at = time.monotonic()
    except BrokenExecutor as error:
        raise RunError(
            "a worker process died: a plug-in crashed, or memory ran out. Finished trials are stored"
        ) from error
    finally:
        halt[0] = 1
        save(list(unsaved))


def _finished_tasks(jobs: Sequence[AnyJob], pool: Pool, halt: np.ndarray) -> Iterator[list[RunReport]]:
    """Each task's reports, which the caller must pass to their jobs before it asks for more."""
    waiting = deque(range(len(jobs)))
    while waiting:
        tasks = _next_wave(jobs, waiting, pool.workers)
        # A partial hides the arguments from dask, which would scatter them and lose them with a worker.
        yield from pool.parallel(delayed(partial(_perform, task, halt))() for task in tasks)
        for index in dict.fromkeys(run.job for task in tasks for run in task):
            jobs[index].early.clear()
            if not jobs[index].done:
                waiting.append(index)


def _next_wave(jobs: Sequence[AnyJob], waiting: deque[int], workers: int) -> list[list[AnyRun]]:
    """Its tasks. The jobs that it serves are taken off `waiting`."""
    budget = TASK_SECONDS * TASKS_PER_WORKER * workers
    chosen: list[int] = []
    wanted = 0.0
    while waiting and (wanted < budget or len(chosen) < workers):
        chosen.append(waiting.popleft())
        job = jobs[chosen[-1]]
        wanted += SET_UP_SECONDS + min(job.seconds_wanted, budget)
    # A short wave is cut finer, so that every worker still has a share.
    task_seconds = min(TASK_SECONDS, max(wanted / (2 * workers), FIRST_LOOK_SECONDS))
    tasks: list[list[AnyRun]] = []
    filled = math.inf
    for index in chosen:
        for run in islice(jobs[index].runs(index, task_seconds), TASKS_PER_WORKER * workers):
            seconds = SET_UP_SECONDS + jobs[index].seconds_for(run.first, run.size)
            if filled + seconds > task_seconds:
                tasks.append([])
                filled = 0.0
            tasks[-1].append(run)
            filled += seconds
    return tasks


def _perform(task: list[AnyRun], halt: np.ndarray) -> list[RunReport]:
    return [run.perform(halt) for run in task if not halt[0]]
