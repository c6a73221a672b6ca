"""Everything that the theory says about one model and decoder, as data and as text."""

import math
from typing import Any

from salexp._util.parameters import show
from salexp.bounds import information
from salexp.bounds.assumptions import assumptions
from salexp.bounds.columns import (
    COLUMNS,
    applicable_upper_bounds,
    bounds,
    search_entropy,
    why_no_upper_bounds,
)
from salexp.bounds.exponents import Exponents, exponents
from salexp.bounds.upper import mld_floors
from salexp.decoders.base import Decoder
from salexp.models.model import Model

AT_N = tuple(name for name in COLUMNS if name.endswith(("bound", "rate", "printed")))
FROM_EXPONENTS = ("exponent", "exponent_by_overlap", "B", "g2", "c", "corollary4_rate", "theorem3_from_n")
CERTIFIED = ("kl", "js", "chernoff", "eta", "L", "entropy_p", "entropy_q", "exponent_floor", "theorem5_bound")

SECTIONS = {
    "Divergences, in nats": {
        "kl": "D(P‖Q)",
        "js": "Jensen-Shannon divergence",
        "chernoff": "Chernoff information",
        "entropy_p": "H(P), over all d columns",
        "entropy_q": "H(Q)",
    },
    "Assumptions": {
        "A1": "a salient set of size k exists",
        "A2": "η > 0",
        "A3": "L is finite",
        "eta": "η, the lead in KL over the best rival",
        "L": "the largest |ln P_S/Q_S|",
    },
    "Achievability (Theorem 3, Corollary 4)": {
        "exponent": "C, in error = exp(−nC + o(n))",
        "exponent_by_overlap": "the least J for rivals sharing 0, 1, … columns with S",
        "exponent_floor": "a lower bound on C",
        "B": "the least exponent over the range studied",
        "g1": "n must exceed A^(2k)",
        "g2": "n must exceed (k/B)·ln((d−k)/k)",
        "c": "the rate B − (k/n)·ln((d−k)/k)",
        "corollary4_rate": "d = e^(nR) is recoverable for R below this",
        "theorem3_from_n": "theorem3_bound is below 1 from this n",
    },
    "Converse (Theorem 5, Corollaries 6 and 7)": {
        "M": "the larger H(rest | S), divided by k",
        "corollary6_n": "claimed to fail for n below this; not true in general",
        "corollary7_rate": "d = e^(nR) is claimed to fail for R above this; not true in general",
        "theorem5_printed_valid": "whether the printed form is sure to be a bound here",
        "theorem5_to_n": "theorem5_bound is above 0 up to this n",
    },
    "The error probability at n": {
        "upper_bound": "the least upper bound known",
        "theorem3_bound": "the union bound of the proof",
        "theorem3_rate": "the theorem's leading term; not a bound",
        "lower_bound": "the largest lower bound known, for any decoder",
        "theorem5_bound": "Fano's inequality",
        "theorem5_printed": "as printed; not always a bound",
    },
}


def report(model: Model, n: int | None, decoder: Decoder, *, B: float | None = None) -> dict[str, Any]:
    """The constants, exponents, thresholds and bounds of one model and decoder.

    Parameters
    ----------
    model : Model
    n : int or None
        Rows in each class. Without it there are no bounds at n, no rate c and no verdict.
    decoder : Decoder
    B : float, optional
        The least exponent over the range studied; by default this model's.

    Returns
    -------
    dict
        Plain numbers, None where missing, and three lists: the keys that are ``certified``, the keys that
        rest on a ``numerical`` search, and ``notes`` on why values are missing. `SECTIONS` explains the keys.
    """
    d, k, held = model.d, model.k, assumptions(model)
    found = _decoder_exponents(model, decoder)
    B = found.least if B is None else B
    entropy, (entropy_p, entropy_q) = search_entropy(model), information.entropies(model).tolist()
    M = float(information.conditional_entropies(model).max()) / k
    converse_rate = 2 * (M + math.log(model.alphabet))
    floors = mld_floors(model) if any(other.scores_information for other in decoder.bounded_by(model)) else {}
    log_g1 = 2 * k * math.log(model.alphabet)
    content = {
        "decoder": decoder.name,
        "smoothing": decoder.smoothing,
        "n": n,
        "d": d,
        "k": k,
        "alphabet": model.alphabet,
        "kl": information.salient_kl(model),
        "js": information.salient_js(model),
        "chernoff": information.salient_chernoff(model),
        "entropy_p": entropy_p,
        "entropy_q": entropy_q,
        **vars(held),
        **bounds(model, n or 1, decoder),
        **(dict.fromkeys(AT_N) if n is None else {}),
        "exponent": found.least,
        "exponent_by_overlap": list(found.by_overlap),
        "exponent_floor": min((cost for _, cost in floors), default=None),
        "B": B,
        "g1": float(model.alphabet ** (2 * k)) if log_g1 < 700 else math.inf,
        "g2": None if B is None or entropy is None else entropy / B if B else math.inf,
        "c": None if B is None or entropy is None or n is None else B - entropy / n,
        "corollary4_rate": None if B is None else B / k,
        "M": M,
        "corollary6_n": math.log(d / k) / converse_rate,
        "corollary7_rate": converse_rate,
    }
    content["verdict"], content["verdict_reason"] = _verdict(content)
    certified = [*CERTIFIED, "lower_bound"]
    numerical = [*FROM_EXPONENTS, "theorem3_bound", "theorem3_rate"]
    proven = n and [upper.log_certified(n) for upper in applicable_upper_bounds(model, decoder)]
    is_proven = any(
        value is not None and value / math.log(10) <= content["log10_upper_bound"] for value in proven or ()
    )
    (certified if is_proven else numerical).append("upper_bound")
    if found.least is None:
        numerical.remove("exponent_by_overlap")
    return content | {
        "certified": [key for key in certified if content[key] is not None],
        "numerical": [key for key in numerical if content[key] is not None],
        "notes": _notes(model, decoder, content, found),
    }


def describe(report: dict[str, Any]) -> str:
    """A `report` as readable text."""
    heading = [key for key in ("decoder", "smoothing", "n", "d", "k", "alphabet") if report[key]]
    lines = [" ".join(f"{key}={show(report[key])}" for key in heading)]
    status = {key: f" [{kind}]" for kind in ("certified", "numerical") for key in report[kind]}
    for title, meanings in SECTIONS.items():
        rows = [
            f"  {key:<23}{text:<12}  {meaning}{status.get(key, '')}"
            for key, meaning in meanings.items()
            if (text := _text(report, key))
        ]
        lines += ["", title, *rows] if rows else []
    if report["verdict"]:
        lines += ["", f"Verdict: {report['verdict']}. {report['verdict_reason']}"]
    return "\n".join([*lines, *([""] if report["notes"] else []), *report["notes"]])


def _decoder_exponents(model: Model, decoder: Decoder) -> Exponents:
    if not decoder.bounded_by(model):
        return Exponents((None,) * model.k, None, decoder.why_unbounded())
    candidates = (exponents(model, other) for other in decoder.bounded_by(model))
    return max(candidates, key=lambda found: found.least or 0.0)


def _verdict(content: dict[str, Any]) -> tuple[str | None, str | None]:
    if content["k"] == content["d"]:
        return "achievable", "With k = d there is only one set, so no decoder errs."
    if content["n"] is None:
        return None, None
    lower, upper = (_text(content, key) for key in ("lower_bound", "upper_bound"))
    if content["lower_bound"] >= 0.5:
        return "impossible", f"Every decoder errs with probability at least {lower}."
    if upper and content["upper_bound"] < 0.5:
        return "achievable", f"The error probability is at most {upper}."
    if not upper:
        return "between", "No lower bound reaches 1/2, and there is no upper bound."
    if content["A3"] and content["g2"] is not None and content["n"] > max(content["g1"], content["g2"]):
        return (
            "achievable",
            "n exceeds g1 and g2, as Theorem 3 asks. That is asymptotic: no bound at this n is below 1/2.",
        )
    return (
        "between",
        "No lower bound reaches 1/2, no upper bound is below it, and Theorem 3's conditions are not met.",
    )


def _notes(model: Model, decoder: Decoder, content: dict[str, Any], found: Exponents) -> list[str]:
    refusal = why_no_upper_bounds(model, decoder)
    notes = {
        f"No exponent: {found.reason}.": found.reason,
        f"No upper bounds: {refusal}.": refusal,
        f"The exponents are the best exhaustive decoder's; that of {decoder.name} is at least as large.": (
            decoder not in decoder.bounded_by(model) and found.least is not None
        ),
        "No js: the salient table is too large to write out.": content["js"] is None,
        "No eta: the rivals are too many or too large to list.": content["eta"] is None,
        "No g2, c or theorem3_rate: they need d > 2k.": search_entropy(model) is None,
        "No bounds at n, c or verdict: give n.": content["n"] is None and model.k < model.d,
        "Numerical values rest on exponents found by local search, which can only overestimate them.": (
            found.least is not None
        ),
    }
    return [note for note, applies in notes.items() if applies]


def _text(report: dict[str, Any], key: str) -> str:
    """One value as text, empty if it is missing. A bound too small for a float comes from its logarithm."""
    value, power = report[key], report.get(f"log10_{key}")
    if isinstance(value, list):
        parts = ["none" if item is None else f"{item:.6g}" for item in value]
        return ", ".join(parts) if set(parts) != {"none"} else ""
    if power is not None and 300 < abs(power) < math.inf:
        return f"10^{power:.6g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else show(value)
