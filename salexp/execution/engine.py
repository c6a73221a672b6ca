"""The pools that a command runs its cells on."""

from collections.abc import Callable
from contextlib import ExitStack

from salexp._util.progress import Progress
from salexp.errors import InputError
from salexp.execution.backends import Pool, cores
from salexp.execution.runner import Job, run_jobs
from salexp.planning.members import members_of
from salexp.planning.schema import JOBS
from salexp.planning.settings import Settings, read


class Engine(ExitStack):
    """Starts a pool when it is first needed, and ends it on leaving the `with` block."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._backend, *others = members_of("backend", settings)
        if others:
            raise InputError("backend cannot be swept; give one value")
        self._workers = cores(read(settings, {"jobs": JOBS})["jobs"])
        self._pools: dict[bool, Pool] = {}

    def finish(
        self, jobs: list[Job], progress: Progress, save: Callable[[list[Job]], None] = lambda _: None
    ) -> None:
        unfinished = [job for job in jobs if not job.done]
        # Compiled cells go first and apart, so that a slow plug-in never holds their results back.
        for plugins in (False, True):
            if batch := [job for job in unfinished if bool(job.cell.decoder.plugin) == plugins]:
                in_processes = plugins or self._backend.name != "local"
                if in_processes not in self._pools:
                    self._pools[in_processes] = self.enter_context(self._backend(self._workers, in_processes))
                run_jobs(batch, self._pools[in_processes], save, progress)
