"""The plain cells of one point, run side by side, to count the trials on which each two of them err.

To the runner they look like one cell. Each stops where it would alone, and only counts are kept, so memory
does not grow with the trials.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from salexp.decoders.base import PythonDecoder
from salexp.estimators.cell import Cell, Problem, Stop
from salexp.estimators.plain import Counts, Errors, Plain


class Pair(NamedTuple):
    """Two cells' errors in the trials that both ran."""

    trials: int
    errors_a: int
    errors_b: int
    only_a: int
    only_b: int


class JointErrors(NamedTuple):
    """A run of trials."""

    trials: int
    errors: dict[int, Errors]  # by the number of each cell that took part


@dataclass(frozen=True, kw_only=True)
class JointCounts:
    """As much of a `Tally` as the runner uses, since it is never stored. It heeds its cells' own stops."""

    trials: int = 0
    stops: tuple[Stop, ...]
    counts: tuple[Counts, ...]
    errors: np.ndarray  # [a, b]: the errors of a in the trials that b ran too
    shared: np.ndarray  # [a, b]: the trials on which both err

    @classmethod
    def empty(cls, cells: Sequence[Cell]) -> Self:
        errors, shared = np.zeros((2, len(cells), len(cells)), np.int64)
        stops = tuple(cell.stop for cell in cells)
        return cls(stops=stops, counts=(Counts(),) * len(cells), errors=errors, shared=shared)

    @property
    def running(self) -> list[int]:
        return [cell for cell, stop in enumerate(self.stops) if not self.counts[cell].done(stop)]

    def done(self, stop: Stop) -> bool:
        return not self.running

    def trials_left(self, stop: Stop) -> float:
        """Until the next cell stops, which changes the pace."""
        return min(self.counts[cell].trials_left(self.stops[cell]) for cell in self.running)

    def extended(self, outcome: JointErrors, stop: Stop) -> Self:
        counts, running = list(self.counts), self.running
        erred = np.zeros((len(running), outcome.trials), bool)
        for cell, own in zip(running, erred, strict=True):
            counts[cell] = counts[cell].extended(outcome.errors[cell], self.stops[cell])
            own[outcome.errors[cell].positions[: counts[cell].errors - self.counts[cell].errors]] = True
        ends = [tally.trials - self.trials for tally in counts]
        errors, shared = self.errors.copy(), self.shared.copy()
        for cell, positions in zip(running, map(np.flatnonzero, erred), strict=True):
            errors[cell] += np.searchsorted(positions, ends)
            shared[cell, running] += np.count_nonzero(erred[:, positions], axis=1)
        trials = self.trials + outcome.trials
        return replace(self, trials=trials, counts=tuple(counts), errors=errors, shared=shared)

    def pair(self, a: int, b: int) -> Pair:
        errors_a, errors_b, both = int(self.errors[a, b]), int(self.errors[b, a]), int(self.shared[a, b])
        return Pair(
            trials=min(self.counts[a].trials, self.counts[b].trials),
            errors_a=errors_a,
            errors_b=errors_b,
            only_a=errors_a - both,
            only_b=errors_b - both,
        )


@dataclass(frozen=True)
class Together(Plain):
    cells: Sequence[Cell]

    def seconds_per_trial(self, problem: Problem) -> float:
        return sum(cell.method.seconds_per_trial(cell) for cell in self.cells)

    def trials_at_once(self, problem: Problem) -> int:
        return min(cell.method.trials_at_once(cell) for cell in self.cells)

    def advance(  # type: ignore[override]
        self, cell: Cell, first: int, count: int, so_far: JointCounts, halt: np.ndarray
    ) -> JointErrors:
        errors = {}
        for number in so_far.running:
            own = self.cells[number]
            if (size := min(count, own.stop.max_trials - first)) > 0:
                errors[number] = super().advance(own, first, size, so_far.counts[number], halt)
        return JointErrors(trials=count, errors=errors)


def as_one_cell(cells: Sequence[Cell]) -> Cell:
    """The cell whose trials give the `JointCounts` of these."""
    # Its decoder decides whether the trials run in threads or in processes.
    face = max(cells, key=lambda cell: isinstance(cell.decoder, PythonDecoder))
    longest = Stop(max_trials=max(cell.stop.max_trials for cell in cells))
    return replace(face, method=Together(cells), stop=longest)
