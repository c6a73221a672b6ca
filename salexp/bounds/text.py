"""A report as text."""

import math
from typing import Any

from salexp._util.parameters import show

# Flat, and ready for JSON.
Report = dict[str, Any]

SECTIONS = {
    "The error probability at n": {
        "upper_bound": "the least upper bound known",
        "theorem3_bound": "the union bound of the proof",
        "theorem3_rate": "the theorem's leading term; not a bound",
        "lower_bound": "the largest lower bound known, for any decoder",
        "theorem5_bound": "Theorem 5 as corrected",
        "theorem5_stated": "1 − λ, as the paper states Theorem 5; not always a bound",
        "theorem5_printed": "as its proof prints it; not always a bound",
    },
    "The transition, as d grows with k fixed": {
        "transition_n": "above this n the error tends to 0",
        "transition_sharp": "whether it tends to 1 below; if not, transition_n is only sufficient",
        "transition_kept": "K, the salient columns that the hardest rivals keep",
    },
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
        "A4": "P and Q are Markov on one tree (Proposition 8)",
        "A5": "S is connected in it, by edges that carry dependence",
        "eta": "η, the lead in KL over the best rival",
        "L": "the largest |ln P_S/Q_S|",
    },
    "Achievability (Theorem 3 and Corollary 4, which assume A1 to A3)": {
        "theorem3_applies": "whether A1 to A3 hold and n exceeds g1 and g2; this promises nothing at n",
        "exponent": "C, in error = exp(−nC + o(n))",
        "exponent_by_overlap": "the least J for rivals sharing 0, 1, … columns with S",
        "exponent_floor": "a lower bound on C",
        "B": "the least exponent over the range studied",
        "g1": "Theorem 3 asks that n exceed A^(2k)",
        "g2": "Theorem 3 asks that n exceed (k/B)·ln((d−k)/k)",
        "c": "the rate B − (k/n)·ln((d−k)/k)",
        "corollary4_rate": "d = e^(nR) is recoverable for R below this, if B holds at every larger d",
        "theorem3_from_n": "theorem3_bound is below 1 from this n",
    },
    "Converse (Theorem 5, Corollaries 6 and 7)": {
        "M": "the larger H(rest | S), divided by k",
        "corollary6_n": "an error of 1 − λ is claimed for n below λ times this; not true in general",
        "corollary7_rate": "d = e^(nR) is claimed to fail for R above this; not true in general",
        "theorem5_printed_valid": "whether theorem5_printed is sure to be a bound here",
        "theorem5_to_n": "theorem5_bound is above 0 up to this n",
    },
}


def describe(report: Report) -> str:
    """A heading line, the verdict, each of the `SECTIONS` that has values, and the notes.

    Parameters
    ----------
    report : dict
        As `salexp.bounds.report.report` gives it.

    Examples
    --------
    >>> from salexp.bounds.report import report
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> print(describe(report(parity(d=100), 1000, Mld())))  # doctest: +ELLIPSIS
    decoder=mld n=1000 d=100 k=2 alphabet=2
    Verdict: achievable. The error probability is at most ...
    """
    heading = [key for key in ("decoder", "smoothing", "n", "d", "k", "alphabet") if report[key]]
    lines = [" ".join(f"{key}={show(report[key])}" for key in heading)]
    if report["verdict"]:
        lines.append(f"Verdict: {report['verdict']}. {report['verdict_reason']}")
    status = {key: f" [{kind}]" for kind in ("certified", "numerical") for key in report[kind]}
    for title, meanings in SECTIONS.items():
        rows = [
            f"  {key:<23}{text:<12}  {meaning}{status.get(key, '')}"
            for key, meaning in meanings.items()
            if (text := value_text(report, key))
        ]
        if rows:
            lines += ["", title, *rows]
    if report["notes"]:
        lines += ["", *report["notes"]]
    return "\n".join(lines)


def value_text(report: Report, key: str) -> str:
    """One value as text, empty if it is missing. A bound too small for a float comes from its logarithm."""
    value, power = report[key], report.get(f"log10_{key}")
    if value is None:
        return ""
    if key == "transition_kept":
        return _columns_text(value)
    if isinstance(value, list):
        parts = ["none" if item is None else f"{item:.6g}" for item in value]
        return ", ".join(parts) if set(parts) != {"none"} else ""
    if power is not None and 300 < abs(power) < math.inf:
        return f"10^{power:.6g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.6g}" if isinstance(value, float) else show(value)


def _columns_text(columns: list[int]) -> str:
    if len(columns) > 3 and columns == list(range(len(columns))):
        return f"{{0, …, {columns[-1]}}}"
    return f"{{{', '.join(map(str, columns))}}}"
