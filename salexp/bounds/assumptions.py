"""Whether a model meets the paper's assumptions A1 to A5."""

import math
from dataclasses import dataclass

import numpy as np

from salexp.bounds.information import has_table, largest_log_ratio, node_sums, salient_kl
from salexp.bounds.rivals import informative_columns, rivals, split_table
from salexp.models.caching import by_rivals, cached
from salexp.models.divergences import kl
from salexp.models.model import Model

MAX_ETA_RIVALS = 500
MAX_ETA_CELLS = 1 << 20
# A gap this small a share of the divergence is rounding error.
ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """A1: a salient k-set exists. A2: `eta` > 0. A3: `L` is finite. None means unknown.

    A4: P and Q are Markov on one tree. A5: S is connected in it, by edges that carry dependence.
    """

    A1: bool
    A2: bool | None
    A3: bool
    A4: bool | None
    A5: bool | None
    eta: float | None
    L: float


@cached(by_rivals)
def assumptions(model: Model) -> Assumptions:
    """Check A1 to A5.

    Parameters
    ----------
    model : Model

    Returns
    -------
    Assumptions
        With η = D(P_S‖Q_S) − max over rivals S′ of D(P_S′‖Q_S′), and L = max |ln P_S/Q_S|. η is 0 if a
        rival's divergence is infinite, ∞ if there is no rival, and None if the rivals are too many to list.

    Examples
    --------
    >>> from salexp.models.families import proxy
    >>> assumptions(proxy(d=10, flip=0.1)).A2, assumptions(proxy(d=10, flip=0.0)).A2
    (True, False)
    """
    eta, largest = _eta(model), largest_log_ratio(model)
    identifiable = _needs_every_column(model) if eta is None else eta > 0
    if identifiable is False:
        eta = 0.0
    forest = _is_forest(model)
    # A Model's two laws differ only on S, so A1 holds by construction.
    return Assumptions(
        A1=True,
        A2=identifiable,
        A3=largest < math.inf,
        A4=forest or None,
        A5=_is_connected(model) if forest else None,
        eta=eta,
        L=largest,
    )


def _is_connected(model: Model) -> bool:
    """Whether each salient column but the first depends on its parent, in at least one class.

    Independent columns are Markov on every tree, but no spanning tree of their rows has reason to join them.
    """
    marginals = node_sums(model).marginals
    return all(
        node.parents
        and (np.abs(node.laws - marginals[column, :, None])[marginals[node.parents[0]] > 0] > ROUNDING).any()
        for column, node in enumerate(model.nodes[1 : model.k], 1)
    )


def _eta(model: Model) -> float | None:
    if model.k == model.d:
        return math.inf
    own, best = salient_kl(model), _best_rival_kl(model)
    if best is None:
        return None
    return own - best if best < own * (1 - ROUNDING) - ROUNDING**2 else 0.0


def _best_rival_kl(model: Model) -> float | None:
    if not has_table(model):
        return _best_swap_kl(model) if model.independent_salient and _is_forest(model) else None
    if model.iid_noise:
        # Noise adds nothing and a kept column never hurts, so the best rival drops just one.
        kept = ([c for c in range(model.k) if c != dropped] for dropped in range(model.k))
        tables = [split_table(model, columns).sum(axis=2) for columns in kept]
    else:
        limit = min(MAX_ETA_RIVALS, MAX_ETA_CELLS // model.alphabet**model.k)
        candidates = rivals(model, limit, informative_columns(model))
        if candidates is None:
            return None
        tables = [model.marginal(rival).reshape(2, -1) for rival in candidates]
    return max(float(kl(*table)) for table in tables)


def _best_swap_kl(model: Model) -> float:
    """Divergences add over independent columns, so the best rival swaps one for its best child, or noise."""
    divergences = kl(*node_sums(model).marginals.swapaxes(0, 1))
    own, stand_ins = divergences[: model.k], np.zeros(model.k)
    for node, divergence in zip(model.all_nodes[model.k :], divergences[model.k :], strict=True):
        if node.parents and (parent := node.parents[0]) < model.k:
            stand_ins[parent] = max(stand_ins[parent], divergence)
    return max(float(np.delete(own, column).sum() + stand_ins[column]) for column in range(model.k))


def _is_forest(model: Model) -> bool:
    """Whether no column has two parents."""
    return model.pilot is None and all(len(node.parents) <= 1 for node in model.all_nodes)


def _needs_every_column(model: Model) -> bool | None:
    """For positive laws, η > 0 exactly when the likelihood ratio depends on all k salient columns."""
    if model.pilot or not all(node.laws.all() for node in model.all_nodes):
        return None
    if has_table(model):
        factors = [(tuple(range(model.k)), model.salient)]
    elif all(len(node.parents) <= 1 for node in model.nodes[: model.k]):
        factors = [((*node.parents, j), node.laws) for j, node in enumerate(model.nodes[: model.k])]
    else:
        return None
    # Two factors share at most one column, so only effects that no other column changes can cancel.
    effects, interacts = np.zeros((model.k, model.alphabet)), np.zeros(model.k, dtype=bool)
    for axes, (p, q) in factors:
        for position, column in enumerate(axes):
            log_ratio = np.moveaxis(np.log(p) - np.log(q), position, -1).reshape(-1, model.alphabet)
            change = log_ratio - log_ratio[:, :1]
            interacts[column] |= np.ptp(change, axis=0).max() > ROUNDING
            effects[column] += change[0]
    return bool((interacts | (np.abs(effects).max(axis=1) > ROUNDING)).all())
