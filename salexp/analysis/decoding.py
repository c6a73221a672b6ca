"""Finding the k columns that tell two classes apart in one data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from salexp.decoders.base import Decoder, PythonDecoder
from salexp.decoders.costs import SearchSize, check_memory, round_budget
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.errors import InputError
from salexp.models.model import MAX_TABLE_CELLS
from salexp.tables.dataset import Dataset

PERMUTATION_SECONDS = 3.0
FEWEST_PERMUTATIONS, MOST_PERMUTATIONS = 19, 9999
MAX_SEARCHED_CELLS = 16 * MAX_TABLE_CELLS  # in the table of one set
_WAY_OUT = "lower k, leave columns out, or use decoder=greedy, marginal or tree"

Label = Any  # a column's name or number; a data frame's may be of any type
Ranking = Literal["tail", "score"]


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
        How many were run.
    ranked_by : str
        "score", or "tail" where tables of different sizes were ranked by their chi-square tail probability.
    notes : tuple of str
        Each decision made in coding the table.
    columns : tuple of int
        The subset's positions among the candidate columns.

    Examples
    --------
    Columns 0 and 2 agree in one class and differ in the other, so together they tell the class: ln 2 nats.

    >>> import salexp
    >>> x = [[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]]
    >>> y = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]
    >>> best = salexp.decode(x, y, k=2)
    >>> best.subset, round(best.score, 4), best.ties
    ((0, 2), 0.6931, 1)
    >>> [score for subset, score in best.runners_up]
    [0.0, 0.0]
    """

    subset: tuple[Label, ...]
    score: float
    ties: int | None
    runners_up: tuple[tuple[tuple[Label, ...], float], ...] = field(repr=False)
    p_value: float | None
    permutations: int = field(repr=False)
    ranked_by: Ranking = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    columns: tuple[int, ...] = field(repr=False)


def decode_dataset(
    data: Dataset,
    k: int,
    decoder: Decoder,
    *,
    labels: Sequence[Label] | None = None,
    top: int = 10,
    permutations: int | None = 0,
    rank: Ranking = "tail",
    seed: int = 0,
    jobs: int = 1,
) -> Decoded:
    """Search `data`, whose columns are called `labels`. `permutations=None` runs a few seconds' worth."""
    seconds = _checked_seconds(data, k, decoder)
    # Loading numba takes a moment, which a refused search is spared.
    from salexp.analysis.searching import searcher_for

    searcher = searcher_for(data, k, decoder, by_tail=rank == "tail", seed=seed, jobs=jobs)
    (best, *others), ties = searcher.best(top, seconds)
    per_permutation = seconds + 1e-4 + searcher.rows * (3e-8 + 1e-10 * data.alphabets.sum())
    if permutations is None:
        permutations = _affordable_permutations(per_permutation)
    p_value = None
    if permutations:
        p_value = (1 + searcher.reached_by_chance(best, permutations, per_permutation)) / (1 + permutations)
    labels = data.names if labels is None else labels

    def named(columns: tuple[int, ...]) -> tuple[Label, ...]:
        return tuple(labels[column] for column in columns)

    return Decoded(
        subset=named(best.columns),
        score=best.score,
        ties=ties,
        runners_up=tuple((named(other.columns), other.score) for other in others),
        p_value=p_value,
        permutations=permutations,
        ranked_by="tail" if searcher.sizes else "score",
        notes=data.notes,
        columns=best.columns,
    )


def _affordable_permutations(seconds_each: float) -> int:
    """One less than a round number, so that the least p-value is round; 0 if too few fit in the time."""
    affordable = PERMUTATION_SECONDS / seconds_each
    if 2 * affordable < FEWEST_PERMUTATIONS:
        return 0
    return round_budget(affordable, FEWEST_PERMUTATIONS + 1, MOST_PERMUTATIONS + 1) - 1


def _checked_seconds(data: Dataset, k: int, decoder: Decoder) -> float:
    """Refuse a search that cannot be done, and otherwise guess its seconds."""
    d, rows = len(data.names), len(data.p) + len(data.q)
    if k > d:
        raise InputError(f"k={k} is more than the d={d} candidate columns")
    if decoder.needs_model:
        raise InputError(
            f"decoder={decoder.name} needs the true model, which a table of data lacks; use decoder=mld"
        )
    typical = max(2, round(float(data.alphabets.mean())))
    size = SearchSize(alphabet=typical, d=d, k=k, rows=rows)
    decoder.check(size, _WAY_OUT)
    work = decoder.work(size)
    check_memory(work.bytes(), f"d={d} columns", _WAY_OUT)
    if isinstance(decoder, ExhaustiveDecoder):
        _check_largest_table(data, k)
    return work.seconds + 5e-3 if isinstance(decoder, PythonDecoder) else work.seconds


def _check_largest_table(data: Dataset, k: int) -> None:
    largest = np.argsort(-data.alphabets, kind="stable")[:k]
    if (cells := math.prod(data.alphabets[largest].tolist())) > MAX_SEARCHED_CELLS:
        names = ", ".join(data.names[column] for column in largest)
        raise InputError(
            f"the columns {names} make a table of {cells} cells, past the limit of {MAX_SEARCHED_CELLS}; "
            f"{_WAY_OUT}"
        )


def counts_of(data: Dataset, columns: tuple[int, ...]) -> np.ndarray:
    """The table of those columns, as ``[class, *symbols]``."""
    shape = data.alphabets[list(columns)].tolist()
    cells = (np.ravel_multi_index(tuple(rows[:, list(columns)].T), shape) for rows in (data.p, data.q))
    return np.stack([np.bincount(own, minlength=math.prod(shape)) for own in cells]).reshape(2, *shape)
