"""This process's pauses to load or compile a kernel. Time that spans one says nothing of its pace."""

from collections.abc import Iterator
from contextlib import contextmanager


class Pauses:
    count = 0  # that have ended

    @contextmanager
    def counting(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.count += 1


PAUSES = Pauses()
