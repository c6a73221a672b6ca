"""joblib on a dask cluster."""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from distributed import Client, KilledWorker, LocalCluster
from joblib._dask import DaskDistributedBackend

from salexp.errors import RunError
from salexp.execution.pools import Pool, leave_ctrl_c_to_parent, pool_of

LOOPBACK = "127.0.0.1"


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # At 1 joblib would leave the cluster idle and run the tasks itself.
        return max(2, n_jobs)

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        # joblib's backend drops the failure of a task that keeps killing its worker, and then waits for ever.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: callback(done.exception()) if done.exception() else None)
        return future


@contextmanager
def cluster_pool(workers: int, address: str | None) -> Iterator[Pool]:
    with ExitStack() as stack:
        try:
            client = stack.enter_context(
                Client(address or stack.enter_context(_local_cluster(workers)), timeout=10)
            )
            client.wait_for_workers(1, timeout=60)
            if address is None:
                client.run(leave_ctrl_c_to_parent)
        except (OSError, ValueError) as error:
            raise RunError(f"no dask workers could be reached at {address or LOOPBACK}: {error}") from error
        try:
            yield stack.enter_context(
                pool_of(sum(client.nthreads().values()), backend=_Backend(client=client))
            )
        except KilledWorker as error:
            raise RunError(
                "one task kept killing its dask worker; a plug-in crashed, or memory ran out"
            ) from error


@contextmanager
def _local_cluster(workers: int) -> Iterator[LocalCluster]:
    # Spawned workers would run the user's script again, unless they cannot find it.
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        with LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster:
            try:
                yield cluster
            except KeyboardInterrupt:
                # A polite shutdown would wait seconds for workers that are deep in a trial.
                cluster.sync(_close_at_once, list(cluster.workers.values()))
                raise
    finally:
        sys.modules["__main__"] = script


async def _close_at_once(nannies: list[Any]) -> None:
    await asyncio.gather(*(nanny.close(timeout=0.3) for nanny in nannies), return_exceptions=True)
