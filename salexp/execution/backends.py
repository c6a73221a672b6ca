"""Where joblib runs the trials. Each function's keywords are its `backend.*` keys."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from salexp.errors import InputError

if TYPE_CHECKING:
    from joblib import Parallel


class Pool(NamedTuple):
    parallel: "Parallel"
    workers: int


def cores(jobs: int | None) -> int:
    from joblib import cpu_count

    if jobs == 0:
        raise InputError("jobs=0 must be at least 1, or -1 for all cores")
    return cpu_count() if jobs in (None, -1) else jobs  # type: ignore[return-value]


@contextmanager
def pool_of(workers: int, **options: Any) -> Iterator[Pool]:
    from joblib import Parallel

    # With n_jobs=1 joblib would run tasks in the caller, where neither Ctrl-C nor a crash can be handled.
    # So the pool has at least two workers, and `pre_dispatch` limits how many are busy.
    in_flight = 1 if workers == 1 else 2 * workers
    with Parallel(
        max(workers, 2), return_as="generator_unordered", batch_size=1, pre_dispatch=in_flight, **options
    ) as parallel:
        yield Pool(parallel, workers)


def local(jobs: int | None, plain_python: bool) -> AbstractContextManager[Pool]:
    """This machine: threads for compiled decoders, which release the GIL, and processes for plug-ins."""
    if plain_python:
        return pool_of(cores(jobs), backend="loky", initializer=_follow_parent, initargs=(os.getpid(),))
    return pool_of(cores(jobs), backend="threading")


def dask(jobs: int | None, plain_python: bool, *, address: str | None = None) -> AbstractContextManager[Pool]:
    """The dask scheduler at `address`, or a cluster of `jobs` processes on this machine's loopback."""
    try:
        from salexp.execution.cluster import cluster_pool
    except ImportError as error:
        raise InputError(f"backend=dask needs the dask extra ({error}); run pip install '.[dask]'") from error
    return cluster_pool(cores(jobs), address)


def leave_ctrl_c_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _follow_parent(parent: int) -> None:
    """End with the parent, however it dies."""
    leave_ctrl_c_to_parent()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
