"""The bound columns of a cell, and the sample sizes that the bounds imply."""

import math
import sys
from collections.abc import Iterable
from typing import Any

from salexp._util.numerics import least_n
from salexp.bounds.assumptions import assumptions
from salexp.bounds.lower import lower_bounds
from salexp.bounds.suggestion import suggested_n
from salexp.bounds.upper import UpperBounds, upper_bounds
from salexp.decoders.base import Decoder
from salexp.models.model import Model

__all__ = ["COLUMNS", "bounds", "necessary_n", "sufficient_n", "suggested_n"]

COLUMNS = (
    "theorem3_bound",
    "theorem3_rate",
    "upper_bound",
    "theorem5_printed",
    "theorem5_bound",
    "lower_bound",
    "log10_theorem3_bound",
    "log10_theorem3_rate",
    "log10_upper_bound",
    "exponent",
    "theorem5_printed_valid",
    "theorem3_from_n",
    "theorem5_to_n",
)


def bounds(model: Model, n: int, decoder: Decoder) -> dict[str, Any]:
    """The bounds on the error probability with `n` rows in each class.

    Returns
    -------
    dict
        Every key of `COLUMNS`, with None for a value that does not apply.

        - ``theorem3_bound``: min(1, Σ_l C(k,l)·C(d−k,k−l)·T(n, A^(2k−l))²·exp(−n·J_l)).
        - ``theorem3_rate``: exp(k·ln((d−k)/k) − n·C). It is no bound, and is not clipped at 1.
        - ``theorem5_printed``: 1 − (n·(H(P)+H(Q)) + ln 2)/ln C(d,k), a bound if ``theorem5_printed_valid``.
        - ``theorem5_bound``: the same with d·H(p̄) − H(P) + d·H(q̄) − H(Q) for the entropies; always a bound.
        - ``upper_bound``, ``lower_bound``: the best valid bounds known.
        - ``theorem3_from_n``, ``theorem5_to_n``: where each theorem starts and stops saying something.

        With iid noise, `bayes` takes the best of the exhaustive decoders' upper bounds and exponents.
    """
    row: dict[str, Any] = dict.fromkeys(COLUMNS)
    if model.k == model.d:
        return row
    n = int(n)
    lower, uppers = lower_bounds(model), applicable_upper_bounds(model, decoder)
    exponent = max((upper.exponent for upper in uppers if upper.exponent is not None), default=None)
    entropy = search_entropy(model)
    logs = {
        "theorem3_bound": _least(upper.log_theorem3(n) for upper in uppers),
        "theorem3_rate": None if exponent is None or entropy is None else entropy - n * exponent,
        "upper_bound": _log_upper_bound(uppers, n),
    }
    for name, value in logs.items():
        if value is not None:
            row[name] = math.exp(value) if value < math.log(sys.float_info.max) else math.inf
            row[f"log10_{name}"] = value / math.log(10)
    return row | {
        "theorem5_printed": lower.printed(n),
        "theorem5_bound": lower.theorem5(n),
        "lower_bound": lower.best(n),
        "exponent": exponent,
        "theorem5_printed_valid": lower.printed_valid,
        "theorem3_from_n": _least(upper.theorem3_from_n for upper in uppers),
        "theorem5_to_n": lower.theorem5_to_n,
    }


def necessary_n(model: Model, target: float) -> int | None:
    """The least n at which ``lower_bound`` is at most `target`; None if the bound rules out every n."""
    return 1 if model.k == model.d else least_n(lambda n: lower_bounds(model).best(n) <= target)


def sufficient_n(model: Model, decoder: Decoder, target: float) -> int | None:
    """The least n from which ``upper_bound`` stays at most `target`; None if there is no such bound or n."""
    if model.k == model.d:
        return 1
    uppers = applicable_upper_bounds(model, decoder)
    if _log_upper_bound(uppers, 1) is None:
        return None
    return least_n(lambda n: _log_upper_bound(uppers, n) <= math.log(target))


def search_entropy(model: Model) -> float | None:
    """k·ln((d−k)/k), what Theorem 3 charges for the search; None for d ≤ 2k, where it is not positive."""
    return model.k * math.log((model.d - model.k) / model.k) if model.d > 2 * model.k else None


def why_no_upper_bounds(model: Model, decoder: Decoder) -> str | None:
    """Why upper bounds do not apply, or None if they do."""
    if model.k == model.d:
        return "k = d, so there is no rival"
    if not decoder.bounded_by(model):
        return decoder.why_unbounded()
    if assumptions(model).A2 is False:
        return "η ≤ 0: another set has the salient set's divergence"
    return None


def applicable_upper_bounds(model: Model, decoder: Decoder) -> list[UpperBounds]:
    """The bounds of each exhaustive decoder that errs at least as much as this one."""
    if why_no_upper_bounds(model, decoder):
        return []
    return [upper_bounds(model, other) for other in decoder.bounded_by(model)]


def _log_upper_bound(uppers: list[UpperBounds], n: int) -> Any:
    return _least(value for upper in uppers for value in (upper.log_theorem3(n), upper.log_certified(n)))


def _least(values: Iterable[float | None]) -> float | None:
    return min((value for value in values if value is not None), default=None)
