"""A model of a pilot study in which the columns outside S are iid noise.

The best of many sets looks better than it is. So a column counts only if it beats what the search would find
in noise, and the gap between the classes is shrunk to what that selection leaves.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.stats import ncx2

from salexp._util.cores import cores
from salexp.analysis.decoding import decode_dataset
from salexp.analysis.measures import counts_of
from salexp.analysis.ranking import information_for, minus_log_p_value
from salexp.decoders.mld import Mld
from salexp.errors import notices
from salexp.models.divergences import js
from salexp.models.model import Model, table_cells, table_model
from salexp.tables.dataset import Dataset

LEVEL = 0.01


def iid_fit(data: Dataset, k: int) -> Model:
    """The pilot's best k-set as the salient one, among iid noise like its other columns."""
    varying, d = data.varying(), len(data.names)
    best = decode_dataset(varying, k, Mld(), top=1, permutations=None, jobs=cores())
    counts = counts_of(varying, best.columns)
    # The chi-square law is too kind to sparse tables, so the permutation test must agree with it.
    by_chance = best.p_value is not None and best.p_value > max(LEVEL, 1 / (best.permutations + 1))
    real = [] if by_chance else _real_columns(counts, d)
    shrinkage = _shrinkage(_margin(counts, real), d, len(real)) if real else 0.0
    say_what_is_salient([str(best.subset[i]) for i in real] if shrinkage else [], k)

    noise = noise_law(data, np.flatnonzero(data.observed > 1)[list(best.columns)].tolist())
    if not shrinkage:
        return without_signal(noise, d, k)
    laws = shrunk(_margin(counts, real), shrinkage)
    for axis in set(range(k)) - set(real):
        laws = laws * shrunk(_margin(counts, [axis]), 0.0)
    return padded_model(laws, noise, d)


def say_what_is_salient(names: Sequence[str], k: int) -> None:
    if not names:
        notices.warning("family=fitted finds no signal: no set is better than the luck of the search")
    elif len(names) < k:
        notices.warning(
            f"family=fitted finds signal only in {', '.join(names)}, so no n singles out {k} columns; "
            f"try k={len(names)}"
        )
    else:
        notices.info(f"family=fitted takes {', '.join(names)} as salient")


def without_signal(noise: np.ndarray, d: int, k: int) -> Model:
    """The model in which every column is `noise`."""
    noise = np.pad(noise, (0, max(0, 2 - len(noise))))
    table_cells(len(noise), k)
    nothing = reduce(np.kron, [noise] * k)
    return table_model(nothing, nothing, noise, d=d, k=k)


def padded_model(laws: np.ndarray, noise: np.ndarray, d: int) -> Model:
    """The model of ``laws[class, *symbols]`` and `noise`, in the largest of their alphabets."""
    alphabet, k = max(2, len(noise), *laws.shape[1:]), laws.ndim - 1
    table_cells(alphabet, k)
    laws = np.pad(laws, [(0, 0), *((0, alphabet - size) for size in laws.shape[1:])])
    return table_model(laws[0], laws[1], np.pad(noise, (0, alphabet - len(noise))), d=d, k=k)


def _margin(counts: np.ndarray, kept: list[int]) -> np.ndarray:
    return counts.sum(
        axis=tuple(1 + axis for axis in range(counts.ndim - 1) if axis not in kept), keepdims=True
    )


def _information(counts: np.ndarray) -> float:
    p, q = counts.reshape(2, -1)
    return float(js(p / p.sum(), q / q.sum(), p.sum() / counts.sum()))


def _real_columns(counts: np.ndarray, d: int) -> list[int]:
    """Drop, weakest first, each column that adds no more than the best of d noise columns might."""
    kept = list(range(counts.ndim - 1))
    while kept:
        whole, added = _margin(counts, kept), {}
        for axis in kept:
            rest = _margin(counts, [other for other in kept if other != axis])
            freedom = (whole.size - rest.size) // 2
            added[axis] = minus_log_p_value(
                _information(whole) - _information(rest), freedom + 1, counts.sum()
            )
        weakest = min(added, key=added.__getitem__)
        if added[weakest] > math.log(d / LEVEL):
            break
        kept.remove(weakest)
    return kept


def _shrinkage(counts: np.ndarray, d: int, k: int) -> float:
    """The factor on P - Q at which the information seen is the median, given that it passed the bar."""
    rows, cells = counts.sum(), counts.size // 2
    seen = 2 * rows * _information(counts)
    bar = 2 * rows * information_for(math.log(math.comb(d, k)) - math.log(LEVEL), cells, rows)

    def excess(signal: float) -> float:
        return ncx2.sf(seen, cells - 1, signal) - ncx2.sf(bar, cells - 1, signal) / 2

    if seen <= bar or excess(1e-9) >= 0:
        return 0.0
    return math.sqrt(brentq(excess, 1e-9, seen) / seen) if excess(seen) > 0 else 1.0


def shrunk(counts: np.ndarray, shrinkage: float) -> np.ndarray:
    """Each class's law, drawn towards the pooled one. One pseudo-row keeps unseen cells possible."""
    axes = tuple(range(1, counts.ndim))
    counts = counts + 2 / counts.size
    pooled = counts.sum(axis=0) / counts.sum()
    return pooled + shrinkage * (counts / counts.sum(axis=axes, keepdims=True) - pooled)


def noise_law(data: Dataset, salient: Sequence[int]) -> np.ndarray:
    """The mean law, commonest symbol first, of the other columns that have the most usual alphabet."""
    others = (
        np.setdiff1d(np.arange(len(data.names)), salient)
        if len(data.names) > len(salient)
        else np.array(salient)
    )
    alphabet = np.bincount(data.observed[others]).argmax()
    usual = others[data.observed[others] == alphabet]
    counts = data.symbol_counts()[:alphabet, usual]
    totals = np.sort(counts, axis=0)[::-1].sum(axis=1)
    return totals / totals.sum()
