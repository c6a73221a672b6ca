"""joblib pools of threads and of processes."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

lazy from joblib import Parallel

# Puts something large within reach of the workers for a while, and gives a small function that fetches it.
Share = Callable[[Any], AbstractContextManager[Callable[[], Any]]]


class Pool(NamedTuple):
    parallel: "Parallel"  # noqa: UP037 (a field's annotation would load it)
    workers: int
    share: Share


def _in_memory(content: Any) -> AbstractContextManager[Callable[[], Any]]:
    return nullcontext(lambda: content)


@contextmanager
def pool_of(workers: int, share: Share = _in_memory, **options: Any) -> Iterator[Pool]:

    # With n_jobs=1 joblib would run tasks in the caller, where neither Ctrl-C nor a crash can be handled.
    # So the pool has at least two workers, and `pre_dispatch` limits how many are busy.
    in_flight = 1 if workers == 1 else 2 * workers
    with Parallel(
        max(workers, 2), return_as="generator_unordered", batch_size=1, pre_dispatch=in_flight, **options
    ) as parallel:
        yield Pool(parallel=parallel, workers=workers, share=share)


def thread_pool(workers: int) -> AbstractContextManager[Pool]:
    return pool_of(workers, backend="threading")


def process_pool(workers: int) -> AbstractContextManager[Pool]:
    return pool_of(workers, backend="loky", initializer=_follow_parent, initargs=(os.getpid(),))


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
