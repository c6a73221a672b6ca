"""What a cell costs, from its sizes alone: for limits, default budgets and the first batch."""

import math

from salexp._util.parameters import show
from salexp.decoders.catalogue import EXHAUSTIVE, Decoder
from salexp.decoders.costs import (
    BYTES_PER_WORD_OF_LANES,
    check_search,
    search_seconds,
    strata_of,
    table_seconds,
    words_in,
)
from salexp.errors import InputError
from salexp.models.model import Model

MAX_ROWS = 10**7
MAX_BYTES_ACROSS_TRIALS = 24 << 20


def _bits(model: Model, rows: int, decoder: Decoder) -> int:
    """The rows that a trial holds as bits: none, where counts are drawn and no plug-in wants the rows."""
    return 0 if model.drawn_as_counts(rows) and not decoder.plugin else rows


def across_trials(model: Model, rows: int, decoder: Decoder) -> bool:
    """Whether lanes are better spent on 64 trials than on 64 columns. The results are the same."""
    return _seconds_across_trials(model, rows, decoder) < _seconds_across_columns(model, rows, decoder)


def trial_seconds(model: Model, rows: int, decoder: Decoder) -> float:
    """A rough time for one trial. It never reads a clock, so budgets based on it are reproducible."""
    seconds = min(way(model, rows, decoder) for way in (_seconds_across_trials, _seconds_across_columns))
    return seconds + (2e-4 + 1e-8 * rows * model.d if decoder.plugin else 0)


def _sampling_seconds(model: Model, rows: int, columns: int) -> float:
    if model.drawn_as_counts(rows):
        return 1e-9 * (80 + 2.5 * columns * (2 * model.alphabet - 3))
    words = words_in(rows) * (model.alphabet - 1)
    coins = 1 if model.alphabet == 2 and model.noise[0] == 0.5 else 8
    return 1e-9 * (80 + words * (0.12 * coins * columns + 3 * len(model.nodes)))


def _seconds_across_columns(model: Model, rows: int, decoder: Decoder) -> float:
    search = search_seconds(decoder, model.alphabet, model.d, model.k, _bits(model, rows, decoder))
    return 5e-7 + _sampling_seconds(model, rows, model.d + 32) + search


def _seconds_across_trials(model: Model, rows: int, decoder: Decoder) -> float:
    if decoder.kind not in (*EXHAUSTIVE, "marginal"):
        return math.inf
    strata = strata_of(decoder, model.alphabet, model.k, rows)
    words = words_in(_bits(model, rows, decoder)) * strata
    size = model.d * (model.alphabet - 1) * words * BYTES_PER_WORD_OF_LANES
    if size > MAX_BYTES_ACROSS_TRIALS:
        return math.inf
    # Both columns of a pair are then whole vectors, which stream from further away as the batch grows.
    slowdown = 1.5 if size < 1 << 20 else 2.7
    search = decoder.candidates(model.d, model.k) * table_seconds(
        decoder, model.alphabet, model.k, strata, words * slowdown
    )
    # All 64 are run even if fewer are wanted, so long trials go one by one.
    return _sampling_seconds(model, rows, model.d) + search if search < 0.05 else math.inf


def check_simulation(model: Model, n_p: int, n_q: int, decoder: Decoder) -> None:
    """Refuse a cell whose trials cannot be drawn and decoded."""
    if max(n_p, n_q) > MAX_ROWS:
        raise InputError(
            f"{show(max(n_p, n_q))} rows in a class are past the limit of {MAX_ROWS:.0e}; lower n"
        )
    ways = ["lower d or k"]
    if model.k == 1 and model.iid_noise:
        ways = ["use method=exact, which takes any d", "lower d"]
    elif decoder.kind in EXHAUSTIVE and model.d < 10**6:
        ways.append("use decoder=greedy, marginal or tree")
    way_out = ", or ".join([*ways, "ask `salexp theory` for the bounds"])
    rows = _bits(model, n_p + n_q, decoder)
    nodes = len(model.nodes) * model.alphabet * words_in(rows) * BYTES_PER_WORD_OF_LANES
    check_search(decoder, model.alphabet, model.d, model.k, rows, way_out, nodes)
