"""What one decoding costs, from its sizes alone, and the limits on that."""

import math
from decimal import Decimal

from salexp._util.parameters import show
from salexp.decoders.catalogue import EXHAUSTIVE, Decoder
from salexp.errors import InputError
from salexp.models.model import table_cells

MAX_CANDIDATES = 10**11
MAX_BYTES = 2 << 30
MAX_ORDERING_CELLS = 2_000_000
BYTES_PER_WORD_OF_LANES = 256


def words_in(rows: int) -> int:
    return rows // 32 + 2


def strata_of(decoder: Decoder, alphabet: int, k: int, rows: int) -> int:
    if decoder.kind in EXHAUSTIVE:
        return alphabet ** max(k - 2, 0)
    return min(alphabet ** min(k - 1, 64), rows) if decoder.kind == "greedy" else 1


def search_seconds(decoder: Decoder, alphabet: int, d: int, k: int, rows: int) -> float:
    """A rough time for decoding one data set."""
    strata = strata_of(decoder, alphabet, k, rows)
    # A block's lanes idle where they come before the set's other columns.
    idle = 1 + 40 * min(k, 6) ** 1.5 / d if decoder.kind in EXHAUSTIVE else 1 + 32 / d
    return (
        decoder.candidates(d, k) * idle * table_seconds(decoder, alphabet, k, strata, words_in(rows) + strata)
    )


def table_seconds(decoder: Decoder, alphabet: int, k: int, strata: int, words: float) -> float:
    counted = 2 if decoder.kind == "tree" or (decoder.kind in EXHAUSTIVE and k > 1) else 1
    cells = strata * alphabet**counted * (math.factorial(k) if decoder.kind == "bayes" else 1)
    return 1e-9 * (0.17 * cells + 0.014 * words * (alphabet - 1) ** counted)


def search_bytes(decoder: Decoder, alphabet: int, d: int, k: int, rows: int) -> int:
    strata, blocks = strata_of(decoder, alphabet, k, rows), d // 64 + 1
    copies = k - 1 if decoder.kind in EXHAUSTIVE else 3 * (decoder.kind == "greedy")
    planes = (blocks * (alphabet - 1) + 1) * (words_in(rows) + 4 * strata) * max(copies, 1)
    per_column = {"tree": 48 * (k + 3), "plugin": rows * (alphabet + 2)}.get(decoder.kind, 16)
    return planes * BYTES_PER_WORD_OF_LANES + d * per_column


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


def round_budget(trials: float, least: int, most: int) -> int:
    """The largest of 1, 2, 5, 10, 20, … that is at most `trials`, kept between `least` and `most`."""
    trials = min(max(trials, least), most)
    power = 10 ** (len(str(int(trials))) - 1)
    return max(step * power for step in (1, 2, 5) if step * power <= trials)
