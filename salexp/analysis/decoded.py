"""The answer for one data set."""

from dataclasses import dataclass, field
from typing import Any, Literal

Label = Any  # a column's name or number; a data frame's may be of any type
Ranking = Literal["tail", "score"]


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """What one column of the best set adds to the others.

    Attributes
    ----------
    column : str or int
        Its name or number.
    others : tuple
        The columns that it is tested given: the rest of the set, less those that failed before it.
    adds : float
        Its mutual information with the class given those, in nats.
    adds_by_chance : float
        The mean of that with the labels shuffled among the rows that agree on `others` and `given`.
    p_value : float
        For that, adjusted for the search. It is never shown as less than 1e-300.
    stand_ins : dict
        Its near-copies, each with its r² or the like, the closest first.

    Examples
    --------
    >>> import salexp
    >>> x, y = [[0, 0, 0], [0, 0, 1]] * 20, [[1, 1, 0], [1, 1, 1]] * 20
    >>> (only,) = salexp.decode(x, y).contributions
    >>> round(only.adds, 4), only.p_value < 1e-15, sorted([only.column, *only.stand_ins])
    (0.6931, True, [0, 1])
    """

    column: Label
    others: tuple[Label, ...]
    adds: float
    adds_by_chance: float
    p_value: float
    stand_ins: dict[Label, float] = field(hash=False)


@dataclass(frozen=True, kw_only=True)
class Decoded:
    """The best set of columns.

    Attributes
    ----------
    subset : tuple
        Its columns, in the table's order: names where the table has them, else numbers.
        Without k it may be empty.
    supported : tuple
        Those of them that add more to the others than noise would. Only these are findings.
    contributions : tuple of Contribution
        For each column of `subset`, what it adds, its p-value and its stand-ins.
    score : float
        The decoder's score in nats, on the rows that are complete for the set and conditional on `given`.
        For `mld` and `stepwise` it is the mutual information with the class.
    share : float
        That mutual information as a share of the class's entropy.
    share_by_chance : float
        The mean of that with shuffled labels. If it is near `share`, that and `score` are no effect sizes.
    ties : int or None
        The number of sets that share first place, 1 if no other does; None if the decoder is not exhaustive.
    runners_up : tuple of (subset, score)
        The next best sets, in order, apart from those that only swap a column for a stand-in.
    evidence : tuple of float
        What the sets are ranked by: the best one's, then each runner-up's.
    p_value : float or None
        The chance under shuffled labels that the search does as well, if permutations were run.
        It is at least 1/(`permutations` + 1).
    p_bound : float
        Bonferroni's bound on the p-value for there being any signal, which has no such floor.
    permutations : int
        How many were run. They stop once so many have done as well that `p_value` cannot be small.
    ranked_by : str
        "score" if the order is that of the scores, or "tail" where sets differ in their cells or rows.
    notes : tuple of str
        Each decision made in coding and searching the table.
    columns : tuple of int
        The subset's positions among the candidate columns.

    Examples
    --------
    Columns 0 and 2 agree in one class and differ in the other, so together they tell the class: ln 2 nats.
    Eight rows are too few to rule out luck.

    >>> import salexp
    >>> x = [[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]]
    >>> y = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]
    >>> best = salexp.decode(x, y, k=2)
    >>> best.subset, round(best.score, 4), best.ties, best.supported
    ((0, 2), 0.6931, 1, ())
    >>> [score for subset, score in best.runners_up]
    [0.0, 0.0]
    >>> salexp.decode(5 * x, 5 * y, k=3).supported
    (0, 2)
    """

    subset: tuple[Label, ...]
    supported: tuple[Label, ...]
    contributions: tuple[Contribution, ...] = field(repr=False)
    score: float
    share: float = field(repr=False)
    share_by_chance: float = field(repr=False)
    ties: int | None
    runners_up: tuple[tuple[tuple[Label, ...], float], ...] = field(repr=False)
    evidence: tuple[float, ...] = field(repr=False)
    p_value: float | None
    p_bound: float
    permutations: int = field(repr=False)
    ranked_by: Ranking = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    columns: tuple[int, ...] = field(repr=False)
