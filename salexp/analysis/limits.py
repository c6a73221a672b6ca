"""Whether one data set can be searched, and how long that takes."""

import math
from dataclasses import replace

import numpy as np

from salexp.decoders.base import ColumnwiseDecoder, Decoder, PythonDecoder
from salexp.decoders.costs import SearchSize, round_budget
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.decoders.stepwise import Stepwise
from salexp.errors import InputError
from salexp.models.model import MAX_TABLE_CELLS
from salexp.tables.dataset import Dataset

PERMUTATION_SECONDS = 3.0
# Where the columns' own test leaves no doubt, permutations only confirm it.
DECISIVE_P, DECISIVE_SECONDS = 1e-10, 0.3
FEWEST_PERMUTATIONS, MOST_PERMUTATIONS = 19, 9999
MAX_RESUMABLE_SETS = 10**13  # some days on one core, for 2000 rows
MAX_SEARCH_BYTES = 16 << 30  # threads share one data set, whereas each worker of a run has its own
MAX_SEARCHED_CELLS = 16 * MAX_TABLE_CELLS  # in the table of one set
MAX_STRATIFIED_CELLS = 1 << 19  # in the same, over all strata
_WAY_OUT = "lower k, leave columns out, or use decoder=greedy, marginal or tree"
_WAY_OUT_WITHOUT_K = "leave columns out, or give k=1, or give k with decoder=greedy or marginal"


def affordable_permutations(seconds_each: float, p_bound: float) -> int:
    """One less than a round number, so that the least p-value is round; 0 if too few fit in the time."""
    affordable = PERMUTATION_SECONDS / seconds_each
    if 2 * affordable < FEWEST_PERMUTATIONS:
        return 0
    if p_bound <= DECISIVE_P:
        affordable = DECISIVE_SECONDS / seconds_each
    return round_budget(affordable, FEWEST_PERMUTATIONS + 1, MOST_PERMUTATIONS + 1) - 1


def handles_strata(decoder: Decoder) -> bool:
    """Whether it can be conditioned on `given`, and can ignore missing values."""
    return isinstance(decoder, ExhaustiveDecoder | ColumnwiseDecoder) or not decoder.told_k


def checked_seconds(data: Dataset, k: int | None, decoder: Decoder, is_resumable: bool = False) -> float:
    """Refuse a search that cannot be done, and otherwise guess its seconds."""
    _check_choices(data, k, decoder)
    given, has_missing = int(data.strata.max()) + 1, bool(data.has_missing.any()) and handles_strata(decoder)
    alphabets, way_out = data.observed + has_missing, _WAY_OUT if k else _WAY_OUT_WITHOUT_K
    size = SearchSize(
        alphabet=round(float(alphabets.mean())), d=len(data.names), k=k or 0, rows=len(data.strata)
    )
    if is_resumable and isinstance(decoder, ExhaustiveDecoder | Stepwise):
        size = size._replace(most_sets=MAX_RESUMABLE_SETS)
    decoder.check(size, way_out)
    work = decoder.work(size)
    if given > 1 and isinstance(decoder, ColumnwiseDecoder):
        work = replace(work, strata=min(work.strata * given, size.rows), readings=16)
    elif given > 1:
        # Each table is tested, with the covariances of its cells. Solving those outweighs a few strata.
        cells = work.strata * size.alphabet**work.counted_columns
        work = replace(work, strata=work.strata * given, readings=6 + min(cells, 64) // 4 + 32 // given)
    elif has_missing and isinstance(decoder, ExhaustiveDecoder):
        work = replace(work, readings=2 if decoder.scores_information else 40)
    if work.bytes() > MAX_SEARCH_BYTES:
        raise InputError(
            f"d={size.d} columns{f' in {given} strata' if given > 1 else ''} need "
            f"{work.bytes() / 2**30:.3g} GiB, past the limit of {MAX_SEARCH_BYTES >> 30} GiB; {way_out}"
        )
    if isinstance(decoder, ExhaustiveDecoder) or not decoder.told_k:
        _check_largest_table(data, alphabets, k or 2, given, way_out)
    elif given > 1:
        _check_largest_table(data, alphabets, 2, given, "leave one of them out")
    in_python = isinstance(decoder, PythonDecoder) or (
        isinstance(decoder, ColumnwiseDecoder) and (given > 1 or has_missing)
    )
    return work.seconds + 5e-3 if in_python else work.seconds


def _check_choices(data: Dataset, k: int | None, decoder: Decoder) -> None:
    if k and k > len(data.names):
        left_out = [note for note in data.notes if note.startswith("left out")]
        raise InputError(
            "; ".join([f"k={k} is more than the d={len(data.names)} candidate columns", *left_out])
        )
    if decoder.needs_model:
        raise InputError(
            f"decoder={decoder.name} needs the true model, which a table of data lacks; use decoder=mld"
        )
    if k and not decoder.told_k:
        raise InputError(f"decoder={decoder.name} finds k itself; leave out k={k}, or use decoder=mld")
    if not k and decoder.told_k and not isinstance(decoder, PythonDecoder):
        raise InputError(
            f"decoder={decoder.name} must be told k, the number of columns to find, as in k=2; "
            "or leave out decoder= to have k found"
        )
    if data.strata.any() and not handles_strata(decoder):
        raise InputError(
            f"decoder={decoder.name} cannot be conditioned on given={','.join(data.given)}; "
            "use decoder=mld, greedy or stepwise"
        )


def _check_largest_table(data: Dataset, alphabets: np.ndarray, k: int, given: int, way_out: str) -> None:
    largest = np.argsort(-alphabets, kind="stable")[:k]
    names, cells = ", ".join(data.names[column] for column in largest), math.prod(alphabets[largest].tolist())
    if cells > MAX_SEARCHED_CELLS:
        raise InputError(
            f"the columns {names} make a table of {cells} cells, past the limit of {MAX_SEARCHED_CELLS}; "
            f"{way_out}"
        )
    if cells * given > MAX_STRATIFIED_CELLS:
        raise InputError(
            f"the columns {names} make a table of {cells} cells in each of {given} strata, past the limit of "
            f"{MAX_STRATIFIED_CELLS} in all; {way_out}"
        )
