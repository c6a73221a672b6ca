import json
import math
import subprocess
import sys

import pytest

from salexp.bounds.report import describe, report
from salexp.models import families
from tests.bounds.oracles import awkward_model
from tests.named import named
from tests.reference import REFERENCE, reference_model


@pytest.mark.parametrize("name", REFERENCE["models"])
def test_reference_constants(name):
    content, expected = report(reference_model(name), None, named("esd")), REFERENCE["models"][name]
    for key in ("kl", "js", "chernoff", "eta", "L", "entropy_p", "entropy_q"):
        assert content[key] == pytest.approx(expected[key], rel=1e-10)
    assert content["exponent_by_overlap"] == pytest.approx(expected["exponent_by_overlap"]["esd"], rel=1e-6)


def test_thresholds_follow_their_formulas():
    content = report(families.sparse(102, 2, M=1.0), 500, named("mld"), B=0.1)
    rate = 2 * (1 + math.log(2))
    expected = {"g1": 16, "g2": 20 * math.log(50), "c": 0.1 - math.log(50) / 250, "corollary4_rate": 0.05}
    expected |= {"M": 1, "corollary6_n": math.log(51) / rate, "corollary7_rate": rate}
    assert {key: content[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n", "verdict"), [(50, "impossible"), (150, "between"), (900, "achievable"), (None, None)]
)
def test_verdicts(n, verdict):
    assert report(reference_model("k1_binary", 10**12), n, named("mld"))["verdict"] == verdict


def test_the_asymptotic_conditions_do_not_make_a_verdict():
    content = report(families.parity(9, 4, delta=0.1), 712, named("mld"))
    assert (content["verdict"], content["theorem3_applies"], content["upper_bound"]) == ("between", True, 1)


@pytest.mark.parametrize(
    ("model", "n", "decoder", "applies"),
    [
        (families.parity(100), 227, "mld", True),
        (families.parity(100), 225, "mld", False),  # g2 is about 226
        (families.table(3), 4, "mld", False),  # g1 = 4
        (families.table(3), 5, "mld", True),
        (families.parity(100, delta=1), 10**6, "mld", False),  # A3
        (families.proxy(100, flip=0), 10**6, "mld", False),  # A2
        (families.parity(100), None, "mld", None),
        (families.parity(4), 10**6, "mld", None),
        (families.parity(100), 10**6, "greedy", None),
        (families.proxy(100), 10**6, "bayes", None),
    ],
)
def test_when_theorem3_applies(model, n, decoder, applies):
    assert report(model, n, named(decoder))["theorem3_applies"] is applies


def test_the_verdict_follows_the_heading():
    lines = describe(report(families.parity(100), 2000, named("mld"))).splitlines()
    assert lines[0].startswith("decoder=mld") and lines[1].startswith("Verdict: achievable.")


@pytest.mark.parametrize(
    ("model", "decoder", "kind"),
    [
        (families.parity(100), "mld", "certified"),
        (families.parity(100), "bayes", "certified"),
        (families.parity(100), "esd", "numerical"),
        (families.proxy(100), "mld", "numerical"),
    ],
)
def test_only_a_bound_without_a_search_is_certified(model, decoder, kind):
    content = report(model, 2000, named(decoder))
    assert {"upper_bound", "theorem3_bound", "theorem3_from_n"} <= set(content[kind])
    assert "exponent" in content["numerical"]
    assert not set(content["certified"]) & set(content["numerical"])


@pytest.mark.parametrize(
    ("model", "decoder"),
    [
        (families.tree(1000, 3), named("mld")),
        (families.parity(100, 7), named("esd")),
        (families.proxy(100), named("bayes")),
        (families.parity(100), named("esd", 1)),
    ],
)
def test_a_model_without_an_exponent_borrows_none_from_its_sweep(model, decoder):
    content = report(model, 10**6, decoder, B=0.1)
    claims = ("B", "g2", "c", "corollary4_rate", "theorem3_applies", "exponent_floor", "upper_bound")
    assert {key: content[key] for key in claims} == dict.fromkeys(claims)


def test_redundant_columns_cost_nothing_and_get_no_bound_for_iid_noise():
    model = families.redundant(10**100)
    content = report(model, 10, named("mld"))
    assert not model.iid_noise and content["M"] == 0
    assert content["theorem5_stated"] == pytest.approx(0.90, abs=5e-3)
    assert content["lower_bound"] == content["theorem5_bound"] == 0
    assert content["transition_n"] is content["exponent_floor"] is None
    assert report(model, 10, named("bayes"))["upper_bound"] is None


def test_missing_values_are_explained():
    text = describe(report(families.tree(1000, 50), 100, named("mld")))
    assert all(note in text for note in ("No exponent", "No js", "No eta"))
    assert "10^-" in describe(report(families.parity(100), 10**6, named("mld")))


@pytest.mark.parametrize(
    "model",
    [
        *(awkward_model(seed, d=d, k=2) for seed in range(7) for d in (2, 3, 10**300)),
        families.table(5, p=(1, 0), q=(0, 1), noise=(1, 0)),
        families.table(5, p=(1, 0), q=(0, 1)),
        families.sparse(10**280),
        families.parity(30, 12),
        families.tree(5, 1),
        families.redundant(1),
        families.redundant(10**300, 30, flip=0.1),
    ],
)
def test_every_report_is_plain_data(model):
    for n, decoder, smoothing in ((None, "esd", 0), (20, "bayes", 0), (20, "esd", 1), (20, "greedy", 0)):
        content = report(model, n, named(decoder, smoothing))
        assert "NaN" not in json.dumps(content)
        assert "nan" not in describe(content)


def test_importing_the_theory_loads_nothing_heavy():
    code = "import sys, salexp.bounds.report; sys.exit(bool({'scipy', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
