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


def test_only_a_bound_without_a_search_is_certified():
    assert "upper_bound" in report(families.parity(100), 2000, named("mld"))["certified"]
    assert "upper_bound" in report(families.parity(100), 2000, named("esd"))["numerical"]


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
