"""`method=plain`: draw rows, decode them, and count the errors."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from salexp._util.numerics import log
from salexp.decoders.costs import round_budget
from salexp.estimators.base import TAIL, Columns, Method, Tally
from salexp.estimators.cell import Cell, Problem, Stop
from salexp.estimators.costs import across_trials, check_simulation, trial_bytes, trial_seconds
from salexp.estimators.intervals import clopper_pearson
lazy from salexp.estimators.registry import best_method
lazy from salexp.estimators.trials import simulate


class Errors(NamedTuple):
    """The errors in a run of trials: where they fell, and the columns that each missed and wrongly chose."""

    trials: int
    positions: np.ndarray
    missed: np.ndarray
    false: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Counts(Tally[Errors]):
    errors: int = 0
    missed: int = 0  # salient columns, in all
    trials_to_last_error: int = 0
    surplus: int = 0  # columns chosen beyond k a trial, in all; negative if sets were smaller

    def __post_init__(self) -> None:
        if not self.surplus:
            # The store keeps `vars`, so records of decoders that are told k stay as format 1 defines them.
            object.__delattr__(self, "surplus")

    def done(self, stop: Stop) -> bool:
        return self.trials >= stop.max_trials or self.errors >= (stop.max_errors or math.inf)

    def within(self, stop: Stop) -> bool:
        earlier_errors = self.errors - 1 if self.trials == self.trials_to_last_error else self.errors
        return self.trials <= stop.max_trials and earlier_errors < (stop.max_errors or math.inf)

    def trials_left(self, stop: Stop) -> float:
        errors_left = (stop.max_errors or math.inf) - self.errors
        return min(stop.max_trials - self.trials, errors_left * (self.trials + 1) / (self.errors + 1))

    def extended(self, outcome: Errors, stop: Stop) -> Self:
        kept = len(outcome.positions) if stop.max_errors is None else stop.max_errors - self.errors
        positions = outcome.positions[:kept]
        last_error = self.trials + int(positions[-1]) + 1 if len(positions) else self.trials_to_last_error
        errors = self.errors + len(positions)
        missed, false = int(outcome.missed[:kept].sum()), int(outcome.false[:kept].sum())
        return type(self)(
            trials=last_error if errors == stop.max_errors else self.trials + outcome.trials,
            errors=errors,
            missed=self.missed + missed,
            trials_to_last_error=last_error,
            surplus=self.surplus + false - missed,
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            trials=self.trials + other.trials,
            errors=self.errors + other.errors,
            missed=self.missed + other.missed,
            surplus=self.surplus + other.surplus,
        )

    def columns(self, k: int, tail: float = TAIL) -> Columns:
        counts = {"trials": self.trials, "errors": self.errors}
        if not self.trials:
            return counts
        low, high = clopper_pearson(self.errors, self.trials, tail)
        rates = {"p_error": self.errors / self.trials, "ci_low": low, "ci_high": high}
        logs = {f"log10_{name}": math.log10(rate) for name, rate in rates.items() if rate}
        overlap, false = k - self.missed / self.trials, (self.missed + self.surplus) / self.trials
        return {**counts, **rates, **logs, "mean_overlap": overlap, "mean_false": false}


class Plain(Method[Counts]):
    name = "plain"
    tally = Counts
    stop_keys = ("max_trials", "max_errors")
    can_replay = True
    least_default_error = 3e-4

    def lacks(self, problem: Problem) -> None:
        return None

    def check_size(self, problem: Problem, way_out: str) -> None:
        check_simulation(problem, self.bytes, way_out)

    def seconds_per_trial(self, problem: Problem) -> float:
        return trial_seconds(problem)

    def bytes(self, problem: Problem) -> int:
        return trial_bytes(problem)

    def default_trials(self, problem: Problem) -> int:
        return round_budget(0.6 / self.seconds_per_trial(problem), 100, 10**7)

    def trials_at_once(self, problem: Problem) -> int:
        return 64 if across_trials(problem) else 1

    def advance(self, cell: Cell, first: int, count: int, so_far: Counts, halt: np.ndarray) -> Errors:
        limit = cell.stop.max_errors
        return simulate(cell, first, count, None if limit is None else limit - so_far.errors, halt)

    def log_interval(self, row: Columns, tail: float) -> tuple[float, float]:
        low, high = log(np.array(clopper_pearson(row["errors"], row["trials"], tail)))
        return low, high

    def overlap_interval(self, row: Columns) -> tuple[float, float]:
        # Only the sum of the missed columns is stored, so this allows for the widest spread: none or all k.
        k, trials = row["k"], row["trials"]
        low, high = clopper_pearson(round((k - row["mean_overlap"]) * trials) / k, trials, TAIL)
        return k * (1 - high), k * (1 - low)

    def preference(self, error: float) -> float:
        return 1

    def trials_per_error(self, error: float) -> float:
        return 1 / error

    def advice(self, cell: Cell, tally: Counts) -> str | None:
        if tally.errors:
            return cell.decoder.advice(cell.model, cell.rows)
        if cell.model.k == cell.model.d:
            return None
        better = best_method(cell, error=0)
        way = "a higher stop.max_trials might" if better.name == self.name else f"method={better.name} would"
        return f"no errors were seen in {{count}} of the cells; {way} resolve that"
