"""What one simulated trial costs, from its sizes alone: for limits, default budgets and the first batch."""

import math
from collections.abc import Callable

from salexp._util.parameters import show
from salexp.decoders.base import CompiledDecoder, PythonDecoder
from salexp.decoders.costs import BYTES_PER_WORD_OF_LANES, SearchSize, check_memory
from salexp.errors import InputError
from salexp.estimators.cell import Problem
from salexp.models.model import MAX_TABLE_CELLS

MAX_ROWS = 10**7
MAX_BYTES_ACROSS_TRIALS = 24 << 20


def across_trials(problem: Problem) -> bool:
    """Whether lanes are better spent on 64 trials than on 64 columns. The results are the same."""
    return _seconds_across_trials(problem) < _seconds_across_columns(problem)


def needs_rows(problem: Problem) -> bool:
    """Whether each trial's rows must be written out in Python before they can be decoded."""
    decoder = problem.decoder
    return isinstance(decoder, PythonDecoder) or (
        not decoder.told_k and problem.model.drawn_as_counts(problem.rows)
    )


def trial_seconds(problem: Problem) -> float:
    """A rough time for drawing and decoding one data set."""
    seconds = min(_seconds_across_trials(problem), _seconds_across_columns(problem))
    if needs_rows(problem):
        seconds += 2e-4 + 1e-8 * problem.rows * problem.model.d
    return seconds


def trial_bytes(problem: Problem) -> int:
    """The memory for drawing and decoding one data set."""
    model, size = problem.model, _search_size(problem)
    nodes = len(model.nodes) * (size.alphabet - 1) * size.words * BYTES_PER_WORD_OF_LANES
    coins = 100 * min(size.alphabet**size.k, MAX_TABLE_CELLS)
    if model.pilot:
        # Each column's donors, and its place in 64 trials.
        nodes += model.pilot_columns * (max(len(model.pilot.linked), len(model.pilot.unlinked)) + 512)
    if model.drawn_as_counts(problem.rows):
        # Alias tables, for three laws and each split: two, or past the first split one a digit of the rows.
        table = 32 * (10 * math.isqrt(max(problem.n, problem.n_q)) + 62)
        coins = 3 * table * (2 + 54 * (size.alphabet - 2))
    return problem.decoder.work(size).bytes(across_trials(problem)) + nodes + coins


def check_rows(problem: Problem) -> None:
    if (rows := max(problem.n, problem.n_q)) > MAX_ROWS:
        raise InputError(f"{show(rows)} rows in a class are past the limit of {MAX_ROWS:.0e}; lower n")


def check_simulation(problem: Problem, bytes_for: Callable[[Problem], int], way_out: str) -> None:
    """Refuse a problem whose trials cannot be drawn and decoded."""
    check_rows(problem)
    problem.decoder.check(_search_size(problem), way_out)
    check_memory(bytes_for(problem), f"{problem.rows} rows of d={show(problem.model.d)} columns", way_out)


def _search_size(problem: Problem) -> SearchSize:
    model = problem.model
    only_counts = model.drawn_as_counts(problem.rows) and not needs_rows(problem)
    return SearchSize(alphabet=model.alphabet, d=model.d, k=model.k, rows=0 if only_counts else problem.rows)


def _sampling_seconds(problem: Problem, columns: int) -> float:
    model = problem.model
    if model.drawn_as_counts(problem.rows):
        return 1e-9 * (80 + 2.5 * columns * (2 * model.alphabet - 3))
    words = _search_size(problem).words * (model.alphabet - 1)
    coins = 1 if model.alphabet == 2 and model.noise[0] == 0.5 else 8
    copying = 100 + 4 * model.pilot_columns if model.pilot else 0
    return 1e-9 * (80 + words * (0.12 * coins * columns + 3 * len(model.nodes) + copying))


def _seconds_across_columns(problem: Problem) -> float:
    search = problem.decoder.work(_search_size(problem)).seconds
    return 5e-7 + _sampling_seconds(problem, problem.model.d + 32) + search


def _seconds_across_trials(problem: Problem) -> float:
    decoder, size = problem.decoder, _search_size(problem)
    if not (isinstance(decoder, CompiledDecoder) and decoder.across_trials):
        return math.inf
    work = decoder.work(size)
    words = size.words * work.strata
    batch_bytes = size.d * (size.alphabet - 1) * words * BYTES_PER_WORD_OF_LANES
    if batch_bytes > MAX_BYTES_ACROSS_TRIALS:
        return math.inf
    # Both columns of a pair are then whole vectors, which stream from further away as the batch grows.
    slowdown = 1.5 if batch_bytes < 1 << 20 else 2.7
    search = work.tables * work.table_seconds(words * slowdown)
    # All 64 are run even if fewer are wanted, so long trials go one by one.
    return _sampling_seconds(problem, size.d) + search if search < 0.05 else math.inf
