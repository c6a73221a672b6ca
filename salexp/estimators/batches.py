"""What tallies of weighted trials share: they grow, and decide whether to stop, a batch at a time."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self, cast

from salexp.estimators.base import Tally
from salexp.estimators.cell import Stop

MAX_RELATIVE_ERROR = 0.3
UNRESOLVED = "a few trials carry the weight in {count} unresolved cells; raise stop.max_trials"
AGREED_BITS = 24  # sums and shares keep only the bits on which processors agree


class Batches(NamedTuple):
    """A run of trials, with a tally for each batch."""

    tallies: Sequence[Batched]

    @property
    def trials(self) -> int:
        return sum(tally.trials for tally in self.tallies)


@dataclass(frozen=True, kw_only=True)
class Batched(Tally[Batches]):
    batch: ClassVar[int]  # trials
    best_before: float = 1.0  # the least relative error at which an earlier batch could have stopped

    @property
    @abstractmethod
    def relative_error(self) -> float:
        """The standard error over the estimate, or 1 while a few weights dominate."""

    def done(self, stop: Stop) -> bool:
        return self.trials >= stop.max_trials or self.relative_error <= (stop.relative_error or -1)

    def within(self, stop: Stop) -> bool:
        is_whole = self.trials < stop.max_trials and self.trials % self.batch == 0
        return (is_whole or self.trials == stop.max_trials) and self.best_before > (stop.relative_error or -1)

    def trials_left(self, stop: Stop) -> float:
        growth = min((self.relative_error / (stop.relative_error or 1e-9)) ** 2 - 1, 3)
        return min(stop.max_trials - self.trials, max(self.trials * growth, self.batch))

    def extended(self, outcome: Batches, stop: Stop) -> Self:
        tally = self
        for batch in outcome.tallies:
            if not tally.done(stop):
                best_before = min(tally.best_before, tally.relative_error)
                tally = replace(tally + cast(Self, batch), best_before=best_before)
        return tally
