"""The thresholds that the claims speak of, as columns of a part's table."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from salexp.bounds.report import report
from salexp.errors import unknown
from salexp.estimators.cell import Cell


class Threshold(NamedTuple):
    """`value` takes the theory's report. It lies on the axis of `key`, or else is a probability."""

    label: str
    key: str | None
    value: Callable[[dict[str, Any]], float]


THRESHOLDS = {
    "theorem3_theta": Threshold("Theorem 3 suffices above θ = 1/B", "theta", lambda r: 1 / r["B"]),
    "theorem5_theta": Threshold(
        "Theorem 5 bites below θ",
        "theta",
        lambda r: r["theorem5_to_n"] / (r["k"] * math.log(r["d"] / r["k"] - 1)),
    ),
    "transition_theta": Threshold(
        "the transition, θ", "theta", lambda r: r["transition_n"] / (r["k"] * math.log(r["d"]))
    ),
    "corollary4_rate": Threshold(
        "Corollary 4 suffices below R = B/k", "regime.rate", lambda r: r["corollary4_rate"]
    ),
    "transition_rate": Threshold(
        "the transition, R", "regime.rate", lambda r: math.log(r["d"]) / r["transition_n"]
    ),
    "corollary6_n": Threshold("Corollary 6 claims failure below n", "n", lambda r: r["corollary6_n"]),
    "corollary7_rate": Threshold(
        "Corollary 7 claims failure above R", "regime.rate", lambda r: r["corollary7_rate"]
    ),
    "claimed_floor": Threshold(
        "1 − λ, the error that Corollary 6 claims", None, lambda r: max(0.0, 1 - r["n"] / r["corollary6_n"])
    ),
}


def check_thresholds(names: tuple[str, ...]) -> None:
    for name in set(names) - THRESHOLDS.keys():
        raise unknown("threshold", name, THRESHOLDS)


def with_thresholds(rows: pd.DataFrame, cells: list[Cell], names: tuple[str, ...]) -> pd.DataFrame:
    reports = {c.key: report(c.model, c.n, c.decoder) for c in cells if names}
    return rows.assign(**{name: [_value(name, reports[key]) for key in rows["cell"]] for name in names})


def _value(name: str, content: dict[str, Any]) -> float:
    try:
        return float(THRESHOLDS[name].value(content))
    except TypeError, ZeroDivisionError:
        return np.nan  # the theory lacks a constant for this model or decoder
