"""Slow, plain statements of the definitions, and seeded awkward models to try them on."""

from itertools import product

import numpy as np
from scipy.special import rel_entr

from salexp.models.model import table_model


def joint(model):
    """P and Q on all d columns, as [class, *symbols], one cell at a time."""
    laws = np.ones((2, *[model.alphabet] * model.d))
    for row in product(range(model.alphabet), repeat=model.d):
        for column in range(model.d):
            node = model.node(column)
            laws[:, *row] *= node.laws[:, *(row[parent] for parent in node.parents), row[column]]
    return laws


def marginal(laws, columns):
    others = tuple(axis for axis in range(1, laws.ndim) if axis - 1 not in columns)
    return laws.sum(axis=others).reshape(2, -1)


def plain_score(decoder, p, q, share=0.5):
    if decoder == "mld":
        mixture = share * p + (1 - share) * q
        return (share * rel_entr(p, mixture) + (1 - share) * rel_entr(q, mixture)).sum(axis=-1)
    return (rel_entr(p, q) + (rel_entr(q, p) if decoder == "esd_sym" else 0)).sum(axis=-1)


def awkward_model(seed, *, d, k, alphabet=2):
    """By turns plain, with a zero in Q, in P and in both, with skewed noise, and with P = Q."""
    rng = np.random.default_rng(seed)
    p, q = rng.dirichlet(np.ones(alphabet**k), 2)
    noise = rng.dirichlet(np.full(alphabet, 3.0))
    kind = seed % 7
    if kind in (1, 3):
        q[0] = 0
    if kind in (2, 3):
        p[0] = 0
    if kind in (4, 5):
        noise[-1] = (1e-4, 0)[kind - 4]
    if kind == 6:
        q = p
    return table_model(p / p.sum(), q / q.sum(), noise / noise.sum(), d=d, k=k)
