"""joblib on a dask cluster."""

import asyncio
import logging
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from distributed import Client, Future, KilledWorker, LocalCluster, Nanny, Worker, WorkerPlugin, get_worker
from joblib import ParallelBackendBase

from salexp.errors import RunError
from salexp.execution.pools import Pool, leave_ctrl_c_to_parent, pool_of
lazy from salexp.kernels.lanes import LANES, lane_array

LOOPBACK = "127.0.0.1"
_TRIES_TO_SEND = 3


class _DaskBackend(ParallelBackendBase):
    """joblib's own backend for dask waits for ever once a task fails outside of its function."""

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], object], callback: Callable[..., None]) -> Future | futures.Future:
        future: Future | futures.Future
        if self._client.status == "running":
            future = self._client.submit(func, pure=False)
        else:
            future = futures.Future()
            future.cancel()
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future | futures.Future) -> object:
        try:
            return future.result()
        except KilledWorker as error:
            raise RunError(
                "one task kept killing its dask worker; a plug-in crashed, or memory ran out"
            ) from error
        except (futures.CancelledError, asyncio.CancelledError, OSError) as error:
            raise RunError(
                "the dask scheduler was lost, or cancelled the work. Finished trials are stored"
            ) from error


class _Shared(WorkerPlugin):
    """Content for every worker. Unlike scattered data, a plug-in also reaches one that starts again."""

    def __init__(self, content: Any) -> None:
        arrays: list[pickle.PickleBuffer] = []
        self.pickled = pickle.dumps(content, protocol=5, buffer_callback=arrays.append)
        self.arrays = [array.raw().tobytes() for array in arrays]

    def setup(self, worker: Worker) -> None:
        """Kernels need arrays that can be written, and are quickest if those start on a cache line."""
        buffers = []
        while self.arrays:
            array = np.frombuffer(self.arrays.pop(0), np.uint8)
            buffers.append(lane_array(len(array) // LANES + 1, np.uint8)[: len(array)])
            buffers[-1][:] = array
        self.content = pickle.loads(self.pickled, buffers=buffers)


def _fetch(name: str) -> Any:
    return get_worker().plugins[name].content  # type: ignore[attr-defined]


def _register(client: Client, plugin: _Shared, name: str) -> None:
    """One worker that dies meanwhile ends the sending to all, so it is tried again."""
    for _ in range(_TRIES_TO_SEND):
        with suppress(OSError):
            client.register_plugin(plugin, name=name)
            return
    raise RunError("the data could not be sent to the dask workers: they were lost, or memory ran out")


@contextmanager
def _on_workers(client: Client, content: Any) -> Iterator[Callable[[], Any]]:
    name = f"salexp-{uuid.uuid4().hex}"
    try:
        _register(client, _Shared(content), name)
        yield partial(_fetch, name)
    finally:
        if client.status == "running":
            with suppress(OSError):  # a scheduler that is lost holds nothing
                client.unregister_worker_plugin(name)


@contextmanager
def cluster_pool(workers: int, address: str | None) -> Iterator[Pool]:
    with ExitStack() as stack:
        # The client logs a traceback for each failure, which salexp reports in one line.
        logger = logging.getLogger("distributed.client")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
        _hush_closed_connections()
        try:
            client = stack.enter_context(
                Client(address or stack.enter_context(_local_cluster(workers)), timeout=10)
            )
            client.wait_for_workers(1, timeout=60)
            if address is None:
                client.run(leave_ctrl_c_to_parent)
                client.run(_hush_closed_connections)
            threads = sum(client.nthreads().values())
        except (OSError, ValueError) as error:
            raise RunError(f"no dask workers could be reached at {address or LOOPBACK}: {error}") from error
        yield stack.enter_context(
            pool_of(threads, partial(_on_workers, client), backend=_DaskBackend(client))
        )


def _hush_closed_connections() -> None:
    """dask notes one with a traceback, which can come just after a cluster has ended its own silence."""
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)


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


async def _close_at_once(nannies: list[Nanny]) -> None:
    await asyncio.gather(*(nanny.close(timeout=0.3) for nanny in nannies), return_exceptions=True)
