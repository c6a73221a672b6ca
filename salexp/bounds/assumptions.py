"""Whether a model meets the paper's assumptions A1 to A3."""

import math
from dataclasses import dataclass

import numpy as np

from salexp.bounds.information import has_table, largest_log_ratio, salient_kl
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
    """A1: a salient k-set exists. A2: `eta` > 0. A3: `L` is finite. None means unknown."""

    A1: bool
    A2: bool | None
    A3: bool
    eta: float | None
    L: float


@cached(by_rivals)
def assumptions(model: Model) -> Assumptions:
    """Check A1 to A3.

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
    # A Model's two laws differ only on S, so A1 holds by construction.
    return Assumptions(A1=True, A2=identifiable, A3=largest < math.inf, eta=eta, L=largest)


def _eta(model: Model) -> float | None:
    if model.k == model.d:
        return math.inf
    if not has_table(model):
        return None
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
    own, best = salient_kl(model), max(float(kl(*table)) for table in tables)
    return own - best if best < own * (1 - ROUNDING) - ROUNDING**2 else 0.0


def _needs_every_column(model: Model) -> bool | None:
    """For positive laws, η > 0 exactly when the likelihood ratio depends on all k salient columns."""
    if not all(node.laws.all() for node in model.nodes):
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
