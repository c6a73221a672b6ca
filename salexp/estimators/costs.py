"""What a cell costs, from its sizes alone: for limits, default budgets and the first batch."""

import math
from decimal import Decimal

from salexp.decoders.catalogue import EXHAUSTIVE, Decoder
from salexp.errors import InputError
from salexp.models.model import Model, table_cells
from salexp.parameters import show

MAX_ROWS = 10**7
MAX_CANDIDATES = 10**11
MAX_BYTES = 2 << 30
MAX_ORDERING_CELLS = 2_000_000
MAX_BYTES_ACROSS_TRIALS = 24 << 20
_BYTES_PER_WORD_OF_LANES = 256


def _words(rows: int) -> int:
    return rows // 32 + 2


def _bits(model: Model, rows: int, decoder: Decoder) -> int:
    """The rows that a trial holds as bits: none, where counts are drawn and no plug-in wants the rows."""
    return 0 if model.drawn_as_counts(rows) and not decoder.plugin else rows


def _strata(decoder: Decoder, alphabet: int, k: int, rows: int) -> int:
    if decoder.kind in EXHAUSTIVE:
        return alphabet ** max(k - 2, 0)
    return min(alphabet ** min(k - 1, 64), rows) if decoder.kind == "greedy" else 1


def across_trials(model: Model, rows: int, decoder: Decoder) -> bool:
    """Whether lanes are better spent on 64 trials than on 64 columns. The results are the same."""
    return _seconds_across_trials(model, rows, decoder) < _seconds_across_columns(model, rows, decoder)


def trial_seconds(model: Model, rows: int, decoder: Decoder) -> float:
    """A rough time for one trial. It never reads a clock, so budgets based on it are reproducible."""
    seconds = min(way(model, rows, decoder) for way in (_seconds_across_trials, _seconds_across_columns))
    return seconds + (2e-4 + 1e-8 * rows * model.d if decoder.plugin else 0)


def search_seconds(decoder: Decoder, alphabet: int, d: int, k: int, rows: int) -> float:
    """A rough time for decoding one data set."""
    strata = _strata(decoder, alphabet, k, rows)
    # A block's lanes idle where they come before the set's other columns.
    idle = 1 + 40 * min(k, 6) ** 1.5 / d if decoder.kind in EXHAUSTIVE else 1 + 32 / d
    return (
        decoder.candidates(d, k) * idle * _table_seconds(decoder, alphabet, k, strata, _words(rows) + strata)
    )


def _table_seconds(decoder: Decoder, alphabet: int, k: int, strata: int, words: float) -> float:
    counted = 2 if decoder.kind == "tree" or (decoder.kind in EXHAUSTIVE and k > 1) else 1
    cells = strata * alphabet**counted * (math.factorial(k) if decoder.kind == "bayes" else 1)
    return 1e-9 * (0.17 * cells + 0.014 * words * (alphabet - 1) ** counted)


def _sampling_seconds(model: Model, rows: int, columns: int) -> float:
    if model.drawn_as_counts(rows):
        return 1e-9 * (80 + 2.5 * columns * (2 * model.alphabet - 3))
    words = _words(rows) * (model.alphabet - 1)
    coins = 1 if model.alphabet == 2 and model.noise[0] == 0.5 else 8
    return 1e-9 * (80 + words * (0.12 * coins * columns + 3 * len(model.nodes)))


def _seconds_across_columns(model: Model, rows: int, decoder: Decoder) -> float:
    search = search_seconds(decoder, model.alphabet, model.d, model.k, _bits(model, rows, decoder))
    return 5e-7 + _sampling_seconds(model, rows, model.d + 32) + search


def _seconds_across_trials(model: Model, rows: int, decoder: Decoder) -> float:
    if decoder.kind not in (*EXHAUSTIVE, "marginal"):
        return math.inf
    strata = _strata(decoder, model.alphabet, model.k, rows)
    words = _words(_bits(model, rows, decoder)) * strata
    size = model.d * (model.alphabet - 1) * words * _BYTES_PER_WORD_OF_LANES
    if size > MAX_BYTES_ACROSS_TRIALS:
        return math.inf
    # Both columns of a pair are then whole vectors, which stream from further away as the batch grows.
    slowdown = 1.5 if size < 1 << 20 else 2.7
    search = decoder.candidates(model.d, model.k) * _table_seconds(
        decoder, model.alphabet, model.k, strata, words * slowdown
    )
    # All 64 are run even if fewer are wanted, so long trials go one by one.
    return _sampling_seconds(model, rows, model.d) + search if search < 0.005 else math.inf


def search_bytes(decoder: Decoder, alphabet: int, d: int, k: int, rows: int) -> int:
    strata, blocks = _strata(decoder, alphabet, k, rows), d // 64 + 1
    copies = k - 1 if decoder.kind in EXHAUSTIVE else 3 * (decoder.kind == "greedy")
    planes = (blocks * (alphabet - 1) + 1) * (_words(rows) + 4 * strata) * max(copies, 1)
    per_column = {"tree": 48 * (k + 3), "plugin": rows * (alphabet + 2)}.get(decoder.kind, 16)
    return planes * _BYTES_PER_WORD_OF_LANES + d * per_column


def check_search(
    decoder: Decoder, alphabet: int, d: int, k: int, rows: int, way_out: str, extra_bytes: int = 0
) -> None:
    """Refuse a decoding that is past the limits of sets or memory."""
    if (candidates := decoder.candidates(d, k)) > MAX_CANDIDATES:
        raise InputError(
            f"{decoder.name} would score {Decimal(candidates):.2e} sets at d={show(d)}, k={k}, past the "
            f"limit of {MAX_CANDIDATES:.0e}; {way_out}"
        )
    if decoder.kind in EXHAUSTIVE:
        cells = table_cells(alphabet, k)
        if decoder.kind == "bayes" and math.factorial(k) * cells > MAX_ORDERING_CELLS:
            raise InputError(
                f"bayes would read {math.factorial(k)} orderings of {cells} cells at k={k}, past the "
                f"limit of {MAX_ORDERING_CELLS} in all; lower k, or use decoder=mld"
            )
    if (needed := search_bytes(decoder, alphabet, d, k, rows) + extra_bytes) > MAX_BYTES:
        raise InputError(
            f"d={show(d)} columns need {needed / 2**30:.3g} GiB for each worker, past "
            f"the limit of {MAX_BYTES >> 30} GiB; {way_out}"
        )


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
    nodes = len(model.nodes) * model.alphabet * _words(rows) * _BYTES_PER_WORD_OF_LANES
    check_search(decoder, model.alphabet, model.d, model.k, rows, way_out, nodes)


def round_budget(trials: float, least: int, most: int) -> int:
    """The largest of 1, 2, 5, 10, 20, … that is at most `trials`, kept between `least` and `most`."""
    trials = min(max(trials, least), most)
    power = 10 ** (len(str(int(trials))) - 1)
    return max(step * power for step in (1, 2, 5) if step * power <= trials)
