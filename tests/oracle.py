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
