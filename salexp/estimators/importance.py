"""`method=importance`: weighted trials, for errors too rare to wait for. `weighing` draws them."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from salexp._util.parameters import show
from salexp.bounds.exponents import MAX_MINIMISER_CELLS
from salexp.decoders.costs import round_budget
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.estimators.base import TAIL, Columns, Method, rate_columns
from salexp.estimators.batches import MAX_RELATIVE_ERROR, UNRESOLVED, Batched, Batches
from salexp.estimators.cell import Cell, Problem
from salexp.estimators.costs import check_simulation, trial_bytes, trial_seconds
from salexp.estimators.intervals import log_normal
lazy from salexp.estimators.weighing import weigh

# Trials are drawn, and a cell decides whether to stop, this many at a time.
BATCH = 2048
MAX_IMPORTANCE_ROWS = 100_000
# For each cell of S: the tables of a pilot round, and a batch's chances under up to 112 components.
BYTES_PER_CELL = 7 << 20
# Short of these, a few trials carry the weight and their spread cannot be trusted.
MIN_WEIGHTED_ERRORS = 200
MAX_WEIGHT_SHARE = 0.05
# Above this error, plain trials are quicker.
PREFERRED_BELOW = 2e-3


@dataclass(frozen=True, kw_only=True)
class Weights(Batched):
    """Sums over trials, in units of the largest weight."""

    batch = BATCH

    errors: int = 0  # trials with a positive weight
    log_largest: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    missed: float = 0.0  # the weights, times the salient columns missed

    @property
    def relative_error(self) -> float:
        if self.errors < MIN_WEIGHTED_ERRORS or self.total * MAX_WEIGHT_SHARE < 1:
            return 1.0
        return math.sqrt(max(0.0, self.squares / self.total**2 - 1 / self.trials))

    def __add__(self, other: Self) -> Self:
        parts = [part for part in (self, other) if part.errors]
        log_largest = max((part.log_largest for part in parts), default=0.0)
        scaled = [(part, math.exp(part.log_largest - log_largest)) for part in parts]
        return type(self)(
            trials=self.trials + other.trials,
            errors=self.errors + other.errors,
            log_largest=log_largest,
            total=sum(part.total * scale for part, scale in scaled),
            squares=sum(part.squares * scale**2 for part, scale in scaled),
            missed=sum(part.missed * scale for part, scale in scaled),
        )

    def columns(self, k: int, tail: float = TAIL) -> Columns:
        counts = {"trials": self.trials, "errors": self.errors}
        if self.relative_error > MAX_RELATIVE_ERROR:
            return {**counts, "status": "unresolved"}
        log_rate = self.log_largest + math.log(self.total / self.trials)
        overlap = k - math.exp(min(log_rate, 0)) * self.missed / self.total
        rates = rate_columns(log_rate, *log_normal(log_rate, self.relative_error, tail))
        return {**counts, **rates, "relative_error": self.relative_error, "mean_overlap": overlap}


class Importance(Method[Weights]):
    name = "importance"
    tally = Weights
    stop_keys = ("max_trials", "relative_error")
    # Raise this with any change to the tables that a seed gives, which `proposals` and `minimisers` decide.
    versions: ClassVar = {"proposal": 2}

    def lacks(self, problem: Problem) -> str | None:
        model, rows = problem.model, max(problem.n, problem.n_q)
        if not isinstance(problem.decoder, DivergenceDecoder):
            return (
                f"needs a decoder that scores by a divergence, such as esd or mld, not {problem.decoder.name}"
            )
        if not model.iid_noise:
            return "needs iid noise in every other column, which this family lacks"
        if (cells := model.alphabet**model.k) > MAX_MINIMISER_CELLS:
            return f"needs a salient table of at most {MAX_MINIMISER_CELLS} cells, not {cells}"
        if rows > MAX_IMPORTANCE_ROWS:
            return f"needs at most {MAX_IMPORTANCE_ROWS} rows a class, not {show(rows)}"
        return "needs a rival set, but k = d never errs" if model.k == model.d else None

    def check_size(self, problem: Problem, way_out: str) -> None:
        check_simulation(problem, self.bytes, way_out)

    def seconds_per_trial(self, problem: Problem) -> float:
        # About one trial in three goes on to a search.
        return trial_seconds(problem) / 3 + 1e-5 + 1e-8 * problem.rows

    def bytes(self, problem: Problem) -> int:
        return trial_bytes(problem) + BYTES_PER_CELL * problem.model.alphabet**problem.model.k

    def default_trials(self, problem: Problem) -> int:
        return round_budget(60 / self.seconds_per_trial(problem), 10_000, 10**7)

    def trials_at_once(self, problem: Problem) -> int:
        return BATCH

    def advance(self, cell: Cell, first: int, count: int, so_far: Weights, halt: np.ndarray) -> Batches:
        return Batches(weigh(cell, first, count, halt))

    def log_interval(self, row: Columns, tail: float) -> tuple[float, float]:
        return log_normal(row["log10_p_error"] * math.log(10), row["relative_error"], tail)

    def preference(self, error: float) -> float:
        return 2 if error < PREFERRED_BELOW else 0

    def trials_per_error(self, error: float) -> float:
        return 50

    def advice(self, cell: Cell, tally: Weights) -> str | None:
        if tally.relative_error <= MAX_RELATIVE_ERROR:
            return None
        return UNRESOLVED
