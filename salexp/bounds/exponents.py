"""Error exponents (Proposition 2): the least J over the rivals at each overlap."""

import math
from dataclasses import dataclass

import numpy as np

from salexp.bounds.projection import Candidate, candidates, mld_floor, start_count
from salexp.bounds.rivals import rivals, union_table
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.errors import InputError
from salexp.models.caching import by_laws, by_rivals, by_table, cached
from salexp.models.model import Model, rounded

MAX_CELLS = 32
MAX_MINIMISER_CELLS = 64
MAX_RIVALS = 130
# Local searches, each weighted by its size; see `_work`.
MAX_WORK = 1200


@dataclass(frozen=True)
class Exponents:
    """`by_overlap[l]` is the least J over rivals that keep l salient columns, and None if there are none.

    `least` is the decoder's exponent C. If it is not computed, all are None and `reason` says why.
    """

    by_overlap: tuple[float | None, ...]
    least: float | None
    reason: str | None = None


@cached(by_rivals)
def exponents(model: Model, decoder: DivergenceDecoder) -> Exponents:
    """The error exponents of an unsmoothed exhaustive decoder.

    For a rival S′ and U = S ∪ S′, J = min D(P′‖P_U) + D(Q′‖Q_U) over the laws at which S′ scores at least as
    much as S. Each value is the best of many local searches, and so an upper estimate. Whether a problem is
    too large depends on its size alone.
    """

    def missing(reason: str) -> Exponents:
        return Exponents((None,) * model.k, None, reason)

    if model.k == model.d:
        return missing("k = d, so there is no rival")
    cells = model.alphabet**model.k
    if cells > MAX_CELLS:
        return missing(_too_many_cells(model, MAX_CELLS))
    sets = rivals(model, MAX_RIVALS)
    if sets is None:
        return missing(f"the model has more kinds of rival than the limit of {MAX_RIVALS}")
    tables = [union_table(model, rival) for rival in sets]
    distinct = {by_table(table): table for table in tables}
    searches = sum(start_count(table, decoder) for table in distinct.values())
    if searches > (limit := int(MAX_WORK / _work(cells))):
        return missing(f"it needs {searches} searches on tables of {cells} cells, past the limit of {limit}")
    least: dict[int, float] = {}
    for rival, table in zip(sets, tables, strict=True):
        overlap = sum(column < model.k for column in rival)
        cost = _rival_exponent(table, decoder, model.iid_noise)
        least[overlap] = min(cost, least.get(overlap, math.inf))
    return Exponents(tuple(least.get(overlap) for overlap in range(model.k)), min(least.values()))


@cached(by_laws, size=256)
def minimisers(model: Model, decoder: DivergenceDecoder, kept: tuple[int, ...]) -> list[np.ndarray]:
    """The distinct local minimisers of one rival's problem, cheapest first, for iid noise.

    Parameters
    ----------
    model : Model
    decoder : DivergenceDecoder
        For `mld`, whose minimisers can form a continuum, only the best is given.
    kept : tuple of int
        The salient columns that the rival keeps; its other columns are noise.

    Returns
    -------
    list of ndarray
        Laws as ``[class, c, a, b]``: the cells, in C order, of the kept columns, the other salient columns
        and the rival's noise columns. Entries can be 0. The list is empty if the rival can never win.
    """
    if not model.iid_noise:
        raise InputError("minimisers need iid noise")
    if model.alphabet**model.k > MAX_MINIMISER_CELLS:
        raise InputError(_too_many_cells(model, MAX_MINIMISER_CELLS))
    table = union_table(model, (*kept, *range(model.k, 2 * model.k - len(kept))))
    if decoder.scores_information:
        best = _best(table, decoder, True)
        return [] if best is None else [best.laws]
    found: list[np.ndarray] = []
    for candidate in sorted(candidates(table, decoder, copies=True), key=lambda candidate: candidate.cost):
        if found and np.array_equal(*candidate.laws):
            continue  # P′ = Q′ always ties, but is a minimiser only when nothing beats it.
        # Laws far nearer each other than the truth are one minimiser, reached twice.
        reach = 0.05 * _distance(candidate.laws, table)
        if all(_distance(candidate.laws, laws) > reach for laws in found):
            found.append(candidate.laws)
    return found


def _rival_exponent(table: np.ndarray, decoder: DivergenceDecoder, iid_noise: bool) -> float:
    best = _best(table, decoder, iid_noise)
    return math.inf if best is None else best.cost


@cached(by_table)
def _best(table: np.ndarray, decoder: DivergenceDecoder, iid_noise: bool) -> Candidate | None:
    # Solving the key itself makes the answer the same whichever of several like tables came first.
    table = rounded(table)
    table /= table.sum(axis=(1, 2, 3), keepdims=True)
    floor = mld_floor(table.sum(axis=3)) if decoder.scores_information and iid_noise else 0.0
    best = None
    for candidate in candidates(table, decoder):
        if best is None or candidate.cost < best.cost:
            best = candidate
        if best.cost <= floor * (1 + 1e-8):
            return Candidate(floor if best.cost else 0.0, best.laws)
    return best


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.linalg.norm(np.sqrt(first) - np.sqrt(second)))


def _work(cells: int) -> float:
    """The cost of one search, relative to a small one: SLSQP's linear algebra takes over as tables grow."""
    return 1 + (cells / 16) ** 3


def _too_many_cells(model: Model, limit: int) -> str:
    return f"k={model.k} columns of {model.alphabet} symbols make a table past the limit of {limit} cells"
