"""Lower bounds on the error of every decoder."""

import math
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations

import numpy as np

from salexp._util.numerics import MAX_N, log, log_comb
from salexp.bounds.information import entropies, has_table, node_sums
from salexp.bounds.rivals import split_table
from salexp.models.caching import by_laws, by_model, cached
from salexp.models.divergences import kl, renyi
from salexp.models.model import Model, log_law

ORDERS = np.append(1 + np.geomspace(1e-4, 1e4, 400), np.inf)
MAX_RENYI_TERMS = 1 << 22


def fano(n: int, information: float, log_sets: float) -> float:
    """max(0, 1 − (n·I + ln 2)/ln M): Fano's inequality for M sets, when a pair of rows tells at most I."""
    return max(0.0, 1 - (n * information + math.log(2)) / log_sets)


@dataclass(frozen=True, eq=False, kw_only=True)
class LowerBounds:
    """The constants of one model's lower bounds."""

    log_sets: float  # ln C(d,k)
    entropy: float  # H(P) + H(Q)
    information: float  # d·H(p̄) − H(P) + d·H(q̄) − H(Q)
    hidden_log_sets: list[float]  # ln M, for each number of hidden columns
    hidden_informations: list[float]  # I_1, likewise
    renyi_offsets: np.ndarray  # ((α−1)/α)·ln M, for each number of hidden columns and each α
    renyi_slopes: np.ndarray  # ((α−1)/α)·I_α

    def printed(self, n: int) -> float:
        """Theorem 5 as printed, which is not always a bound."""
        return fano(n, self.entropy, self.log_sets)

    def theorem5(self, n: int) -> float:
        """Theorem 5 with the entropy of the mixture over placements."""
        return fano(n, self.information, self.log_sets)

    def best(self, n: int) -> float:
        """The largest valid bound."""
        with np.errstate(over="ignore"):
            margin = (self.renyi_offsets - float(n) * self.renyi_slopes).max(initial=0.0)
        revealed = map(partial(fano, n), self.hidden_informations, self.hidden_log_sets)
        return max(self.theorem5(n), -math.expm1(-margin), *revealed)

    @property
    def printed_valid(self) -> bool:
        """Whether the printed form is below the valid one, and so a bound too."""
        return self.information <= self.entropy

    @property
    def theorem5_to_n(self) -> float:
        """The largest whole n at which `theorem5` is positive: 0 if none, ∞ if all."""
        if self.theorem5(1) == 0:
            return 0
        if self.theorem5(MAX_N) > 0:
            return math.inf
        n = int((self.log_sets - math.log(2)) / self.information)
        return n if self.theorem5(n) > 0 else n - 1


@cached(by_model)
def lower_bounds(model: Model) -> LowerBounds:
    """Everything about the lower bounds that does not depend on n. It needs k < d."""
    d, k = model.d, model.k
    orders, informations = _revealed_informations(model)
    log_sets = np.array([log_comb(d - k + hidden, hidden) for hidden in range(1, len(informations) + 1)])
    share = 1 - 1 / orders
    return LowerBounds(
        log_sets=log_comb(d, k),
        entropy=float(entropies(model).sum()),
        information=_placement_information(model),
        hidden_log_sets=log_sets.tolist(),
        hidden_informations=informations[:, 0].tolist(),
        renyi_offsets=np.multiply.outer(log_sets, share),
        renyi_slopes=informations[:, 1:] * share,
    )


def _placement_information(model: Model) -> float:
    """Σ over classes of d·H(p̄) − H(P), as Σ_j D(P_j‖p̄) + (Σ_j H(P_j) − H(P)), in which nothing cancels."""
    nodes, noise = node_sums(model), model.noise
    total, noise_columns = nodes.marginals.sum(axis=0), model.d - len(model.nodes)
    average = total / float(model.d) + noise * (noise_columns / model.d)
    information = nodes.dependence + float(kl(nodes.marginals, average).sum())
    if noise_columns:
        # p̄ − w is lost in p̄ when d is huge, so D(w‖p̄) = Σ w·(x − log1p x) takes x = p̄/w − 1 from it.
        shift = (total - len(model.nodes) * noise) / float(model.d)
        x = shift / np.maximum(noise, 1e-307)
        information += noise_columns * float(np.maximum(shift - noise * np.log1p(x), 0).sum())
    return information


@cached(by_laws)
def _revealed_informations(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Orders α, and the least I_α over revealed sets K, as ``[hidden columns − 1, (1, *orders)]``.

    I_α = D_α(P_S ‖ P_K×w^u) + D_α(Q_S ‖ Q_K×w^u). Every K and α gives a bound, so large tables try fewer.
    """
    k = model.k
    if not (model.iid_noise and has_table(model)):
        return ORDERS, np.empty((0, len(ORDERS) + 1))
    cells = model.alphabet**k
    every_subset = 2**k * cells * len(ORDERS) <= MAX_RENYI_TERMS
    orders = ORDERS[:: -math.ceil(k * cells * len(ORDERS) / MAX_RENYI_TERMS)]

    def informations(kept: tuple[int, ...]) -> np.ndarray:
        log_noise = reduce(np.add.outer, [log_law(model.noise)] * (k - len(kept))).ravel()
        total = np.zeros(len(orders) + 1)
        for split in split_table(model, kept):
            law, log_blank = split.ravel(), np.add.outer(log(split.sum(axis=1)), log_noise).ravel()
            total += [kl(law, np.exp(log_blank)), *renyi(law, log_blank, orders)]
        return total

    subsets = (combinations(range(k if every_subset else size), size) for size in reversed(range(k)))
    return orders, np.array([np.min([informations(kept) for kept in sets], axis=0) for sets in subsets])
