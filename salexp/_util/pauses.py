"""The time that this process spends on loading and compiling kernels, which says nothing of its pace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Pauses:
    """They never overlap, since numba compiles under a lock."""

    def __init__(self) -> None:
        self.count, self.seconds = 0, 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.count, self.seconds = self.count + 1, self.seconds + time.perf_counter() - started


PAUSES = Pauses()
