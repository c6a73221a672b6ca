"""`method=conditional`: what it applies to, and what it costs."""

import math
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from salexp._util.parameters import show
from salexp.decoders.costs import check_memory
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.marginal import Marginal
from salexp.decoders.mld import Mld
from salexp.estimators.base import TAIL, Columns, Method
from salexp.estimators.batches import MAX_RELATIVE_ERROR, UNRESOLVED, Batches
from salexp.estimators.cell import Cell, Problem
from salexp.estimators.conditional.tally import Bracket
from salexp.estimators.costs import check_rows
from salexp.models.caching import cached
lazy from salexp.estimators.conditional.contest import Contest
lazy from salexp.estimators.conditional.sets import SetTrials
lazy from salexp.estimators.conditional.single_columns import ColumnTrials

MAX_SET_COLUMNS, MAX_SET_CELLS = 4, 100
MAX_DEPENDENT_CELLS = 4096
# What a cell may take by default, for sets of so many columns.
BUDGET_SECONDS = {1: 4.0, 2: 1.0, 3: 7.0, 4: 40.0}
FEWEST_TRIALS = 4 * Bracket.batch
SECONDS_PER_SPLIT = 5e-6
_PILOT, _TRIALS = range(2)


class Conditional(Method[Bracket]):
    name = "conditional"
    tally = Bracket
    stop_keys = ("max_trials", "relative_error")
    takes_any_d = True
    slowest_default_trial = 1.0
    least_default_error = 1e-6
    # Raise this with any change to the numbers that a seed gives.
    versions: ClassVar = {"dealing": 1}

    def lacks(self, problem: Problem) -> str | None:
        model, decoder, size = problem.model, problem.decoder, _set_size(problem)
        if not isinstance(decoder, DivergenceDecoder | Marginal):
            return f"needs decoder=mld, esd, esd_sym or marginal, not {decoder.name}"
        if not model.iid_noise:
            return "needs iid noise in every other column, which this family lacks"
        if size > MAX_SET_COLUMNS:
            return f"needs k up to {MAX_SET_COLUMNS} for {decoder.name}, not k={size}"
        if (cells := model.alphabet**size) > MAX_SET_CELLS:
            return f"needs tables of at most {MAX_SET_CELLS} cells, not {cells}"
        if not model.independent_salient and (cells := model.alphabet**model.k) > MAX_DEPENDENT_CELLS:
            return f"needs a salient table of at most {MAX_DEPENDENT_CELLS} cells, not {show(cells)}"
        return "needs a rival set, but k = d never errs" if model.k == model.d else None

    def is_approximate(self, problem: Problem) -> bool:
        return _set_size(problem) > 1

    def check_size(self, problem: Problem, way_out: str) -> None:
        check_rows(problem)
        check_memory(self.bytes(problem), f"the tables of {problem.rows} rows", "lower n")

    def seconds_per_trial(self, problem: Problem) -> float:
        alphabet, size = problem.model.alphabet, _set_size(problem)

        def splits(known: int) -> int:
            return alphabet**size - alphabet**known

        # Each kind of rival is looked ahead and dealt three times; the neighbours of two are dealt twice.
        rivals = sum(math.comb(size, known) * splits(known) for known in range(size))
        neighbours = sum(
            (math.comb(2 * size, known) - math.comb(size, known)) * splits(known) for known in range(size)
        )
        fineness = 1 + math.log(problem.model.d) / 300
        return (
            4 * rivals + 6 * neighbours
        ) * SECONDS_PER_SPLIT * fineness + 5e-7 * problem.model.k * alphabet

    def bytes(self, problem: Problem) -> int:
        model, size = problem.model, _set_size(problem)
        own = model.k * model.alphabet if model.independent_salient and size == 1 else model.alphabet**model.k
        clumps = model.alphabet ** (2 * size) + 4 * math.comb(2 * size, size) * model.alphabet**size
        mixture = 100 * model.k  # components, each with a log-ratio in every trial
        return (
            (24 << 20)
            + 8 * max(problem.n, problem.n_q)
            + Bracket.batch * (96 * (own + clumps) + 24 * mixture)
        )

    def default_trials(self, problem: Problem) -> int:
        trials = BUDGET_SECONDS[_set_size(problem)] / self.seconds_per_trial(problem)
        return max(FEWEST_TRIALS, Bracket.batch * int(trials / Bracket.batch))

    def default_relative_error(self, problem: Problem) -> float:
        return 0.02 if self.is_approximate(problem) else 0.007

    def trials_at_once(self, problem: Problem) -> int:
        return Bracket.batch

    def advance(self, cell: Cell, first: int, count: int, so_far: Bracket, halt: np.ndarray) -> Batches:
        tallies = []
        try:
            trials, contest = _trials_of(cell, halt), _contest(cell, halt)
            for start in range(first, first + count, Bracket.batch):
                contest.rng = np.random.default_rng([int(cell.stream), _TRIALS, start])
                losses = trials.losses(contest, min(Bracket.batch, first + count - start))
                tallies.append(Bracket.of(losses, self.is_approximate(cell)))
        except InterruptedError:
            pass
        return Batches(tallies)

    def log_interval(self, row: Columns, tail: float) -> tuple[float, float]:
        normal = NormalDist()
        further = (normal.inv_cdf(TAIL) - normal.inv_cdf(tail)) * row["relative_error"]
        low, high = (row[f"log10_ci_{end}"] * math.log(10) for end in ("low", "high"))
        return (low - further if low <= 0 else -math.inf), high + further

    def preference(self, error: float) -> float:
        return -1

    def trials_per_error(self, error: float) -> float:
        return 1 + math.log(1 / error) / 3

    def advice(self, cell: Cell, tally: Bracket) -> str | None:
        if tally.relative_error > MAX_RELATIVE_ERROR and (
            not tally.estimate_squares or tally.log_largest < -900
        ):
            return "{count} of the cells are unresolved, as errors below 1e-400 are out of reach"
        if tally.relative_error > MAX_RELATIVE_ERROR:
            return UNRESOLVED
        if tally.is_loose:
            return (
                "p_error is an approximation in {count} of the cells; ci_low and ci_high are bounds, at 95%"
            )
        return None


def _set_size(problem: Problem) -> int:
    """How many columns the decoder scores together."""
    return 1 if isinstance(problem.decoder, Marginal) else problem.model.k


def _contest(cell: Cell, halt: np.ndarray) -> Contest:
    return Contest(
        decoder=cell.decoder if isinstance(cell.decoder, DivergenceDecoder) else Mld(),
        rows=np.array([cell.n, cell.n_q]),
        noise=cell.model.noise,
        size=_set_size(cell),
        rng=np.random.default_rng([int(cell.stream), _PILOT]),
        halt=halt,
    )


@cached(lambda cell, halt: cell.key, size=64)
def _trials_of(cell: Cell, halt: np.ndarray) -> ColumnTrials | SetTrials:
    return (ColumnTrials if _set_size(cell) == 1 else SetTrials).of(cell.model, _contest(cell, halt))
