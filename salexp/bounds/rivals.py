"""The k-sets that compete with the salient set, up to the exchange of noise or redundant columns."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from salexp._util.numerics import log_comb
from salexp.models.model import Model


def overlaps(model: Model) -> range:
    """The numbers of salient columns that a rival can keep.

    Parameters
    ----------
    model : Model

    Examples
    --------
    >>> from salexp.models.families import parity
    >>> overlaps(parity(d=4, k=3))
    range(2, 3)
    """
    return range(max(0, 2 * model.k - model.d), model.k)


def log_rival_count(model: Model, overlap: int) -> float:
    """ln C(k,l)·C(d−k,k−l), the number of rivals that keep l = `overlap` salient columns."""
    return log_comb(model.k, overlap) + log_comb(model.d - model.k, model.k - overlap)


def rivals(model: Model, limit: int, others: Sequence[int] | None = None) -> list[tuple[int, ...]] | None:
    """One rival of each kind, or None if there are over `limit`, or some are copied from a pilot.

    Rivals draw on S, on iid noise, and on `others`: by default every other column that has a node.
    """
    if model.pilot:
        return None
    k, first_noise = model.k, len(model.nodes)
    pool = [*range(k), *(range(k, first_noise) if others is None else others)]
    # Columns left out of the pool stand in as noise, so every size of rival that exists is there.
    sizes = range(max(0, k - (model.d - len(pool))), k + 1)
    count = 0
    for size in sizes:
        count += math.comb(len(pool), size)
        if count > limit + 1:
            return None
    sets = (
        (*own, *range(first_noise, first_noise + k - size))
        for size in sizes
        for own in combinations(pool, size)
    )
    return [rival for rival in sets if rival[-1] >= k]


def kept_by(model: Model, rival: Sequence[int]) -> list[int]:
    """The salient columns of a rival."""
    return [column for column in rival if column < model.k]


def informative_columns(model: Model) -> list[int]:
    """Columns outside S among which the rival of largest divergence can be found.

    Where those nodes have one parent each, a child of S says more than all its descendants together, and
    a rival has room for only k of any identical children.
    """
    others = range(model.k, len(model.nodes))
    if model.redundant or any(len(model.nodes[column].parents) > 1 for column in others):
        return list(others)
    seen: Counter[tuple[int, bytes]] = Counter()
    chosen = []
    for column in others:
        node = model.nodes[column]
        if node.parents and node.parents[0] < model.k:
            kind = node.parents[0], node.laws.tobytes()
            seen[kind] += 1
            if seen[kind] <= model.k:
                chosen.append(column)
    return chosen


def split_table(model: Model, kept: Sequence[int]) -> np.ndarray:
    """P_S and Q_S as ``[class, cell of kept, cell of the other salient columns]``.

    Parameters
    ----------
    model : Model
    kept : sequence of int
        Salient columns.

    Examples
    --------
    >>> from salexp.models.families import parity
    >>> split_table(parity(d=9, k=3), [1]).shape
    (2, 2, 4)
    """
    order = [*kept, *(column for column in range(model.k) if column not in kept)]
    return model.salient.transpose(0, *np.add(order, 1)).reshape(2, model.alphabet ** len(kept), -1)


def union_table(model: Model, rival: Sequence[int]) -> np.ndarray:
    """The laws on S ∪ S′ as ``[class, shared cell, cell of the rest of S, cell of the rest of S′]``."""
    kept = kept_by(model, rival)
    lost = [column for column in range(model.k) if column not in kept]
    gained = [column for column in rival if column >= model.k]
    side = model.alphabet ** len(lost)
    return model.marginal([*kept, *lost, *gained]).reshape(2, -1, side, side)
