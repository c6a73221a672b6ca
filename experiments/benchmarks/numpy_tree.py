"""Tuned NumPy and SciPy trials of the tree decoder on the default binary `tree` family."""

import time

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import rel_entr

from salexp import Model


def trial(model: Model, parents: np.ndarray, flips: np.ndarray, n: int, rng: np.random.Generator) -> bool:
    d, k = model.d, model.k
    columns = rng.random((d, 2, n), np.float32) < flips[:, :, None]
    for column in range(1, d):
        columns[column] ^= columns[parents[column]]
    rows = columns.transpose(1, 0, 2).astype(np.float32)
    both = (rows @ rows.swapaxes(1, 2)).astype(np.int32)
    ones = both.diagonal(axis1=1, axis2=2)

    counts = np.arange(n + 1)
    x_log_x = (counts * np.log(np.maximum(counts, 1))).astype(np.float32)
    weights = np.zeros((d, d), np.float32)
    for pair, single in zip(both, ones, strict=True):
        one_sided = single[:, None] - pair
        half = x_log_x.take(one_sided) - (x_log_x[single] + x_log_x[n - single])[:, None]
        weights += half + half.T + x_log_x.take(pair) + x_log_x.take(n - single - one_sided)
    # While strong edges span the tree it has no weak ones, and sorting those is most of SciPy's time.
    np.fill_diagonal(weights, -np.inf)
    for bar in (np.partition(weights, -2, axis=1)[:, -2].min(), -np.inf):
        tree = minimum_spanning_tree(np.triu(np.where(weights >= bar, weights.max() + 1 - weights, 0), 1))
        if tree.nnz == d - 1:
            break
    order, above = breadth_first_order(tree, 0, directed=False)
    above[0] = 0

    joint = both[:, np.arange(d), above]
    cells = np.array([joint, ones - joint, ones[:, above] - joint, n - ones - ones[:, above] + joint]) / n
    node = rel_entr(*np.array([ones, n - ones]).swapaxes(0, 1) / n).sum(axis=0)
    edge = np.minimum(rel_entr(cells[:, 0], cells[:, 1]).sum(axis=0), 1e9) - node - node[above]

    best = np.full((d, 2 * k + 1), -np.inf)  # by size, after k entries of padding
    best[:, k + 1] = node
    shifted = k + np.arange(k + 1)[:, None] - np.arange(k + 1)
    taken = np.zeros((d, k + 1), np.intp)
    for child in order[:0:-1]:
        gains = best[child, k:] + edge[child]
        gains[0] = 0
        options = best[above[child]].take(shifted) + gains
        taken[child], best[above[child], k:] = options.argmax(axis=1), options.max(axis=1)
    wanted = np.zeros(d, np.intp)
    wanted[best[:, -1].argmax()] = k
    for child in order[1:].tolist():
        if wanted[above[child]] > 1:
            wanted[child] = taken[child, wanted[above[child]]]
            wanted[above[child]] -= wanted[child]
    return not wanted[:k].all()


def measure(model: Model, n: int, seconds: float = 3.0) -> tuple[float, float, int]:
    """Seconds per trial, the error rate and the trials run."""
    parents = np.array([0, *(node.parents[0] for node in model.nodes[1:])])
    flips = np.array([[0.5, 0.5], *(node.laws[:, 0, 1] for node in model.nodes[1:])], np.float32)
    rng, errors, started = np.random.default_rng(0), [], time.perf_counter()
    while time.perf_counter() - started < seconds:
        errors.append(trial(model, parents, flips, n, rng))
    return (time.perf_counter() - started) / len(errors), float(np.mean(errors)), len(errors)
