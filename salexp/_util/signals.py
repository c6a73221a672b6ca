"""SIGTERM, with which Slurm ends a job, as a Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


def interrupt(*_: object) -> NoReturn:
    """A handler for SIGTERM. It ignores a second one, which must not cut the saving short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Let the block save its work before SIGTERM ends the process. A program's own handler is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        if signal.signal(signal.SIGTERM, signal.SIG_DFL) is signal.SIG_IGN:
            signal.raise_signal(signal.SIGTERM)
