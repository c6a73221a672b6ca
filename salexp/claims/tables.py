"""The tables behind the panels that are not error rates. Each takes the cells of one part."""

import math
import time
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import softmax

from salexp.bounds.exponents import exponents
from salexp.decoders.esd import SymmetricEsd
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.errors import InputError
from salexp.estimators.cell import Cell
from salexp.estimators.plain import Counts, Plain
from salexp.models.divergences import chernoff, js, kl
lazy from salexp.estimators.trials import redraw

MAX_SUBSET_COLUMNS = 10
TIMED_SECONDS = 0.03

Rows = list[dict[str, Any]]


def subsets(cells: list[Cell]) -> Rows:
    """The KL divergence and Chernoff information of every set of columns, and their shares of the whole."""
    model, rows = cells[0].model, []
    if model.d > MAX_SUBSET_COLUMNS:
        raise InputError(f"d={model.d} has too many subsets to list; the limit is d={MAX_SUBSET_COLUMNS}")
    for size in range(1, model.d + 1):
        for columns in combinations(range(model.d), size):
            p, q = model.marginal(columns).reshape(2, -1)
            row: dict[str, Any] = {"subset": " ".join(map(str, columns)), "size": size}
            row["contains_salient"] = set(columns) >= set(range(model.k))
            rows.append(row | {"kl": float(kl(p, q)), "chernoff": chernoff(p, q)})
    return [row | {f"{name}_of_all": rows[-1][name] for name in ("kl", "chernoff")} for row in rows]


def least_exponents(cells: list[Cell]) -> Rows:
    """Each decoder's exponent at each k, beside the cost of emptying one cell of a uniform rival."""
    return [
        {
            "decoder": cell.decoder.name,
            "k": cell.model.k,
            "exponent": _exponent(cell),
            "empty_cell_cost": -math.log1p(-(float(cell.model.alphabet) ** -cell.model.k)),
        }
        for cell in cells
    ]


def _exponent(cell: Cell) -> float | None:
    return exponents(cell.model, cell.decoder).least if isinstance(cell.decoder, DivergenceDecoder) else None


def simplex(cells: list[Cell]) -> Rows:
    """The two decoders' terms with a = b = 1/2, as Q slides towards P. W* comes from a numerical search."""
    p, far = cells[0].model.salient.reshape(2, -1)
    if len(p) != 3 or not (p * far).all():
        raise InputError("the simplex needs k=1 and three symbols, each possible in both classes")
    rows = []
    for gap in 0.5 ** np.arange(9):
        q = p + gap * (far - p)

        def mld_term(logits: np.ndarray, q: np.ndarray = q) -> float:
            return float(kl([p, q], softmax([0, *logits])).mean())

        best = minimize(mld_term, [0, 0], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-18})
        laws = {"p": p, "q": q, "w": softmax([0, *best.x])}
        terms = {
            "esd_term": float(SymmetricEsd(smoothing=0.0).score(p, q)) / 2,
            "mld_term": best.fun,
            "mld_score": float(js(p, q)),
        }
        coordinates = {f"{name}{i}": law[i] for name, law in laws.items() for i in range(3)}
        rows.append({"gap": gap, **coordinates, **terms, "term_ratio": best.fun / terms["esd_term"]})
    return rows


def agreement(cells: list[Cell]) -> Rows:
    """How often two decoders pick different sets from the same rows; "errors" counts those trials.

    Of the grid of δ by n it takes the least n at every δ, and the diagonal on which n rises as δ falls.
    """
    pairs: dict[tuple[Any, int], list[Cell]] = {}
    for cell in cells:
        pairs.setdefault((cell.settings.get("family.delta"), cell.n), []).append(cell)
    gaps, sizes = sorted({gap for gap, _ in pairs}, reverse=True), sorted({n for _, n in pairs})
    if None in gaps or len(gaps) != len(sizes) or any(len(pair) != 2 for pair in pairs.values()):
        raise InputError("agreement needs two decoders, and as many values of family.delta as of n")
    paths = {"growing": list(zip(gaps, sizes, strict=True)), "fixed": [(gap, sizes[0]) for gap in gaps]}
    halt, found = np.zeros(1, np.uint8), {}
    for point in dict.fromkeys(paths["growing"] + paths["fixed"]):
        trials = pairs[point][0].stop.max_trials
        differ = sum(len({redraw(c, i, halt).decoded for c in pairs[point]}) > 1 for i in range(trials))
        found[point] = Counts(trials=trials, errors=differ).columns(0)
        del found[point]["mean_overlap"], found[point]["mean_false"]
    return [
        {"path": path, "method": Plain.name, "family.delta": gap, "n": n, **found[gap, n]}
        for path, points in paths.items()
        for gap, n in points
    ]


def timing(cells: list[Cell]) -> Rows:
    """The processor time of one trial on one core, sampling included."""
    return [
        {"decoder": c.decoder.name, "n": c.n, "d": c.model.d, "k": c.model.k, "seconds": _seconds(c)}
        for c in cells
    ]


def _seconds(cell: Cell) -> float:
    def spent(count: int) -> float:
        start = time.thread_time()
        trials = cell.method.advance(cell, 0, count, cell.method.tally(), np.zeros(1, np.uint8)).trials
        return (time.thread_time() - start) / trials

    count = cell.method.trials_at_once(cell)
    first = spent(count)  # it may include compiling
    while (each := spent(count)) * count < TIMED_SECONDS:
        count *= 4
    return min(first, each)


TABLES: dict[str, Callable[[list[Cell]], Rows]] = {
    "subsets": subsets,
    "exponents": least_exponents,
    "simplex": simplex,
    "agreement": agreement,
    "timing": timing,
}
