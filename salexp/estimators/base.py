"""What a method and its tally answer for."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from salexp.estimators.cell import Cell, Problem, Stop

TAIL = 0.025  # on each side of an interval

Columns = dict[str, Any]  # part of a row of the results table


class Outcome(Protocol):
    """What one run of trials found, in a form that its method's tally takes in."""

    @property
    def trials(self) -> int: ...


@dataclass(frozen=True, kw_only=True)
class Tally[Found: Outcome](ABC):
    """What a method has found after a cell's first so many trials. Its fields are what the store keeps.

    A tally grows only by the next unbroken run of trials, and stops at a place fixed by the trials
    themselves, so batches and workers cannot change it.
    """

    trials: int = 0

    @abstractmethod
    def done(self, stop: Stop) -> bool:
        """Whether a run under `stop` ends here."""

    @abstractmethod
    def within(self, stop: Stop) -> bool:
        """Whether a run under `stop` would have come this far."""

    @abstractmethod
    def trials_left(self, stop: Stop) -> float:
        """A guess, for planning."""

    @abstractmethod
    def extended(self, outcome: Found, stop: Stop) -> Self:
        """The tally after the next run of trials, or as much of it as `stop` allows."""

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """Two seeds' tallies, pooled."""

    @abstractmethod
    def columns(self, k: int, tail: float = TAIL) -> Columns:
        """The estimate and its interval, by their names in the table."""


class Method[Kept: Tally](ABC):
    """A way to find a cell's error rate. Its costs depend on sizes alone, never on a clock."""

    name: ClassVar[str]
    tally: type[Kept]
    # The `stop.*` keys that it heeds.
    stop_keys: ClassVar[tuple[str, ...]] = ()
    # Whether it has no sampling error, and so no seed.
    is_exact: ClassVar[bool] = False
    # Whether its cost does not grow with d.
    takes_any_d: ClassVar[bool] = False
    # Whether its trials are the model's own, which `salexp replay` can draw again.
    can_replay: ClassVar[bool] = False
    # The versions of its own draws, which join a cell's identity. One that a stored cell lacks is 1.
    versions: ClassVar[Mapping[str, int]] = {}
    # The longest trial to which a default range of n leads, where d or k grows with n.
    slowest_default_trial: ClassVar[float] = 1e-3
    # The error at which a default range of n ends.
    least_default_error: ClassVar[float] = 1e-12

    @abstractmethod
    def lacks(self, problem: Problem) -> str | None:
        """Why it does not apply, in words that follow its name; None if it applies."""

    def is_approximate(self, problem: Problem) -> bool:
        """Whether its estimate has a bias, so that its interval is a lower and an upper bound."""
        return False

    @abstractmethod
    def check_size(self, problem: Problem, way_out: str) -> None:
        """Refuse a problem that it applies to but that is too large, with `way_out` as the advice."""

    @abstractmethod
    def seconds_per_trial(self, problem: Problem) -> float:
        """A rough time on one core."""

    def trials_at_once(self, problem: Problem) -> int:
        """What the length of a run of trials should be a multiple of."""
        return 1

    @abstractmethod
    def bytes(self, problem: Problem) -> int:
        """The most memory that one worker needs."""

    @abstractmethod
    def default_trials(self, problem: Problem) -> int:
        """What `stop.max_trials=auto` stands for."""

    def default_relative_error(self, problem: Problem) -> float:
        """What `stop.relative_error=auto` stands for."""
        return 0.05

    @abstractmethod
    def advance(self, cell: Cell, first: int, count: int, so_far: Kept, halt: np.ndarray) -> Outcome:
        """Run `count` trials from number `first` on, or fewer if another thread sets ``halt[0]``.

        `so_far` is a tally of earlier trials, though not always of all of them.
        """

    @abstractmethod
    def log_interval(self, row: Columns, tail: float) -> tuple[float, float]:
        """ln of the ends of the interval for a row of the table, with `tail` on each side."""

    def overlap_interval(self, row: Columns) -> tuple[float, float]:
        """The interval of a row's `mean_overlap`. By default it takes an error to miss 1 to k columns."""
        return row["k"] * (1 - row["ci_high"]), row["k"] - row["ci_low"]

    @abstractmethod
    def preference(self, error: float) -> float:
        """How well it suits an error rate of this size. Of the methods that apply, the highest is picked."""

    @abstractmethod
    def trials_per_error(self, error: float) -> float:
        """How many of its trials tell as much about this error rate as one error in plain trials."""

    def advice(self, cell: Cell, tally: Kept) -> str | None:
        """A notice for a finished cell that tells little; ``{count}`` stands for the number of such cells."""
        return None


def rate_columns(log_rate: float, log_low: float, log_high: float) -> Columns:
    """An estimate and its interval from their logarithms, which are kept too, as the rates may underflow."""
    logs = {"p_error": min(log_rate, 0), "ci_low": min(log_low, 0), "ci_high": min(log_high, 0)}
    rates = {name: math.exp(log) for name, log in logs.items()}
    return rates | {f"log10_{name}": log / math.log(10) for name, log in logs.items() if log > -math.inf}
