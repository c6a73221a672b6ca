"""The three methods behind one face: checking a cell, budgeting it, and running part of it."""

import math
from typing import Any

import numpy as np

from salexp._util.parameters import show
from salexp.bounds.exponents import MAX_MINIMISER_CELLS
from salexp.decoders.catalogue import Decoder
from salexp.decoders.costs import round_budget
from salexp.errors import InputError
from salexp.estimators.cell import Cell
from salexp.estimators.costs import across_trials, check_simulation, trial_seconds
from salexp.estimators.exact import exact_log_error, exact_refusal
from salexp.estimators.tallies import BATCH
from salexp.models.divergences import EXHAUSTIVE
from salexp.models.model import Model

MAX_IMPORTANCE_ROWS = 100_000


def check(method: str, model: Model, n_p: int, n_q: int, decoder: Decoder) -> None:
    """Refuse, at once, a cell that `method` cannot do."""
    if method == "exact":
        if refusal := exact_refusal(model, n_p, decoder.kind, n_q):
            raise InputError(refusal)
        return
    if method == "importance" and (lack := _importance_lacks(model, max(n_p, n_q), decoder)):
        exact = " or method=exact" * (not exact_refusal(model, n_p, decoder.kind, n_q))
        raise InputError(f"method=importance needs {lack}; use method=plain{exact}")
    check_simulation(model, n_p, n_q, decoder)


def applies(method: str, model: Model, n_p: int, n_q: int, decoder: Decoder) -> bool:
    try:
        check(method, model, n_p, n_q, decoder)
    except InputError:
        return False
    return True


def _importance_lacks(model: Model, rows: int, decoder: Decoder) -> str | None:
    if decoder.kind not in EXHAUSTIVE:
        return f"one of the decoders {', '.join(EXHAUSTIVE)}, not {decoder.name}"
    if not model.iid_noise:
        return "iid noise in every other column, which this family lacks"
    if model.alphabet**model.k > MAX_MINIMISER_CELLS:
        return f"a salient table of at most {MAX_MINIMISER_CELLS} cells, not {model.alphabet**model.k}"
    if rows > MAX_IMPORTANCE_ROWS:
        return f"at most {MAX_IMPORTANCE_ROWS} rows a class, not {show(rows)}"
    return "a rival set, but k = d never errs" if model.k == model.d else None


def better_method(cell: Cell) -> str | None:
    """The method that would resolve a plain cell with no errors."""
    sizes = (cell.model, cell.n, cell.n_q, cell.decoder)
    return next((method for method in ("exact", "importance") if applies(method, *sizes)), None)


def seconds_per_trial(method: str, model: Model, rows: int, decoder: Decoder) -> float:
    """A rough guess that depends on sizes alone."""
    if method == "exact":
        return 2e-7 * math.comb(rows // 2 + model.alphabet - 1, model.alphabet - 1) ** 2
    seconds = trial_seconds(model, rows, decoder)
    return seconds if method == "plain" else seconds / 3 + 1e-5 + 1e-8 * rows


def default_trials(method: str, model: Model, rows: int, decoder: Decoder) -> int:
    """`stop.max_trials=auto`: about half a second of plain trials, or a minute of weighted ones."""
    if method == "exact":
        return 1
    seconds, least = (0.6, 100) if method == "plain" else (60, 10_000)
    return round_budget(seconds / seconds_per_trial(method, model, rows, decoder), least, 10**7)


def trials_at_once(cell: Cell) -> int:
    """What the length of a run of trials should be a multiple of."""
    if cell.method == "plain":
        return 64 if across_trials(cell.model, cell.n + cell.n_q, cell.decoder) else 1
    return BATCH if cell.method == "importance" else 1


def advance(cell: Cell, first: int, count: int, errors_so_far: int, halt: np.ndarray) -> Any:
    """Run `count` trials from number `first` on, giving what the cell's tally can be extended by."""
    if cell.method == "exact":
        return exact_log_error(cell.model, cell.n, cell.decoder.name, cell.decoder.smoothing, cell.n_q)
    if cell.method == "importance":
        from salexp.estimators.importance import weigh

        return weigh(cell, first, count, halt)
    from salexp.estimators.plain import simulate

    limit = cell.stop.max_errors
    return simulate(cell, first, count, limit and limit - errors_so_far, halt)
