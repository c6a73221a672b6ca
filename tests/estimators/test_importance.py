import math

import numpy as np
import pytest

import salexp
from tests.reference import REFERENCE


def table_family(name):
    return {"name": "table", **{key: REFERENCE["models"][name][key] for key in ("p", "q", "noise")}}


def standard_errors(weighted, truth, truth_error=0.0):
    return np.log(weighted.p_error / truth) / np.hypot(weighted.relative_error, truth_error)


@pytest.mark.parametrize("decoder", ["esd", "esd_sym", "mld"])
@pytest.mark.parametrize(
    ("model", "n", "d"),
    [("k1_binary", [5, 100, 500], [2, 10, 1000]), ("k1_ternary", 60, [2, 1000]), ("k2_binary", 2, [3, 4])],
)
def test_agrees_with_exact_values(decoder, model, n, d):
    exact = {
        (e["n"], e["d"]): e["p"] for e in REFERENCE["exact"] if (e["model"], e["decoder"]) == (model, decoder)
    }
    frame = salexp.run(
        family=table_family(model), decoder=decoder, n=n, d=d, method="importance", bounds=False
    )
    assert (frame.relative_error <= 0.05).all()
    assert (
        standard_errors(frame, [exact[cell] for cell in zip(frame.n, frame.d, strict=True)]).abs() < 4
    ).all()


def test_smoothing_unequal_classes_and_skewed_noise():
    family = {**table_family("k1_binary"), "noise": [0.7, 0.3]}
    study = {"family": family, "decoder.smoothing": 1, "n": 120, "d": 30, "ratio": [0.5, 3], "bounds": False}
    weighted, exact = (salexp.run(study, method=method) for method in ("importance", "exact"))
    assert (standard_errors(weighted, exact.p_error).abs() < 4).all()


@pytest.mark.parametrize(
    ("family", "k", "n"), [("parity", 2, 320), ("product", 3, 350), ("random", 2, 250), ("random", 3, 130)]
)
def test_agrees_with_plain_runs(family, k, n):
    study = {"family": family, "k": k, "n": n, "d": 6, "bounds": False}
    plain = salexp.run(study, stop={"max_errors": 400, "max_trials": 10**7})
    weighted = salexp.run(study, method="importance")
    assert (plain.p_error < 5e-3).any()
    assert (standard_errors(weighted, plain.p_error, plain.errors**-0.5).abs() < 4).all()
    assert (k - weighted.mean_overlap).tolist() == pytest.approx((k - plain.mean_overlap).tolist(), rel=0.3)


def test_the_slope_nears_the_exponent_below_the_smallest_float():
    family = {"name": "product", "delta": 0.9}
    frame = salexp.run(
        family=family,
        decoder="mld",
        n=[100, 600, 7000],
        d=6,
        method="importance",
        stop={"relative_error": 0.2},
    )
    gaps = (frame.log10_p_error * math.log(10) / frame.n + frame.exponent).abs() / frame.exponent
    assert gaps.is_monotonic_decreasing and gaps.iloc[-1] < 0.02
    assert frame.log10_p_error.iloc[-1] < -330


def test_too_few_trials_are_reported_as_unresolved():
    frame = salexp.run(decoder="mld", n=200, method="importance", stop={"max_trials": 50})
    assert frame.status.item() == "unresolved"
    assert frame[["p_error", "ci_low", "ci_high"]].isna().all(axis=None)
