"""Brute-force decoders, written from the definitions and sharing no code with salexp."""

import itertools
import math

import numpy as np
from scipy.special import logsumexp, rel_entr, xlogy

TIE = 1e-12


def counts(rows, subset, alphabets):
    shape = [int(alphabets[column]) for column in subset]
    cells = np.ravel_multi_index(rows[:, list(subset)].T.astype(int), shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


def law(rows, subset, alphabets, smoothing=0.0):
    table = counts(rows, subset, alphabets)
    return (table + smoothing / table.size) / (len(rows) + smoothing)


def score(name, x, y, subset, alphabets, smoothing=0.0, model=None):
    p, q = (law(rows, subset, alphabets, smoothing) for rows in (x, y))
    if name == "esd":
        return rel_entr(p, q).sum()
    if name == "esd_sym":
        return rel_entr(p, q).sum() + rel_entr(q, p).sum()
    if name == "mld":
        share = len(x) / (len(x) + len(y))
        mixture = share * p + (1 - share) * q
        return share * rel_entr(p, mixture).sum() + (1 - share) * rel_entr(q, mixture).sum()
    noise = np.log(model.noise)[np.vstack([x, y])[:, list(subset)]].sum()
    orderings = [
        sum(xlogy(counts(rows, order, alphabets), model.salient[c]).sum() for c, rows in enumerate((x, y)))
        for order in itertools.permutations(subset)
    ]
    with np.errstate(divide="ignore"):
        return (logsumexp(orderings) - noise) / (len(x) + len(y))


def all_scores(name, x, y, k, alphabets, **options):
    subsets = itertools.combinations(range(x.shape[1]), k)
    return {subset: score(name, x, y, subset, alphabets, **options) for subset in subsets}


def every_information(x, y, k, alphabet):
    """All k-sets in order, and their `mld` scores: the last two columns' tables are a matrix product."""
    d, subsets, scores = x.shape[1], [], []
    for outer in itertools.combinations(range(d - 2), k - 2):
        first, total = max(outer, default=-1) + 1, 0.0
        for symbols in itertools.product(range(alphabet), repeat=k - 2):
            kept = (rows[(rows[:, list(outer)] == symbols).all(axis=1), first:] for rows in (x, y))
            shown = (
                (rows[..., None] == range(alphabet)).reshape(len(rows), (d - first) * alphabet)
                for rows in kept
            )
            a, b = ((own.T @ own).astype(float) for own in (own.astype(np.float32) for own in shown))
            terms = xlogy(a, a) + xlogy(b, b) - xlogy(a + b, a + b)
            total += terms.reshape(d - first, alphabet, d - first, alphabet).sum(axis=(1, 3))
        subsets += [(*outer, *pair) for pair in itertools.combinations(range(first, d), 2)]
        scores.append(total[np.triu_indices(d - first, 1)])
    rows = len(x) + len(y)
    entropy = xlogy(rows, rows) - xlogy(len(x), len(x)) - xlogy(len(y), len(y))
    return subsets, (entropy + np.concatenate(scores)) / rows


def best(scores):
    top = max(scores.values())
    return top, {subset for subset, value in scores.items() if value >= top - TIE}


def subtree_weights(parents, node_weights, edge_weights, k):
    """The weight of every connected k-set of the tree in which node i > 0 hangs from parents[i]."""
    weights = {}
    for nodes in itertools.combinations(range(len(parents)), k):
        edges = [node for node in nodes if node and parents[node] in nodes]
        if len(edges) == k - 1:
            weights[nodes] = sum(node_weights[list(nodes)]) + sum(edge_weights[edges])
    return weights


def information(x, y, pair, alphabets, smoothing=0.0):
    laws = (law(rows, pair, alphabets, smoothing) for rows in (x, y))
    return sum(rel_entr(joint, np.outer(joint.sum(1), joint.sum(0))).sum() for joint in laws)
