"""Everything that the theory says about one model and decoder, as plain data."""

import math
from typing import Any

from salexp.bounds import information
from salexp.bounds.assumptions import assumptions
from salexp.bounds.columns import COLUMNS, bounds, g2, search_entropy, why_no_upper_bounds
from salexp.bounds.exponents import Exponents, exponents, no_exponents
from salexp.bounds.floors import floors
from salexp.bounds.text import Report, describe, value_text
from salexp.bounds.transition import transition, why_no_transition
from salexp.decoders.base import Decoder
from salexp.models.model import Model

__all__ = ["describe", "report"]

AT_N = tuple(name for name in COLUMNS if name.endswith(("bound", "rate", "printed", "stated")))
CLOSED_FORMS = ("kl", "js", "chernoff", "eta", "L", "entropy_p", "entropy_q", "exponent_floor")
FROM_EXPONENTS = ("exponent", "exponent_by_overlap", "B", "g2", "c", "corollary4_rate", "theorem3_rate")
FROM_UPPER_BOUNDS = ("theorem3_from_n", "theorem3_bound", "upper_bound")


def report(model: Model, n: int | None, decoder: Decoder, *, B: float | None = None) -> dict[str, Any]:
    """The constants, exponents, thresholds and bounds of one model and decoder.

    Parameters
    ----------
    model : Model
    n : int or None
        Rows in each class. Without it there are no bounds at n, no rate c and no verdict.
    decoder : Decoder
    B : float, optional
        The least exponent over the range studied; by default this model's. A model without an exponent
        ignores it, since its own may be smaller.

    Returns
    -------
    dict
        Plain numbers, None where missing, and three lists: the keys that are ``certified``, the keys that
        rest on a ``numerical`` search, and ``notes`` on why values are missing. `text.SECTIONS` explains the
        keys. The ``verdict`` is "impossible" if ``lower_bound`` ≥ ½, "achievable" if ``upper_bound`` < ½ or
        k = d, and otherwise "between".

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> content = report(parity(d=100), 300, Mld())
    >>> content["verdict"], content["theorem3_applies"]
    ('between', True)
    """
    found = decoder_exponents(model, decoder)
    known = [floor.cost for other in decoder.bounded_by(model) for floor in floors(model, other)]
    turn = transition(model, decoder)
    content: Report = {
        "decoder": decoder.name,
        "smoothing": decoder.smoothing,
        "n": n,
        **_constants(model),
        **bounds(model, n or 1, decoder),
        **(dict.fromkeys(AT_N) if n is None else {}),
        "exponent": found.least,
        "exponent_by_overlap": list(found.by_overlap),
        "exponent_floor": min(known, default=None),
        **_achievability(model, n, found.least, B),
        **_converse(model),
        "transition_kept": list(turn.kept) if turn else None,
    }
    content["theorem3_applies"] = _theorem3_applies(content)
    content |= _verdict(content)
    return content | _certainty(content) | {"notes": _notes(model, decoder, content, found)}


def decoder_exponents(model: Model, decoder: Decoder) -> Exponents:
    """The best exponents among the decoders that bound this one."""
    found = [exponents(model, other) for other in decoder.bounded_by(model)]
    return max(found, key=lambda one: one.least or 0.0, default=no_exponents(model, decoder.why_unbounded()))


def _constants(model: Model) -> Report:
    entropy_p, entropy_q = information.entropies(model).tolist()
    return {
        "d": model.d,
        "k": model.k,
        "alphabet": model.alphabet,
        "kl": information.salient_kl(model),
        "js": information.salient_js(model),
        "chernoff": information.salient_chernoff(model),
        "entropy_p": entropy_p,
        "entropy_q": entropy_q,
        **vars(assumptions(model)),
    }


def _achievability(model: Model, n: int | None, exponent: float | None, B: float | None) -> Report:
    """The constants of Theorem 3 and Corollary 4."""
    k, entropy = model.k, search_entropy(model)
    g1 = float(model.alphabet ** (2 * k)) if 2 * k * math.log(model.alphabet) < 700 else math.inf
    content = {"B": None, "g1": g1, "g2": None, "c": None, "corollary4_rate": None}
    if exponent is not None:
        B = exponent if B is None else B
        content |= {"B": B, "g2": g2(model, B), "corollary4_rate": B / k}
        if entropy is not None and n is not None:
            content["c"] = B - entropy / n
    return content


def _converse(model: Model) -> Report:
    """The constants of Corollaries 6 and 7."""
    M = float(information.conditional_entropies(model).max()) / model.k
    rate = 2 * (M + math.log(model.alphabet))
    return {"M": M, "corollary6_n": math.log(model.d / model.k) / rate, "corollary7_rate": rate}


def _theorem3_applies(content: Report) -> bool | None:
    if content["n"] is None or content["g2"] is None:
        return None
    # A2 comes last, since it alone can be unknown.
    return content["n"] > max(content["g1"], content["g2"]) and content["A3"] and content["A2"]


def _verdict(content: Report) -> Report:
    lower, upper = value_text(content, "lower_bound"), value_text(content, "upper_bound")
    if content["k"] == content["d"]:
        verdict, reason = "achievable", "With k = d there is only one set, so no decoder errs."
    elif content["n"] is None:
        verdict, reason = None, None
    elif content["lower_bound"] >= 0.5:
        verdict, reason = "impossible", f"Every decoder errs with probability at least {lower}."
    elif not upper:
        verdict, reason = "between", "No lower bound reaches 1/2, and there is no upper bound."
    elif content["upper_bound"] < 0.5:
        verdict, reason = "achievable", f"The error probability is at most {upper}."
    else:
        verdict, reason = "between", "No lower bound reaches 1/2, and no upper bound is below it."
    return {"verdict": verdict, "verdict_reason": reason}


def _certainty(content: Report) -> Report:
    """Which of the values present are certified, and which rest on a search."""
    certified, numerical = [*CLOSED_FORMS, "theorem5_bound", "lower_bound"], [*FROM_EXPONENTS]
    if content["exponent_floor"] is None:
        numerical += FROM_UPPER_BOUNDS
    else:
        certified += FROM_UPPER_BOUNDS
    return {
        "certified": [key for key in certified if value_text(content, key)],
        "numerical": [key for key in (*numerical, "theorem3_applies") if value_text(content, key)],
    }


def _notes(model: Model, decoder: Decoder, content: Report, found: Exponents) -> list[str]:
    refusal, no_transition = why_no_upper_bounds(model, decoder), why_no_transition(model, decoder)
    # Noise gains about half a nat for each cell of its table by chance, which only ln d outgrows.
    crowded = not decoder.needs_model and model.alphabet**model.k > math.log(model.d)
    notes = {
        f"No exponent: {found.reason}.": found.reason,
        f"No upper bounds: {refusal}.": refusal,
        "No upper bounds: they need an exponent or its floor.": (
            content["n"] and not refusal and content["upper_bound"] is None
        ),
        f"No transition: {no_transition}.": no_transition,
        "transition_n is only sufficient: noise columns were not shown to match what S gains over K.": (
            content["transition_sharp"] is False
        ),
        "transition_n is a limit for ln d far above A^k; at this d the error may cross 1/2 far from it.": (
            crowded and not no_transition
        ),
        f"The exponents are the best exhaustive decoder's; that of {decoder.name} is at least as large.": (
            decoder not in decoder.bounded_by(model) and found.least is not None
        ),
        "No js: the salient table is too large to write out.": content["js"] is None,
        "No A4 or A5: they are decided only where no column has two parents.": content["A4"] is None,
        "No eta: the rivals are too many or too large to list.": content["eta"] is None,
        "No g2, c or theorem3_rate: they need d > 2k.": search_entropy(model) is None,
        "No bounds at n, c or verdict: give n.": content["n"] is None and model.k < model.d,
        "Numerical values rest on exponents found by local search, which can only overestimate them.": (
            found.least is not None
        ),
    }
    return [note for note, applies in notes.items() if applies]
