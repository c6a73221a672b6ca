"""The pools that a command runs its cells and searches on."""

from collections.abc import Callable
from contextlib import ExitStack

from salexp._util.cores import JOBS, cores
from salexp._util.keys import Settings, read
from salexp._util.progress import Progress
from salexp.decoders.base import PythonDecoder
from salexp.errors import InputError
from salexp.execution.backends import BACKEND, Backend
from salexp.execution.jobs import Job
from salexp.execution.pools import Pool
from salexp.execution.runner import run_jobs
from salexp.planning.groups import members_of


class Engine(ExitStack):
    """Starts a pool when it is first needed, and ends it on leaving the `with` block."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        member, *others = members_of(BACKEND, settings)
        if others:
            raise InputError("backend cannot be swept; give one value")
        self._backend: Backend = member()
        self._workers = cores(read(settings, {"jobs": JOBS})["jobs"])
        self._pools: dict[bool, Pool] = {}

    def finish(
        self, jobs: list[Job], progress: Progress, save: Callable[[list[Job]], None] = lambda _: None
    ) -> None:
        """Run the jobs until they are done, passing them to `save` as they advance."""
        unfinished = [job for job in jobs if not job.done]
        # Compiled cells go first and apart, so that a slow plug-in never holds their results back.
        for in_python in (False, True):
            if batch := [
                job for job in unfinished if isinstance(job.cell.decoder, PythonDecoder) == in_python
            ]:
                run_jobs(batch, self.pool(in_python), save, progress)

    def pool(self, in_python: bool = False) -> Pool:
        """For compiled work, or for work `in_python`, which threads would not speed up."""
        in_processes = in_python or not self._backend.has_threads
        if in_processes not in self._pools:
            self._pools[in_processes] = self.enter_context(self._backend.pool(self._workers, in_processes))
        return self._pools[in_processes]
