"""The bound columns of a cell, and the sample sizes that the bounds imply."""

import math
import sys
from collections.abc import Iterable

from salexp._util.numerics import least_n
from salexp.bounds.assumptions import assumptions
from salexp.bounds.lower import lower_bounds
from salexp.bounds.suggestion import suggested_n
from salexp.bounds.transition import transition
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
    "theorem5_stated",
    "g2",
    "transition_n",
    "transition_sharp",
)


def bounds(model: Model, n: int, decoder: Decoder, n_q: int | None = None) -> dict[str, float | None]:
    """The bounds on the error probability, the thresholds of Theorems 3 and 5, and the transition.

    Parameters
    ----------
    model : Model
    n : int
        Rows from P, and from Q unless `n_q` is given.
    decoder : Decoder
        It takes the upper bounds and exponents of the decoders that it is `bounded_by`.
    n_q : int, optional
        Unequal classes have only the transition.

    Returns
    -------
    dict
        Every key of `COLUMNS`, with None for a value that does not apply.

        - ``theorem3_bound``: min(1, Σ_l C(k,l)·C(d−k,k−l)·T(n, A^(2k−l))²·exp(−n·J_l)), with a certified
          floor for J_l where one is known.
        - ``theorem3_rate``: exp(k·ln((d−k)/k) − n·C). It is no bound, and is not clipped at 1.
        - ``theorem5_stated``: 1 − n·(H(P)+H(Q))/(k·ln(d/k)), the paper's statement. It is not always a bound.
        - ``theorem5_printed``: 1 − (n·(H(P)+H(Q)) + ln 2)/ln C(d,k), a bound if ``theorem5_printed_valid``.
        - ``theorem5_bound``: the same with d·H(p̄) − H(P) + d·H(q̄) − H(Q) for the entropies; always a bound.
        - ``upper_bound``, ``lower_bound``: the best valid bounds known.
        - ``theorem3_from_n``, ``theorem5_to_n``: where each theorem starts and stops saying something.
        - ``g2``: (k/C)·ln((d−k)/k), the n that Theorem 3 asks for.
        - ``transition_n``, ``transition_sharp``: see `salexp.bounds.transition.transition`.

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> row = bounds(parity(d=100), 1000, Mld())
    >>> f"{row['upper_bound']:.1e}", row["theorem3_from_n"]
    ('3.0e-04', 2997)
    """
    row: dict[str, float | None] = dict.fromkeys(COLUMNS)
    if found := transition(model, decoder, (n_q or n) / n):
        row |= {"transition_n": found.n, "transition_sharp": found.sharp}
    if model.k == model.d or n_q not in (None, n):
        return row
    n, lower, entropy = int(n), lower_bounds(model), search_entropy(model)
    uppers = _upper_bounds(model, decoder)
    exponent = max((upper.exponent for upper in uppers if upper.exponent is not None), default=None)
    uppers = _most_certain(uppers)
    theorem3 = _least(upper.log_theorem3(n) for upper in uppers)
    logs = {
        "theorem3_bound": theorem3,
        "theorem3_rate": None if exponent is None or entropy is None else entropy - n * exponent,
        "upper_bound": _least([theorem3, *(upper.log_from_floors(n) for upper in uppers)]),
    }
    for name, value in logs.items():
        if value is not None:
            row[name] = math.exp(value) if value < math.log(sys.float_info.max) else math.inf
            row[f"log10_{name}"] = value / math.log(10)
    return row | {
        "g2": g2(model, exponent),
        "theorem5_stated": lower.stated(n),
        "theorem5_printed": lower.printed(n),
        "theorem5_bound": lower.theorem5(n),
        "lower_bound": lower.best(n),
        "exponent": exponent,
        "theorem5_printed_valid": lower.printed_valid,
        "theorem3_from_n": _least(upper.theorem3_from_n for upper in uppers),
        "theorem5_to_n": lower.theorem5_to_n,
    }


def necessary_n(model: Model, target: float) -> int | None:
    """The least n at which ``lower_bound`` is at most `target`; None if the bound rules out every n.

    Examples
    --------
    >>> from salexp.models.families import parity
    >>> necessary_n(parity(d=100), 0.05)
    57
    """
    return 1 if model.k == model.d else least_n(lambda n: lower_bounds(model).best(n) <= target)


def sufficient_n(model: Model, decoder: Decoder, target: float) -> int | None:
    """The least n from which ``upper_bound`` stays at most `target`; None if there is no such bound or n.

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> sufficient_n(parity(d=100), Mld(), 0.05)
    840
    """
    if model.k == model.d:
        return 1
    uppers = _most_certain(_upper_bounds(model, decoder))
    log_bounds = [bound for upper in uppers for bound in (upper.log_theorem3, upper.log_from_floors)]
    return least_n(lambda n: (_least(bound(n) for bound in log_bounds) or 0.0) <= math.log(target))


def search_entropy(model: Model) -> float | None:
    """k·ln((d−k)/k), what Theorem 3 charges for the search; None for d ≤ 2k, where it is not positive."""
    return model.k * math.log((model.d - model.k) / model.k) if model.d > 2 * model.k else None


def g2(model: Model, exponent: float | None) -> float | None:
    """(k/B)·ln((d−k)/k) with B = `exponent`: the n above which Theorem 3 promises recovery."""
    entropy = search_entropy(model)
    if exponent is None or entropy is None:
        return None
    return entropy / exponent if exponent else math.inf


def why_no_upper_bounds(model: Model, decoder: Decoder) -> str | None:
    """Why upper bounds do not apply, or None if they do."""
    if model.k == model.d:
        return "k = d, so there is no rival"
    if not decoder.bounded_by(model):
        return decoder.why_unbounded()
    if assumptions(model).A2 is False:
        return "η ≤ 0: another set has the salient set's divergence"
    return None


def _upper_bounds(model: Model, decoder: Decoder) -> list[UpperBounds]:
    """The bounds of each exhaustive decoder that errs at least as much as this one."""
    if why_no_upper_bounds(model, decoder):
        return []
    return [upper_bounds(model, other) for other in decoder.bounded_by(model)]


def _most_certain(uppers: list[UpperBounds]) -> list[UpperBounds]:
    return [upper for upper in uppers if upper.certified] or uppers


def _least(values: Iterable[float | None]) -> float | None:
    return min((value for value in values if value is not None), default=None)
