"""One rival's exponent: the nearest pair of laws at which it scores as much as the salient set.

Tables here are ``[class, c, a, b]``: c is the cell of the shared columns, a of the rest of S, and b of the
rest of the rival. The problem is not convex, so it is solved from many starts.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from salexp._util.numerics import convex_minimum, log
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.divergences import bhattacharyya, kl
from salexp.models.model import rounded

RANDOM_STARTS = 3
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Candidate:
    """Laws at which the rival wins or ties, and their divergence from the truth."""

    cost: float
    laws: np.ndarray


def mld_floor(split: np.ndarray, *, optimise: bool = True) -> float:
    """−2 ln ρ, a certified lower bound on `mld`'s J against iid noise.

    With b_c = Σ_a √(P(c,a)·Q(c,a)), ρ = ½ min over t of Σ_c λ_max [[t·P(c), b_c], [b_c, Q(c)/t]]. `split` is
    ``[class, c, a]``. Any t gives a bound; without `optimise` it is 1.
    """
    p, q = split.sum(axis=2)
    affinity = np.sqrt(split).prod(axis=0).sum(axis=1)

    def rho(log_t: np.ndarray) -> np.ndarray:
        left, right = np.multiply.outer(np.exp(log_t), p), np.multiply.outer(np.exp(-log_t), q)
        return (left + right + np.hypot(left - right, 2 * affinity)).sum(axis=-1) / 4

    # ρ is at least max(t, 1/t)/2 and is at most 1 at t = 1, which brackets t.
    least = convex_minimum(rho, -math.log(2), math.log(2)) if optimise else rho(np.zeros(1))[0]
    return max(0.0, -2 * math.log(least))


def start_count(table: np.ndarray, decoder: DivergenceDecoder, *, copies: bool = False) -> int:
    """How many local searches `candidates` runs at most."""
    return len(_cells(table, copies)) * (len(decoder.denominators) + 2) + RANDOM_STARTS


def candidates(table: np.ndarray, decoder: DivergenceDecoder, *, copies: bool = False) -> Iterator[Candidate]:
    """Feasible laws: those with a closed form, then the end of each local search.

    With `copies`, starts that are mirror images of each other are all run.
    """
    own, rival = (float(decoder.score(*table.sum(axis=axis).reshape(2, -1))) for axis in (3, 2))
    if rival >= own * (1 - 1e-12) - 1e-24:
        yield Candidate(0.0, table)
        return
    middle = np.sqrt(table).prod(axis=0)
    if middle.any():
        cost = 2 * float(bhattacharyya(*table.reshape(2, -1)))
        yield Candidate(cost, _normalised(np.stack([middle, middle])))
    emptied = list(_emptied(table, decoder))
    yield from emptied
    # A cost of ε moves a finite score by about √ε, so nothing beats emptying a very rare cell.
    unbeatable = 1e-10 * min(1.0, own - rival) ** 2 if math.isfinite(own) and not copies else 0.0
    if any(candidate.cost <= unbeatable for candidate in emptied):
        return
    # S has a finite score only if the other class avoids the cells that a denominator lacks.
    support = table > 0
    for denominator in decoder.denominators:
        support[1 - denominator] &= table[denominator] > 0
    if support.any(axis=(1, 2, 3)).all():
        search = _Search(table, support, decoder)
        for start in _starts(table, decoder, copies):
            yield from search.descend(start)


def _normalised(table: np.ndarray) -> np.ndarray:
    return table / table.sum(axis=(1, 2, 3), keepdims=True)


def _emptied(table: np.ndarray, decoder: DivergenceDecoder) -> Iterator[Candidate]:
    """The truth less one cell of the rival, which then scores +∞."""
    masses = table.sum(axis=2)
    for denominator in decoder.denominators:
        for c, b in np.argwhere(masses[1 - denominator] > 0):
            laws = table.copy()
            laws[denominator, c, :, b] = 0
            lost, left = masses[denominator, c, b], laws[denominator].sum()
            if left > 0:
                yield Candidate(-math.log1p(-lost) if lost < 0.5 else -math.log(left), _normalised(laws))


def _cells(table: np.ndarray, copies: bool) -> list[tuple[int, int]]:
    """The rival's cells. Swapping two with the same c and the same laws changes nothing, so one will do."""
    keys = rounded(table)
    cells = [(c, b) for c, b in np.argwhere(table.any(axis=(0, 2))).tolist()]
    return cells if copies else list({(c, keys[:, c, :, b].tobytes()): (c, b) for c, b in cells}.values())


def _starts(table: np.ndarray, decoder: DivergenceDecoder, copies: bool) -> Iterator[np.ndarray]:
    """Marginals to start from, as ``[class, side, c, a or b]``, side 0 being S and side 1 the rival."""
    truth = np.stack([table.sum(axis=3), table.sum(axis=2)], axis=1)
    halfway = np.sqrt(truth + 1e-3 * truth[::-1]).prod(axis=0) ** 0.8 * truth**0.2
    # A search cannot feel a cell of mass 1e-100, though filling it a little can pay.
    halfway[:, 1] = np.maximum(halfway[:, 1], 1e-3 * halfway[:, 1].sum(axis=2, keepdims=True))
    cells = _cells(table, copies)
    for favoured in (0, 1):
        for c, b in cells:
            start = halfway.copy()
            start[favoured, 1, c, b] *= 2
            start[1 - favoured, 1, c, b] /= 2
            yield start
    for denominator in decoder.denominators:
        for c, b in cells:
            start = truth.copy()
            start[denominator, 1, c, b] *= 1e-4
            yield start
    rng = np.random.default_rng(0)
    for _ in range(RANDOM_STARTS):
        yield halfway * np.exp(rng.normal(size=truth.shape) * np.array([0.3, 1])[:, None, None])


class _Search:
    """SLSQP over the tilts of P′ ∝ P·exp(f(c,a) + g(c,b)), and likewise Q′.

    Scores see only the marginals on S and on the rival, and the nearest law with given marginals has this
    form, so nothing is lost.
    """

    def __init__(self, table: np.ndarray, support: np.ndarray, decoder: DivergenceDecoder) -> None:
        self.table, self.decoder = table, decoder
        self.log_truth = log(table * support).reshape(2, -1)
        _, shared, side, _ = table.shape
        c, a, b = np.indices(table.shape[1:]).reshape(3, -1)
        self.cells = shared * side
        # One row for each cell of S, then of the rival: it marks the cells of the union that lie in it.
        self.design = np.hstack([np.eye(self.cells)[c * side + own] for own in (a, b)]).T.copy()
        self.sides = np.repeat(np.eye(2), self.cells, axis=0)
        # The size of a typical tilt, so that tolerances are relative however faint the signal.
        self.unit = math.sqrt(min(1.0, 2 * float(bhattacharyya(*table.reshape(2, -1)))))

    def laws(self, tilts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tilted laws, and their log-ratios to the truth."""
        lift = tilts @ self.design
        logs = self.log_truth + lift
        top = logs.max(axis=1, keepdims=True)
        laws = np.exp(logs - top)
        total = laws.sum(axis=1, keepdims=True)
        return laws / total, lift - (top + np.log(total))

    def evaluate(self, tilts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cost and the rival's lead, then their gradients in the tilts.

        The lead compares square roots of scores. Plain scores have no slope at P′ = Q′, and stall there.
        """
        laws, log_ratio = self.laws(tilts)
        marginals = np.maximum(laws @ self.design.T, TINY)
        slopes = self.decoder.slopes(marginals)
        roots = np.sqrt(np.maximum((marginals * slopes).sum(axis=0) @ self.sides, 0) + 1e-30)
        # Scale by the laws before dividing by the roots: a slope alone can be near overflow.
        pulls = [laws * (slopes[:, rows] @ self.design[rows]) for rows in self._halves()]
        weighted = np.array([laws * log_ratio, pulls[1] / (2 * roots[1]) - pulls[0] / (2 * roots[0])])
        means = weighted.sum(axis=2, keepdims=True)
        gradients = (weighted - laws * means) @ self.design.T
        return np.array([means[0].sum(), roots[1] - roots[0]]), gradients.reshape(2, -1)

    def _halves(self) -> tuple[slice, slice]:
        return slice(self.cells), slice(self.cells, None)

    def tilts_towards(self, marginals: np.ndarray) -> np.ndarray:
        """Tilts that roughly give `marginals`: one round of proportional fitting, with the rival last."""
        wanted, tilts = marginals.reshape(2, -1), np.zeros((2, 2 * self.cells))
        for rows in self._halves():
            current = self.laws(tilts)[0] @ self.design[rows].T
            tilts[:, rows] = np.where(current > 0, np.log(wanted[:, rows] + TINY) - np.log(current + TINY), 0)
        return tilts

    def descend(self, marginals: np.ndarray) -> Iterator[Candidate]:
        """The end of one local search, if it is feasible."""
        from scipy.optimize import minimize

        origin = self.tilts_towards(marginals)
        # Steps in units of 1/√mass make the cost's curvature about 1, which is what SLSQP assumes at first.
        step = self.unit / np.sqrt(np.maximum(self.laws(origin)[0] @ self.design.T, 1e-3))
        scale = np.array([self.unit**-2, 1 / self.unit])
        last: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}

        def at(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            key = x.tobytes()
            if key not in last:
                values, gradients = self.evaluate(origin + step * x.reshape(2, -1))
                last.clear()
                last[key] = values * scale, gradients * np.multiply.outer(scale, step.ravel())
            return last[key]

        with np.errstate(all="ignore"):
            end = minimize(
                lambda x: at(x)[0][0],
                np.zeros(origin.size),
                jac=lambda x: at(x)[1][0],
                method="SLSQP",
                constraints={"type": "ineq", "fun": lambda x: at(x)[0][1], "jac": lambda x: at(x)[1][1]},
                options={"maxiter": 200, "ftol": max(1e-11, 1e-15 / self.unit**2)},
            ).x
            cost, lead = at(end)[0]
            laws = self.laws(origin + step * end.reshape(2, -1))[0]
        if lead > -1e-7 and math.isfinite(cost):
            yield Candidate(float(kl(laws, self.table.reshape(2, -1)).sum()), laws.reshape(self.table.shape))
