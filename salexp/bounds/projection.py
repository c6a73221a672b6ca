"""One rival's exponent: the nearest pair of laws at which it scores as much as the salient set.

Tables here are ``[class, c, a, b]``, as in `screening`. The problem is not convex, so SLSQP only polishes the
best of the many rough minima found there.
"""

import math
from collections.abc import Iterator
from itertools import groupby, islice

import numpy as np
lazy from scipy.optimize import minimize

from salexp._util.numerics import log
from salexp.bounds.screening import TINY, Candidate, rank, rough_minima
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.divergences import bhattacharyya, kl
from salexp.models.model import rounded

POLISHED = 4


def candidates(table: np.ndarray, decoder: DivergenceDecoder, *, rough: bool = False) -> Iterator[Candidate]:
    """Feasible laws: those with a closed form, then the ends of local searches.

    With `rough`, the ends are all the rough minima, mirror images included, which are only nearly feasible.
    """
    own, rival = (float(decoder.score(*table.sum(axis=axis).reshape(2, -1))) for axis in (3, 2))
    if rival >= own * (1 - 1e-12) - 1e-24:
        yield Candidate(cost=0.0, laws=table)
        return
    middle = np.sqrt(table).prod(axis=0)
    if middle.any():
        cost = 2 * float(bhattacharyya(*table.reshape(2, -1)))
        yield Candidate(cost=cost, laws=normalised(np.stack([middle, middle])))
    emptied = list(_emptied(table, decoder))
    yield from emptied
    # S has a finite score only if the other class avoids the cells that a denominator lacks.
    supported = table.copy()
    for denominator in decoder.denominators:
        supported[1 - denominator][table[denominator] == 0] = 0
    if not supported.any(axis=(1, 2, 3)).all():
        return
    # A cost of ε moves a finite score by about √ε, so nothing beats emptying a very rare cell.
    unbeatable = 1e-10 * min(1.0, own - rival) ** 2 if math.isfinite(own) else 0.0
    if rough:
        yield from rough_minima(supported, decoder, _cells(table))
    elif all(candidate.cost > unbeatable for candidate in emptied):
        search = _Search(table, supported, decoder)
        for start in _starts(supported, decoder):
            yield from search.descend(start)


def normalised(table: np.ndarray) -> np.ndarray:
    """`table` with each class scaled to sum to 1."""
    return table / table.sum(axis=(1, 2, 3), keepdims=True)


def distinct_cells(table: np.ndarray) -> list[tuple[int, int]]:
    """The rival's cells. Swapping two with the same c and the same laws changes nothing, so one will do."""
    keys = rounded(table)
    return list({(c, keys[:, c, :, b].tobytes()): (c, b) for c, b in _cells(table)}.values())


def _cells(table: np.ndarray) -> list[tuple[int, int]]:
    return [(c, b) for c, b in np.argwhere(table.any(axis=(0, 2))).tolist()]


def _emptied(table: np.ndarray, decoder: DivergenceDecoder) -> Iterator[Candidate]:
    """The truth less one cell of the rival, which then scores +∞."""
    masses = table.sum(axis=2)
    for denominator in decoder.denominators:
        for c, b in np.argwhere(masses[1 - denominator] > 0):
            laws = table.copy()
            laws[denominator, c, :, b] = 0
            lost, left = masses[denominator, c, b], laws[denominator].sum()
            if left > 0:
                cost = -math.log1p(-lost) if lost < 0.5 else -math.log(left)
                yield Candidate(cost=cost, laws=normalised(laws))


def _starts(table: np.ndarray, decoder: DivergenceDecoder) -> Iterator[np.ndarray]:
    """Laws to search from. The first is cheap, and spares the screening where it reaches a floor."""
    halfway = np.sqrt(table + 1e-3 * table[::-1]).prod(axis=0) ** 0.8 * table**0.2
    halfway[:, :, :, 0] *= np.array([2, 0.5])[:, None, None]
    yield halfway
    minima = rough_minima(table, decoder, distinct_cells(table))
    for _, alike in islice(groupby(minima, key=lambda minimum: round(rank(minimum), 4)), POLISHED):
        yield next(alike).laws


class _Search:
    """SLSQP over the tilts of P′ ∝ P·exp(f(c,a) + g(c,b)), and likewise Q′.

    Scores see only the marginals on S and on the rival, and the nearest law with given marginals has this
    form, so nothing is lost.
    """

    def __init__(self, table: np.ndarray, supported: np.ndarray, decoder: DivergenceDecoder) -> None:
        self.table, self.decoder = table, decoder
        self.log_truth = log(supported).reshape(2, -1)
        _, shared, side, _ = table.shape
        c, a, b = np.indices(table.shape[1:]).reshape(3, -1)
        self.cells = shared * side
        # One row for each cell of S, then of the rival: it marks the cells of the union that lie in it.
        self.design = np.hstack([np.eye(self.cells)[c * side + own] for own in (a, b)]).T.copy()
        self.halves = slice(self.cells), slice(self.cells, None)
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
        pulls = [laws * (slopes[:, rows] @ self.design[rows]) for rows in self.halves]
        weighted = np.array([laws * log_ratio, pulls[1] / (2 * roots[1]) - pulls[0] / (2 * roots[0])])
        means = weighted.sum(axis=2, keepdims=True)
        gradients = (weighted - laws * means) @ self.design.T
        return np.array([means[0].sum(), roots[1] - roots[0]]), gradients.reshape(2, -1)

    def tilts_towards(self, laws: np.ndarray) -> np.ndarray:
        """Tilts that roughly give the marginals of `laws`: one round of iterative proportional fitting."""
        wanted, tilts = laws.reshape(2, -1) @ self.design.T, np.zeros((2, 2 * self.cells))
        for rows in self.halves:
            current = self.laws(tilts)[0] @ self.design[rows].T
            tilts[:, rows] = np.where(current > 0, np.log(wanted[:, rows] + TINY) - np.log(current + TINY), 0)
        return tilts

    def descend(self, start: np.ndarray) -> Iterator[Candidate]:
        """The end of one local search from the laws `start`, if it is feasible."""
        origin = self.tilts_towards(start)
        # Steps in units of 1/√mass make the cost's curvature about 1, which is what SLSQP assumes at first.
        step = self.unit / np.sqrt(np.maximum(self.laws(origin)[0] @ self.design.T, 1e-3))
        scale = np.array([self.unit**-2, 1 / self.unit])
        precision = max(1e-11, 1e-15 / self.unit**2)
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
                options={"maxiter": 200, "ftol": precision},
            ).x
            cost, lead = at(end)[0]
            laws = self.laws(origin + step * end.reshape(2, -1))[0]
        if lead > -max(1e-7, precision) and math.isfinite(cost):
            cost = float(kl(laws, self.table.reshape(2, -1)).sum())
            yield Candidate(cost=cost, laws=laws.reshape(self.table.shape))
