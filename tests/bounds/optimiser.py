"""A second opinion on the exponents against iid noise, which shares no code with salexp.

It searches over the square roots of the laws themselves, so that it can reach empty cells, from random starts
and with gradients by complex steps.
"""

from functools import lru_cache, reduce
from itertools import combinations

import numpy as np
from scipy.optimize import minimize

STEP = 1e-30


def random_tables(seed, alphabet, k):
    """p, q and noise, of which one symbol or more has a probability from 0.01 to 0.05."""
    rng = np.random.default_rng(seed)
    p, q = rng.dirichlet(np.full(alphabet**k, rng.choice([0.7, 1.5, 5])), 2)
    rare = rng.uniform(0.01, 0.05, rng.integers(1, alphabet))
    common = rng.dirichlet(np.full(alphabet - len(rare), 3.0)) * (1 - rare.sum())
    return p, q, rng.permutation([*rare, *common])


def least_costs(p, q, noise, k, decoder, starts):
    """The least J found for rivals that keep 0, 1, … of the k salient columns."""
    joint, rng = np.reshape([p, q], (2, *[len(noise)] * k)), np.random.default_rng(1)
    least = [np.inf] * k
    for overlap in range(k):
        blank = reduce(np.kron, [noise] * (k - overlap))
        for kept in combinations(range(1, k + 1), overlap):
            salient = np.moveaxis(joint, kept, range(1, overlap + 1)).reshape(2, -1, len(blank))
            costs = [_local_minimum(salient, blank, decoder, rng) for _ in range(starts)]
            least[overlap] = min(least[overlap], *costs, *_empty_cell_costs(salient, blank, decoder))
    return least


def _empty_cell_costs(salient, blank, decoder):
    rarest = salient.sum(axis=2).min(axis=1) * blank.min()
    return -np.log1p(-rarest[{"mld": [], "esd": [1], "esd_sym": [0, 1]}[decoder]])


def _divergence(p, q):
    return (p * np.log(p / q)).sum(axis=(-2, -1))


def _score(laws, decoder):
    p, q = laws[:, 0], laws[:, 1]
    if decoder == "mld":
        return (_divergence(p, (p + q) / 2) + _divergence(q, (p + q) / 2)) / 2
    return _divergence(p, q) + (_divergence(q, p) if decoder == "esd_sym" else 0)


def _remembered(function):
    """SLSQP asks for the cost and for the constraint at each point, and one call gives both."""
    last = lru_cache(1)(lambda point: function(np.frombuffer(point)))
    return lambda x: last(x.tobytes())


def _local_minimum(salient, blank, decoder, rng):
    def cost_and_lead(points):
        masses = points.reshape(-1, 2, *salient.shape) ** 2 + 1e-40
        own = masses[:, 0] / masses[:, 0].sum(axis=(2, 3), keepdims=True)
        shared = own.sum(axis=3, keepdims=True)
        rival = shared * masses[:, 1] / masses[:, 1].sum(axis=3, keepdims=True)
        cost = (_divergence(own, salient) + _divergence(rival, shared * blank)).sum(axis=1)
        return np.array([cost, _score(rival, decoder) - _score(own, decoder)])

    @_remembered
    def values(x):
        return cost_and_lead(x)[:, 0]

    @_remembered
    def slopes(x):
        return cost_and_lead(x + 1j * STEP * np.eye(len(x))).imag / STEP

    blend = rng.uniform(0.1, 0.5)
    own = salient ** (1 - blend) * salient[::-1] ** blend
    rival = blank * np.exp(rng.normal(size=salient.shape) * rng.uniform(0.3, 1.5))
    emptied_class = rng.integers(2, size=salient.shape[1:])
    emptied = (rng.random(emptied_class.shape) < rng.random()) & (blank < blank.max())
    rival *= np.where(emptied & (emptied_class == np.arange(2)[:, None, None]), 1e-3, 1)
    with np.errstate(all="ignore"):
        end = minimize(
            lambda x: values(x)[0],
            np.sqrt([own, rival / rival.sum(axis=2, keepdims=True)]).ravel(),
            jac=lambda x: slopes(x)[0],
            method="SLSQP",
            constraints={"type": "ineq", "fun": lambda x: values(x)[1], "jac": lambda x: slopes(x)[1]},
            options={"ftol": 1e-11, "maxiter": 100},
        )
        cost, lead = values(end.x)
    return cost if lead > -1e-10 else np.inf
