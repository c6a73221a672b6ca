"""Lower bounds on the error of every decoder."""

import math
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations

import numpy as np

from salexp._util.numerics import MAX_N, log, log_comb
from salexp.bounds.copied import copied
from salexp.bounds.information import column_counts, entropies, has_table, node_sums
from salexp.bounds.rivals import split_table
from salexp.models.caching import by_laws, by_model, cached
from salexp.models.divergences import kl, renyi
from salexp.models.model import Model, entropy, log_law

ORDERS = np.append(1 + np.geomspace(1e-4, 1e4, 400), np.inf)
MAX_RENYI_TERMS = 1 << 22


def fano(n: int, information: float, log_sets: float) -> float:
    """max(0, 1 − (n·I + ln 2)/ln M): Fano's inequality for M sets, when a pair of rows tells at most I."""
    return max(0.0, 1 - (n * information + math.log(2)) / log_sets)


@dataclass(frozen=True, eq=False, kw_only=True)
class LowerBounds:
    """The constants of one model's lower bounds."""

    log_sets: float  # ln C(d,k)
    least_log_sets: float  # k·ln(d/k), which is no more
    entropy: float  # H(P) + H(Q)
    information: float  # d·H(p̄) − H(P) + d·H(q̄) − H(Q)
    hidden_log_sets: np.ndarray  # ln M, for each number of hidden columns
    orders: np.ndarray  # α
    hidden_informations: np.ndarray  # I_α, as [hidden columns − 1, (1, *orders)]

    def stated(self, n: int) -> float:
        """The largest 1 − λ that the paper's Theorem 5 claims, which is not always a bound."""
        return max(0.0, 1 - n * self.entropy / self.least_log_sets)

    def printed(self, n: int) -> float:
        """Theorem 5 as its proof prints it, which is not always a bound."""
        return fano(n, self.entropy, self.log_sets)

    def theorem5(self, n: int) -> float:
        """Theorem 5 with the entropy of the mixture over placements."""
        return fano(n, self.information, self.log_sets)

    def best(self, n: int) -> float:
        """The largest valid bound."""
        with np.errstate(over="ignore"):
            unlearnt = self.hidden_log_sets[:, None] - float(n) * self.hidden_informations[:, 1:]
        margin = (unlearnt.max(axis=0, initial=0.0) * (1 - 1 / self.orders)).max()
        revealed = map(
            partial(fano, n),
            self.hidden_informations[:, 0].tolist(),
            self.hidden_log_sets.tolist(),
            strict=True,
        )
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


@cached(by_model, size=256)
def lower_bounds(model: Model) -> LowerBounds:
    """Everything about the lower bounds that does not depend on n. It needs k < d."""
    d, k = model.d, model.k
    orders, informations = _revealed_informations(model)
    log_sets = np.cumsum([math.log((d - k + hidden) / hidden) for hidden in range(1, len(informations) + 1)])
    return LowerBounds(
        log_sets=log_comb(d, k),
        least_log_sets=k * math.log(d / k),
        entropy=float(entropies(model).sum()),
        information=_placement_information(model),
        hidden_log_sets=log_sets,
        orders=orders,
        hidden_informations=informations,
    )


def _placement_information(model: Model) -> float:
    """Σ over classes of d·H(p̄) − H(P), as Σ_j D(P_j‖p̄) + (Σ_j H(P_j) − H(P)), in which nothing cancels."""
    nodes, noise, pilot = node_sums(model), model.noise, copied(model)
    counts, noise_columns = column_counts(model)
    total = np.tensordot(counts, nodes.marginals, 1) + pilot.marginals.sum(axis=0)
    average = total / float(model.d) + noise * (noise_columns / model.d)
    information = float(counts @ (nodes.dependences + kl(nodes.marginals, average).sum(axis=1)))
    information += float(
        (kl(pilot.marginals, average) + entropy(pilot.marginals)).sum() - pilot.entropies.sum()
    )
    if noise_columns:
        # p̄ − w is lost in p̄ when d is huge, so D(w‖p̄) = Σ w·(x − log1p x) takes x = p̄/w − 1 from it.
        shift = (total - (len(model.nodes) + model.pilot_columns) * noise) / float(model.d)
        x = shift / np.maximum(noise, 1e-307)
        information += noise_columns * float(np.maximum(shift - noise * np.log1p(x), 0).sum())
    return information


def _divergences(law: np.ndarray, log_blank: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """D_α of `law` from the law with those logarithms, at α = 1 and at each of `orders`."""
    return np.append(kl(law, np.exp(log_blank)), renyi(law, log_blank, orders))


@cached(by_laws, size=256)
def _revealed_informations(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Orders α, and the least I_α over revealed sets K, as ``[hidden columns − 1, (1, *orders)]``.

    I_α = D_α(P_S ‖ P_K×w^u) + D_α(Q_S ‖ Q_K×w^u). Every K and α gives a bound, so large tables try fewer.
    """
    k = model.k
    if model.iid_noise and model.independent_salient:
        # I_α adds over the hidden columns, so the faintest are hidden.
        blank = log_law(model.noise)
        columns = np.array([[_divergences(law, blank, ORDERS) for law in node.laws] for node in model.nodes])
        return ORDERS, np.sort(columns.sum(axis=1), axis=0).cumsum(axis=0)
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
            total += _divergences(law, log_blank, orders)
        return total

    subsets = (combinations(range(k if every_subset else size), size) for size in reversed(range(k)))
    return orders, np.array([np.min([informations(kept) for kept in sets], axis=0) for sets in subsets])
