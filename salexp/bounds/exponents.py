"""Error exponents (Proposition 2): the least J over the rivals at each overlap, and where it is reached."""

import math
from dataclasses import dataclass

import numpy as np

from salexp.bounds.floors import mld_floor
from salexp.bounds.projection import candidates, distinct_cells, normalised
from salexp.bounds.rivals import kept_by, rivals, union_table
from salexp.bounds.screening import Candidate, rank
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.errors import InputError
from salexp.models.caching import by_laws, by_rivals, by_table, cached
from salexp.models.model import Model, rounded

MAX_EXPONENT_CELLS = 32
MAX_EXPONENT_RIVALS = 130
MAX_EXPONENT_WORK = 1200
MAX_MINIMISER_CELLS = 64


@dataclass(frozen=True, kw_only=True)
class Exponents:
    """`by_overlap[l]` is the least J over rivals that keep l salient columns, and None if there are none.

    `least` is the decoder's exponent C. If it is not computed, all are None and `reason` says why.
    """

    by_overlap: tuple[float | None, ...]
    least: float | None = None
    reason: str | None = None


def no_exponents(model: Model, reason: str) -> Exponents:
    return Exponents(by_overlap=(None,) * model.k, reason=reason)


@cached(by_rivals)
def exponents(model: Model, decoder: DivergenceDecoder) -> Exponents:
    """The error exponents of an unsmoothed exhaustive decoder.

    For a rival S′ and U = S ∪ S′, J = min D(P′‖P_U) + D(Q′‖Q_U) over the laws at which S′ scores at least as
    much as S. Each value is the best that a search attains, and so an upper estimate.

    Parameters
    ----------
    model : Model
        Whether it is too large for a search depends on its size alone.
    decoder : DivergenceDecoder

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> round(exponents(parity(d=10), Mld()).least, 4)
    0.0344
    """
    if model.k == model.d:
        return no_exponents(model, "k = d, so there is no rival")
    if model.pilot:
        return no_exponents(model, "the columns that are copied from a pilot have no tables to search")
    if model.alphabet**model.k > MAX_EXPONENT_CELLS:
        return no_exponents(model, _too_many_cells(model, MAX_EXPONENT_CELLS))
    sets = rivals(model, MAX_EXPONENT_RIVALS)
    if sets is None:
        return no_exponents(model, f"there are more kinds of rival than the limit of {MAX_EXPONENT_RIVALS}")
    tables = [union_table(model, rival) for rival in sets]
    work = sum(_work(table, decoder) for table in {by_table(table): table for table in tables}.values())
    if work > MAX_EXPONENT_WORK:
        return no_exponents(model, f"its searches have size {work:.0f}, past a limit of {MAX_EXPONENT_WORK}")
    least: dict[int, float] = {}
    for rival, table in zip(sets, tables, strict=True):
        overlap = len(kept_by(model, rival))
        least[overlap] = min(_least_cost(table, decoder, model.iid_noise), least.get(overlap, math.inf))
    return Exponents(by_overlap=tuple(map(least.get, range(model.k))), least=min(least.values()))


@cached(by_laws, size=256)
def minimisers(model: Model, decoder: DivergenceDecoder, kept: tuple[int, ...]) -> list[Candidate]:
    """Rough local minimisers of one rival's problem, cheapest first, with their mirror images.

    They come from a fixed recipe and no optimiser, so processors agree on the list and on its order.

    Parameters
    ----------
    model : Model
        One with iid noise.
    decoder : DivergenceDecoder
    kept : tuple of int
        The salient columns that the rival keeps; its other columns are noise.

    Returns
    -------
    list of Candidate
        At most 4·A^k. Laws are ``[class, c, a, b]``: the cells, in C order, of the kept columns, the other
        salient columns and the rival's noise columns. Entries can be 0.

    Examples
    --------
    >>> from salexp.decoders.esd import Esd
    >>> from salexp.models.families import product
    >>> [round(found.cost, 3) for found in minimisers(product(d=10, k=1), Esd(), ())]
    [0.034, 0.034, 0.693, 0.693]
    """
    cells = model.alphabet**model.k
    if not model.iid_noise:
        raise InputError("minimisers need iid noise")
    if cells > MAX_MINIMISER_CELLS:
        raise InputError(_too_many_cells(model, MAX_MINIMISER_CELLS))
    table = union_table(model, (*kept, *range(model.k, 2 * model.k - len(kept))))
    found: list[Candidate] = []
    for candidate in sorted(candidates(table, decoder, rough=True), key=rank):
        if found and np.array_equal(*candidate.laws):
            continue  # P′ = Q′ always ties, but is a minimiser only when nothing beats it.
        # Laws far nearer each other than the truth are one minimiser, reached twice.
        reach = 0.2 * _distance(candidate.laws, table)
        if len(found) < 4 * cells and all(_distance(candidate.laws, other.laws) > reach for other in found):
            found.append(candidate)
    return found


@cached(by_table)
def _least_cost(table: np.ndarray, decoder: DivergenceDecoder, iid_noise: bool) -> float:
    # Solving the key itself makes the answer the same whichever of several like tables came first.
    table = normalised(rounded(table))
    floor = mld_floor(table.sum(axis=3)) if decoder.scores_information and iid_noise else 0.0
    least = math.inf
    for candidate in candidates(table, decoder):
        least = min(least, candidate.cost)
        if least <= floor * (1 + 1e-8):
            return floor if least else 0.0
    return least


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.linalg.norm(np.sqrt(first) - np.sqrt(second)))


def _work(table: np.ndarray, decoder: DivergenceDecoder) -> float:
    """The size of one rival's search: about its number of starts, weighted for large tables."""
    starts = len(distinct_cells(table)) * (len(decoder.denominators) + 2) + 3
    return starts * (1 + (table.shape[1] * table.shape[2] / 16) ** 3)


def _too_many_cells(model: Model, limit: int) -> str:
    return f"k={model.k} columns of {model.alphabet} symbols make a table past the limit of {limit} cells"
