"""`method=exact`: for k = 1 with iid noise or exact copies, a sum over the tables of one column."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Self, cast

import numpy as np

from salexp._util.numerics import least_n
from salexp._util.parameters import show
from salexp.decoders.costs import check_memory
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.estimators.base import TAIL, Columns, Method, Tally, rate_columns
from salexp.estimators.cell import Cell, Problem, Stop
from salexp.estimators.copies import exact_copy, log_error_among_copies
from salexp.estimators.enumeration import exact_log_error
from salexp.models.counts import count_types

MAX_PAIRS = 27_000_000
MAX_PAIR_CELLS = 110_000_000
BYTES_PER_PAIR, BYTES_PER_TYPE_CELL = 28, 48


@dataclass(frozen=True, kw_only=True)
class ExactError(Tally["ExactError"]):
    """Its one "trial" is the computation."""

    log_error: float | None = None  # None if the decoder never errs

    def done(self, stop: Stop) -> bool:
        return self.trials > 0

    def within(self, stop: Stop) -> bool:
        return True

    def trials_left(self, stop: Stop) -> float:
        return 1 - self.trials

    def extended(self, outcome: ExactError, stop: Stop) -> Self:
        return replace(self, **vars(outcome))

    def __add__(self, other: Self) -> Self:
        return self if self.trials else other

    def columns(self, k: int, tail: float = TAIL) -> Columns:
        if not self.trials:
            return {}
        log = -math.inf if self.log_error is None else self.log_error
        return {**rate_columns(log, log, log), "mean_overlap": k - math.exp(log)}


class Exact(Method[ExactError]):
    name = "exact"
    tally = ExactError
    is_exact = True
    takes_any_d = True
    slowest_default_trial = 1.0

    def lacks(self, problem: Problem) -> str | None:
        model = problem.model
        if model.k != 1:
            return f"needs k=1, not k={model.k}"
        if not model.iid_noise and exact_copy(model) is None:
            return "needs iid noise in every other column, or the same exact copy, which this family lacks"
        if not isinstance(problem.decoder, ExhaustiveDecoder):
            return f"needs an exhaustive decoder such as esd or mld, not {problem.decoder.name}"
        if model.d > 1 and _too_large(model.alphabet, problem.n, problem.n_q):
            largest, rows = _largest_n(model.alphabet), max(problem.n, problem.n_q)
            return f"reaches n={largest} with {model.alphabet} symbols, not n={show(rows)}"
        return None

    def check_size(self, problem: Problem, way_out: str) -> None:
        if problem.model.d > 1:
            check_memory(self.bytes(problem), f"the tables of {problem.rows} rows", "lower n")

    def seconds_per_trial(self, problem: Problem) -> float:
        return 2e-7 * _pairs(problem.model.alphabet, problem.rows // 2, problem.rows // 2)

    def bytes(self, problem: Problem) -> int:
        alphabet = problem.model.alphabet
        types = _pairs(alphabet, problem.n, 0) + _pairs(alphabet, 0, problem.n_q)
        return (
            BYTES_PER_PAIR * _pairs(alphabet, problem.n, problem.n_q) + BYTES_PER_TYPE_CELL * alphabet * types
        )

    def default_trials(self, problem: Problem) -> int:
        return 1

    def advance(self, cell: Cell, first: int, count: int, so_far: ExactError, halt: np.ndarray) -> ExactError:
        find = exact_log_error if cell.model.iid_noise else log_error_among_copies
        log_error = find(cell.model, cell.n, cast(ExhaustiveDecoder, cell.decoder), cell.n_q)
        return ExactError(trials=1, log_error=log_error if log_error > -math.inf else None)

    def log_interval(self, row: Columns, tail: float) -> tuple[float, float]:
        # An error of exactly 0 has no logarithm in the table.
        log = row["log10_p_error"] * math.log(10) if row["log10_p_error"] <= 0 else -math.inf
        return log, log

    def preference(self, error: float) -> float:
        return 3

    def trials_per_error(self, error: float) -> float:
        return 0


def _pairs(alphabet: int, n_p: int, n_q: int) -> int:
    """How many tables one column can have."""
    return count_types(n_p, alphabet) * count_types(n_q, alphabet)


@cache
def _largest_n(alphabet: int) -> int:
    return (least_n(lambda rows: _too_large(alphabet, rows, rows)) or 1) - 1


def _too_large(alphabet: int, n_p: int, n_q: int) -> bool:
    pairs = _pairs(alphabet, n_p, n_q)
    return pairs > MAX_PAIRS or pairs * alphabet > MAX_PAIR_CELLS
