"""Proposals for importance sampling: laws of the count tables of S and of one rival, tilted towards a tie.

Tables are ``[trial, class, c, a]`` for S and ``[trial, class, c, b]`` for the rival: c is the cell of the
columns that they share, a of the rest of S, and b of the rival's noise columns.

NumPy's multinomial draws change altogether when a probability moves across ½ in its last digit. So the laws
here are made from rounded numbers by arithmetic and square roots alone, which every processor does alike.
"""

import math
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from salexp._util.numerics import log_comb
from salexp.bounds.exponents import minimisers
from salexp.bounds.floors import mld_floor
from salexp.bounds.rivals import overlaps, split_table
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.mld import Mld
from salexp.estimators.tilts import LEAST_SHARE, as_laws, for_rows, towards
from salexp.kernels.compiling import inline, kernel
from salexp.models.caching import by_laws, by_table, cached
from salexp.models.divergences import js
from salexp.models.model import Model, rounded

# How far towards a minimiser each side is moved. At finite n, and more so at large d, the likeliest error is
# not at the minimiser itself. With 0 in both, the true law is in the mixture and every weight is bounded.
SALIENT_STEPS = (0, 0.35, 0.7, 1, 1.3, 1.6, 2)
RIVAL_STEPS = (0.4, 0.7, 1, 1.3)
_NEGLIGIBLE = 70  # nats: ten million terms this far below the largest are lost in rounding


class Draw(NamedTuple):
    """The tables of S and of the rival in each trial."""

    own: np.ndarray
    other: np.ndarray
    log_spread: np.ndarray  # the log-ratio of the spread law to the true one


@dataclass(frozen=True, eq=False, kw_only=True)
class Rival:
    """One kind of rival, and the components of its proposal for equal classes. The first is the true law."""

    kept: int
    alike: int  # how many choices of the kept columns give these same tables
    salient: np.ndarray  # [component, class, (c, a)]
    noise: np.ndarray  # [component, class, c, b]: the law of b given c
    spread: np.ndarray  # [component]: whether the classes are then pushed apart in a random direction

    def log_count(self, model: Model) -> float:
        """ln of the number of rivals of this kind."""
        return math.log(self.alike) + log_comb(model.d - model.k, model.k - self.kept)

    def draw(self, rng: np.random.Generator, components: np.ndarray, rows: np.ndarray) -> Draw:
        """One trial from each of `components`, with `rows` in each class."""
        salient, noise = for_rows(self.salient, rows), for_rows(self.noise, rows)
        own = rng.multinomial(rows, salient[components]).reshape(-1, *noise.shape[1:])
        other = rng.multinomial(own.sum(axis=3), noise[components])
        log_spread = np.empty(len(own))
        counts = np.arange(rows.sum() + 1)
        logs = np.log(np.maximum(counts, 1))
        tosses = rng.random(other[:, 0].shape)
        strengths, redraw, scratch = _strength(own, rows), self.spread[components], np.empty(len(counts))
        _spread(other, strengths, redraw, tosses, counts * logs, logs.cumsum(), scratch, log_spread)
        return Draw(own=own, other=other, log_spread=log_spread)

    def log_ratios(self, own: np.ndarray, other: np.ndarray, log_spread: np.ndarray) -> np.ndarray:
        """ln of each component's chance of these tables over the true chance, as [trial, component]."""
        rows = own[0].sum(axis=(1, 2))
        laws = np.hstack([for_rows(side, rows).reshape(len(side), -1) for side in (self.salient, self.noise)])
        logs = np.log(np.maximum(laws, 1e-300))
        counts = np.column_stack([own.reshape(len(own), -1), other.reshape(len(own), -1), log_spread])
        return counts @ np.column_stack([logs - logs[0], self.spread]).T


def rivals_of(model: Model, decoder: DivergenceDecoder) -> list[Rival]:
    """Each kind of rival, with the components of its proposal.

    A component replaces S's law, and the rival's, by the square of √law + step·(√minimiser − √law).

    Parameters
    ----------
    model : Model
        One with iid noise.
    decoder : DivergenceDecoder

    Examples
    --------
    >>> from salexp.models.families import parity
    >>> [(rival.kept, rival.alike) for rival in rivals_of(parity(d=10), Mld())]
    [(0, 1), (1, 2)]
    """
    return _rivals(model, decoder, overlaps(model).start)


@cached(by_laws, size=64)
def _rivals(model: Model, decoder: DivergenceDecoder, least_overlap: int) -> list[Rival]:
    kinds: dict[object, list[tuple[int, ...]]] = {}
    for overlap in range(least_overlap, model.k):
        for kept in combinations(range(model.k), overlap):
            kinds.setdefault(by_table(split_table(model, kept)), []).append(kept)
    return [_rival(model, decoder, alike[0], len(alike)) for alike in kinds.values()]


def _rival(model: Model, decoder: DivergenceDecoder, kept: tuple[int, ...], alike: int) -> Rival:
    split = split_table(model, kept)
    cell_law = model.noise[np.indices([model.alphabet] * (model.k - len(kept)))].prod(axis=0).ravel()
    own, noise = rounded(split).reshape(2, -1), np.broadcast_to(rounded(cell_law), split.shape)

    def salient_steps(laws: np.ndarray) -> list[np.ndarray]:
        return [towards(own, laws.sum(axis=3).reshape(2, -1), step) for step in SALIENT_STEPS]

    def rival_steps(laws: np.ndarray) -> list[np.ndarray]:
        given_shared = as_laws(laws.sum(axis=2) + LEAST_SHARE * noise)
        return [towards(noise, given_shared, step) for step in RIVAL_STEPS]

    components = [(as_laws(own), as_laws(noise), False)]
    # At its floor, mld's rival wins equally cheaply in every direction; with faint signals, nearly so do the
    # others'. Above its floor it needs rare symbols, and has separate minima as the others do.
    nearest = minimisers(model, Mld(), kept)[0]
    components += product(salient_steps(nearest.laws), [as_laws(noise)], (True, False))
    if not (decoder.scores_information and nearest.cost <= 1.001 * mld_floor(split)):
        for minimiser in minimisers(model, decoder, kept):
            components += product(salient_steps(minimiser.laws), rival_steps(minimiser.laws), [False])
    salient, noise_laws, spread = map(np.array, zip(*components, strict=True))
    return Rival(kept=len(kept), alike=alike, salient=salient, noise=noise_laws, spread=spread)


def _strength(own: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The tilt λ at which the rival's noise columns gain, on average, the information that it lacks.

    That gain G, times the rows, is about Gamma(freedom/2, 1), so under e^(λG) its mean is freedom/(2 - 2λ).
    """
    laws, share = own / rows[:, None, None], rows[0] / rows.sum()
    whole, shared = (
        js(table[:, 0], table[:, 1], share) for table in (laws.reshape(len(own), 2, -1), laws.sum(axis=3))
    )
    freedom = own.shape[2] * (own.shape[3] - 1)
    return np.maximum(0, 1 - freedom / (2 * np.maximum(rows.sum() * (whole - shared), 0) + 2))


@kernel
def _spread(
    tables: np.ndarray,
    strengths: np.ndarray,
    redraw: np.ndarray,
    tosses: np.ndarray,
    x_log_x: np.ndarray,
    log_factorial: np.ndarray,
    chances: np.ndarray,
    log_ratios: np.ndarray,
) -> None:
    """The log-ratio of the spread law to the true one at each table, first redrawing those in `redraw`.

    Cells are peeled off one by one, keeping their totals. Under the true law a cell's share of P's rows is
    hypergeometric; the spread law tilts it by e^(λG), G being the information that this one split adds.
    """
    for trial in range(len(tables)):
        log_ratios[trial] = 0.0
        for c in range(tables.shape[2]):
            in_p, in_q = tables[trial, 0, c], tables[trial, 1, c]
            left_p, left_q = in_p.sum(), in_q.sum()
            for b in range(len(in_p)):
                size = in_p[b] + in_q[b]
                low, high = max(0, size - left_q), min(size, left_p)
                # As functions of P's share: G and the log-chance are both sums over the same 2x2 table.
                top = -math.inf
                for a in range(low, high + 1):
                    chances[a] = strengths[trial] * _corners(x_log_x, a, size, left_p, left_q)
                    chances[a] -= _corners(log_factorial, a, size, left_p, left_q)
                    top = max(top, chances[a])
                total = 0.0
                for a in range(low, high + 1):
                    total += math.exp(chances[a] - top) if chances[a] > top - _NEGLIGIBLE else 0.0
                    chances[a] = total
                if redraw[trial]:
                    a = low
                    while a < high and chances[a] <= tosses[trial, c, b] * total:
                        a += 1
                    in_p[b], in_q[b] = a, size - a
                rest = left_p + left_q - size
                margins = (
                    log_factorial[size] + log_factorial[rest] + log_factorial[left_p] + log_factorial[left_q]
                )
                log_mean = top + math.log(total) + margins - log_factorial[left_p + left_q]
                log_ratios[trial] += (
                    strengths[trial] * _corners(x_log_x, in_p[b], size, left_p, left_q) - log_mean
                )
                left_p, left_q = left_p - in_p[b], left_q - in_q[b]


@inline
def _corners(values: np.ndarray, a: int, size: int, left_p: int, left_q: int) -> float:
    return values[a] + values[size - a] + values[left_p - a] + values[left_q - size + a]
