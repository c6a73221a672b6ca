"""Work in numbered parts, whose results join to the same answer however the parts are cut and run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from salexp.errors import notices

LONG_SECONDS = 1.0  # on one core; from here a search says what it will take, and goes to the runner


@dataclass(frozen=True, eq=False, kw_only=True)
class Divided[Result](ABC):
    """It holds nothing that is tied to a process, so that it can be sent to another.

    A result is plain lists and numbers, so that it can be stored as JSON.
    """

    title: str
    parts: int
    seconds: float  # expected for them all, on one core

    @property
    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Everything that decides the result."""

    @property
    @abstractmethod
    def empty(self) -> Result:
        """The result of no parts."""

    def floors(self, so_far: Result) -> list[float]:
        """What later parts must reach to change that result; it is all that a worker is told of it."""
        return []

    @abstractmethod
    def run(self, first: int, end: int, floors: list[float], halt: np.ndarray) -> Result:
        """The result of those parts, less anything below the `floors`."""

    @abstractmethod
    def join(self, first: Result, second: Result) -> Result:
        """The result of both runs."""

    def is_settled(self, parts: int, so_far: Result) -> bool:
        """Whether no part after the first so many can change their result."""
        return parts == self.parts

    def share_before(self, part: int) -> float:
        """Of the time."""
        return part / self.parts

    def part_at(self, share: float) -> int:
        """The reverse of `share_before`."""
        return round(share * self.parts)


Runner = Callable[[Divided[Any]], Any]  # finishes long work, and returns its result


def say_expected(title: str, seconds: float, remark: str = "") -> None:
    notices.info(f"{title}: expect about {duration(seconds)}{remark}")


def duration(seconds: float) -> str:
    """Rounded, as befits a guess.

    Examples
    --------
    >>> duration(0.4), duration(95), duration(4000), duration(1e6)
    ('1 second', '95 seconds', '67 minutes', '12 days')
    """
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("second", 1))
    count = max(round(seconds / length), 1)
    return f"{count} {name}{'' if count == 1 else 's'}"
