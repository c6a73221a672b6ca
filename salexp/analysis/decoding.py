"""Finding the k columns that tell two classes apart in one data set."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from salexp.decoders.base import Decoder, PythonDecoder
from salexp.decoders.costs import SearchSize, check_memory, round_budget
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.errors import InputError
from salexp.models.model import MAX_TABLE_CELLS
from salexp.tables.dataset import Dataset

PERMUTATION_SECONDS = 3.0
FEWEST_PERMUTATIONS, MOST_PERMUTATIONS = 19, 9999
MAX_CELLS = 16 * MAX_TABLE_CELLS


@dataclass(frozen=True)
class Decoded:
    """The best set of columns.

    Attributes
    ----------
    subset : tuple
        Its columns, in the table's order: names where the table has them, else numbers.
    score : float
        The decoder's score in nats; for `mld`, the set's mutual information with the class.
    ties : int or None
        The number of sets that share first place, 1 if it is unique; None if the decoder is not exhaustive.
    runners_up : tuple of (subset, score)
        The next best sets, in order.
    p_value : float or None
        The chance under random labels that the best of *all* sets does as well, if permutations were run.
    permutations : int
    ranked_by : str
        "score", or "tail" where tables of different sizes were ranked by their chi-square tail probability.
    notes : tuple of str
        Each decision made in coding the table.
    """

    subset: tuple[Any, ...]
    score: float
    ties: int | None
    runners_up: tuple[tuple[tuple[Any, ...], float], ...] = field(repr=False)
    p_value: float | None
    permutations: int = field(repr=False)
    ranked_by: str = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    columns: tuple[int, ...] = field(repr=False)  # of the subset, among the candidates


def decode_dataset(
    data: Dataset,
    k: int,
    decoder: Decoder,
    *,
    labels: Any = None,
    top: int = 10,
    permutations: int | None = 0,
    rank: str = "tail",
    seed: int = 0,
    jobs: int = 1,
) -> Decoded:
    """Search `data`, whose columns are called `labels`. `permutations=None` runs a few seconds' worth."""
    seconds = _check(data, k, decoder)
    from salexp.analysis.searching import Searcher

    searcher = Searcher(data, k, decoder, rank == "tail", seed, jobs)
    (best, *others), ties = searcher.best(top, seconds)
    per_permutation = seconds + 1e-4 + searcher.rows * (3e-8 + 1e-10 * data.alphabets.sum())
    if permutations is None:
        affordable = PERMUTATION_SECONDS / per_permutation
        enough = 2 * affordable >= FEWEST_PERMUTATIONS
        permutations = (
            round_budget(affordable, FEWEST_PERMUTATIONS + 1, MOST_PERMUTATIONS + 1) - 1 if enough else 0
        )
    p_value = None
    if permutations:
        p_value = (1 + searcher.reached_by_chance(best, permutations, per_permutation)) / (1 + permutations)
    labels = data.names if labels is None else labels

    def named(columns: tuple[int, ...]) -> tuple[Any, ...]:
        return tuple(labels[column] for column in columns)

    runners_up = tuple((named(other.columns), other.score) for other in others)
    ranked_by = "tail" if searcher.sizes else "score"
    return Decoded(
        named(best.columns),
        best.score,
        ties,
        runners_up,
        p_value,
        permutations,
        ranked_by,
        data.notes,
        best.columns,
    )


def _check(data: Dataset, k: int, decoder: Decoder) -> float:
    """Refuse a search that cannot be done, and otherwise guess its seconds."""
    d, rows = len(data.names), len(data.p) + len(data.q)
    if k > d:
        raise InputError(f"k={k} is more than the d={d} candidate columns")
    if decoder.needs_model:
        raise InputError(
            f"decoder={decoder.name} needs the true model, which a table of data lacks; use decoder=mld"
        )
    typical = max(2, round(float(data.alphabets.mean())))
    way_out = "lower k, leave columns out, or use decoder=greedy, marginal or tree"
    size = SearchSize(alphabet=typical, d=d, k=k, rows=rows)
    decoder.check(size, way_out)
    work = decoder.work(size)
    check_memory(work.bytes, f"d={d} columns", way_out)
    largest = np.argsort(-data.alphabets, kind="stable")[:k]
    if (
        isinstance(decoder, ExhaustiveDecoder)
        and (cells := math.prod(data.alphabets[largest].tolist())) > MAX_CELLS
    ):
        names = ", ".join(data.names[column] for column in largest)
        raise InputError(
            f"the columns {names} make a table of {cells} cells, past the limit of {MAX_CELLS}; {way_out}"
        )
    return work.seconds + 5e-3 if isinstance(decoder, PythonDecoder) else work.seconds


def counts_of(data: Dataset, columns: tuple[int, ...]) -> np.ndarray:
    """The table of those columns, as ``[class, *symbols]``."""
    shape = data.alphabets[list(columns)].tolist()
    cells = (np.ravel_multi_index(tuple(rows[:, list(columns)].T), shape) for rows in (data.p, data.q))
    return np.stack([np.bincount(own, minlength=math.prod(shape)) for own in cells]).reshape(2, *shape)
