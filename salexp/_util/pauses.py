"""The time that this process spends on loading and compiling kernels, which says nothing of its pace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Pauses:
    """One may lie within another, but numba's lock keeps those of two threads apart."""

    def __init__(self) -> None:
        self.count, self.seconds = 0, 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        started, before = time.perf_counter(), self.seconds
        try:
            yield
        finally:
            self.count, self.seconds = self.count + 1, before + time.perf_counter() - started


PAUSES = Pauses()
