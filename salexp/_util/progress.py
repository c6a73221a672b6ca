"""A progress bar on standard error, for work whose size is only estimated."""

import sys
from typing import Any, Self

from tqdm import tqdm


class Progress:
    """Appears once work has lasted a moment. Where output goes to a log, it reports only now and then."""

    def __init__(self, title: str) -> None:
        live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._expected = 0.0
        self._bar = tqdm(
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
        self._bar.update(done)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._bar.close()
