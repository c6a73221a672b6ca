"""What is reported of one set of columns, on the rows that are complete for it and given the strata."""

import math
from collections.abc import Sequence

import numpy as np

from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.ties import TIE
from salexp.tables.dataset import Dataset
from salexp.tables.strata import cells_of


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
    is_complete = data.is_complete([*others, *columns])
    in_p = (data.in_p if in_p is None else in_p)[is_complete]
    before = cells_of(np.column_stack([data.strata, data.codes(others)])[is_complete])
    after = cells_of(np.column_stack([before, data.codes(columns)[is_complete]]))
    return _entropy(before, in_p), _entropy(after, in_p)


def information(
    data: Dataset, columns: Sequence[int], others: Sequence[int] = (), in_p: np.ndarray | None = None
) -> float:
    """The mutual information of `columns` with the class, given the strata and `others`, in nats."""
    before, after = entropies(data, columns, others, in_p)
    return before - after if before - after > TIE / 100 else 0.0


def share_of_entropy(data: Dataset, columns: Sequence[int], in_p: np.ndarray | None = None) -> float:
    """How much of the class's entropy, given the strata, those columns remove."""
    before, after = entropies(data, columns, in_p=in_p)
    return max(1 - after / before, 0.0) if before > 0 else 0.0


def share_by_chance(data: Dataset, columns: Sequence[int], seed: int) -> float:
    """The mean of `share_of_entropy` with shuffled labels, which is far from 0 where cells hold few rows."""
    rng = np.random.default_rng(seed)
    shuffles = (
        data.in_p[shuffled(data.strata, rng)] for _ in range(min(5 + 20_000 // len(data.strata), 100))
    )
    return float(np.mean([share_of_entropy(data, columns, in_p) for in_p in shuffles]))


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
