"""What is reported of one set of columns, on the rows that are complete for it and given the strata."""

import math
from collections.abc import Sequence

import numpy as np

from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.ties import TIE
from salexp.tables.dataset import Dataset
from salexp.tables.strata import cells_of

_NEGLIGIBLE = 0.01  # in nats, or as a share


def counts_of(data: Dataset, columns: Sequence[int]) -> np.ndarray:
    """The table of those columns over all strata, as ``[class, *symbols]``."""
    return _stratum_counts(data, columns, np.zeros_like(data.strata))[:, 0].reshape(
        2, *data.observed[list(columns)]
    )


def _stratum_counts(data: Dataset, columns: Sequence[int], strata: np.ndarray) -> np.ndarray:
    """As ``[class, stratum, cell]``."""
    shape, is_complete = (2, strata.max() + 1, *data.observed[list(columns)]), data.is_complete(columns)
    codes = np.column_stack([~data.in_p, strata, data.codes(columns)])[is_complete]
    counts = np.bincount(np.ravel_multi_index(tuple(codes.T), shape), minlength=math.prod(shape))
    return counts.reshape(*shape[:2], -1)


def divergence(data: Dataset, columns: Sequence[int], decoder: DivergenceDecoder) -> float:
    """The decoder's score, averaged over the strata by their rows. A stratum of one class scores 0."""
    counts, total = _stratum_counts(data, columns, data.strata), 0.0
    for p, q in zip(*counts, strict=True):
        if (n_p := p.sum()) and (n_q := q.sum()):
            laws = decoder.empirical_law(p, n_p), decoder.empirical_law(q, n_q)
            total += (n_p + n_q) * float(decoder.score(*laws, n_p / (n_p + n_q)))
    return total / max(counts.sum(), 1)


def entropies(
    data: Dataset, columns: Sequence[int], others: Sequence[int] = (), in_p: np.ndarray | None = None
) -> tuple[float, float]:
    """The class's entropy given the strata and `others`, and given `columns` as well."""
    is_complete, before, after = _cells(data, columns, others)
    in_p = (data.in_p if in_p is None else in_p)[is_complete]
    return _entropy(before, in_p), _entropy(after, in_p)


def _cells(
    data: Dataset, columns: Sequence[int], others: Sequence[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which rows are complete; their cells of the strata and `others`; and those split by `columns`."""
    is_complete = data.is_complete([*others, *columns])
    before = cells_of(np.column_stack([data.strata, data.codes(others)])[is_complete])
    return is_complete, before, cells_of(np.column_stack([before, data.codes(columns)[is_complete]]))


def information(
    data: Dataset, columns: Sequence[int], others: Sequence[int] = (), in_p: np.ndarray | None = None
) -> float:
    """The mutual information of `columns` with the class, given the strata and `others`, in nats."""
    before, after = entropies(data, columns, others, in_p)
    return before - after if before - after > TIE / 100 else 0.0


def share_of_entropy(data: Dataset, columns: Sequence[int]) -> float:
    """How much of the class's entropy, given the strata, those columns remove."""
    before, after = entropies(data, columns)
    return max(1 - after / before, 0.0) if before > 0 else 0.0


def share_by_chance(data: Dataset, columns: Sequence[int]) -> float:
    """The mean of `share_of_entropy` with shuffled labels, which is far from 0 where cells hold few rows."""
    before, _ = entropies(data, columns)
    return information_by_chance(data, columns) / before if before > 0 else 0.0


def information_by_chance(data: Dataset, columns: Sequence[int], others: Sequence[int] = ()) -> float:
    """The mean of `information` over all shuffles of the labels within the strata and the cells of `others`.

    It is exact, since the number of P's rows in each cell is then hypergeometric.
    """
    is_complete, before, after = _cells(data, columns, others)
    if not (columns and is_complete.any()):
        return 0.0
    in_p, sizes = data.in_p[is_complete], np.bincount(after)
    parents = np.zeros_like(sizes)
    parents[after] = before
    # One term for each cell, and each count `a` of P's among its `n` rows that leaves it mixed.
    cells = np.repeat(np.arange(len(sizes)), sizes - 1)
    a, n = 1 + np.arange(len(cells)) - np.searchsorted(cells, cells), sizes[cells]
    p, q = (np.bincount(before, own).astype(int)[parents[cells]] for own in (in_p, ~in_p))
    a, n, p, q = np.array([a, n, p, q])[:, (a <= p) & (n - a <= q)]
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, len(in_p) + 1))))

    def log_choose(total: np.ndarray, part: np.ndarray) -> np.ndarray:
        return log_factorial[total] - log_factorial[part] - log_factorial[total - part]

    chances = np.exp(log_choose(p, a) + log_choose(q, n - a) - log_choose(p + q, n))
    left = float(chances @ (a * np.log(n / a) + (n - a) * np.log(n / (n - a)))) / len(in_p)
    return max(_entropy(before, in_p) - left, 0.0)


def is_mostly_bias(figure: float, by_chance: float) -> bool:
    """Whether shuffled labels give over half of an information or a share, and enough to mislead."""
    return by_chance > max(figure / 2, _NEGLIGIBLE)


def shuffled(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A uniform permutation of the rows that keeps each in its stratum."""
    rows = rng.permutation(len(strata))
    if strata.any():
        rows[np.argsort(strata, kind="stable")] = rows[np.argsort(strata[rows], kind="stable")]
    return rows


def _entropy(cells: np.ndarray, in_p: np.ndarray) -> float:
    rows, a = np.bincount(cells), np.bincount(cells, in_p)
    nats = (own @ np.log(rows / np.maximum(own, 1)) for own in (a, rows - a))
    return float(sum(nats)) / max(len(cells), 1)
