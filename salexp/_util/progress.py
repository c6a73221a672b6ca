"""A progress bar on standard error, for work whose size is only estimated."""

import logging
import sys
import time
from functools import cache
from typing import Any, Self

from tqdm import tqdm

from salexp._util.pauses import PAUSES
from salexp.errors import notices

_SETTLING_SECONDS = 0.3


@cache
def say_compiling() -> None:
    """Once in a process. A terminal or a notebook is told even if notices are not being shown."""
    message = "compiling for this processor, which takes some seconds; later runs reuse the code"
    if notices.isEnabledFor(logging.INFO):
        notices.info(message)
    elif _is_live():
        tqdm.write(f"salexp: {message}", sys.stderr)


def _is_live() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


class _Bar(tqdm):
    """Its time remaining goes by the pace since the last pause, and is "?" until that is known."""

    def __init__(self, **options: Any) -> None:
        self._pauses, self._since, self._done_then = PAUSES.count, time.perf_counter(), 0.0
        super().__init__(**options)

    def advance(self, done: float) -> None:
        if self._pauses != PAUSES.count:
            self._pauses, self._since, self._done_then = PAUSES.count, time.perf_counter(), self.n + done
        self.update(done)

    @property
    def format_dict(self) -> dict[str, Any]:
        seconds = time.perf_counter() - self._since
        rate = (self.n - self._done_then) / seconds if seconds > _SETTLING_SECONDS else 0
        return {**super().format_dict, "rate": rate}


class Progress:
    """Appears once work has lasted a moment. Where output goes to a log, it reports only now and then."""

    def __init__(self, title: str) -> None:
        live = _is_live()
        self._expected = 0.0
        self._bar = _Bar(
            desc=title,
            total=1.0,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} remaining",
            delay=0.5 if live else 3,
            mininterval=0.1 if live else 10,
            miniters=0,
            smoothing=0,
            leave=not live,
        )

    def expect(self, more: float, done: float = 0.0) -> None:
        """Change the estimate of all the work by `more`, and note that `done` of it has been finished."""
        self._expected += more
        self._bar.total = max(self._expected, self._bar.n + done, 1e-9)
        self._bar.advance(done)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._bar.close()
