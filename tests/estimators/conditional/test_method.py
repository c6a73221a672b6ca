"""`method=conditional` against the other methods, closed forms and reference values."""

import math

import numpy as np
import pandas as pd
import pytest

import salexp
from salexp.bounds.report import report
from salexp.models.families import parity, product
from tests.named import DIVERGENCES, named

BINARY = {"name": "table", "p": [0.8, 0.2], "q": [0.3, 0.7]}
SKEWED = {"name": "table", "p": [0.7, 0.2, 0.1], "q": [0.1, 0.3, 0.6], "noise": [0.8, 0.15, 0.05]}
SKEWED_PAIR = {"name": "table", "p": [0.5, 0.1, 0.1, 0.3], "q": [0.2, 0.3, 0.3, 0.2], "noise": [0.85, 0.15]}


def rate(method="conditional", stop=None, **keys):
    return salexp.run(method=method, stop=stop or {}, bounds=False, jobs=1, **keys).iloc[0]


@pytest.mark.parametrize("decoder", DIVERGENCES)
@pytest.mark.parametrize(
    "keys",
    [
        {"family": BINARY, "d": 1000, "n": 500},
        {"family": BINARY, "d": 1e100, "n": 900},
        {"family": BINARY, "d": 1e300, "n": 1500, "ratio": 0.3},
        {"family": "table", "d": 10, "n": 3},
        {"family": "sparse", "d": 1e100, "n": 40},
        {"family": SKEWED, "d": 50, "n": 25, "ratio": 2},
    ],
    ids=["rare", "1e100", "1e300", "ties", "sparse", "skewed"],
)
def test_one_column_agrees_with_exact(decoder, keys):
    found = rate(decoder=decoder, k=1, stop={"relative_error": 0.02}, **keys)
    truth = rate("exact", decoder=decoder, k=1, **keys)
    assert found.status == "done"
    assert found.log10_p_error == pytest.approx(truth.log10_p_error, abs=math.log10(1.1))


@pytest.mark.parametrize(
    "keys",
    [
        {"family": BINARY | {"noise": [0.9, 0.1]}, "d": 1e6, "n": 50},
        {"family": "table", "d": 1e100, "n": 200},
    ],
)
def test_one_column_has_no_bias_where_few_tables_of_noise_can_win(keys):
    found, truth = rate(decoder="mld", **keys), rate("exact", decoder="mld", **keys)
    assert found.p_error == pytest.approx(truth.p_error, rel=3 * found.relative_error)
    assert found.status == "done" and found.ci_high < 1.15 * found.ci_low


def test_the_papers_example():
    found = rate(family="product", k=30, d=1e6, n=500, decoder="marginal")
    assert found.p_error == pytest.approx(0.0225349, rel=0.03)
    assert found.status == "done" and found.ci_high / found.ci_low < 1.05


@pytest.mark.parametrize(
    "keys",
    [
        {"family": {"name": "random", "seed": 3}, "k": 3, "d": 30, "n": 100, "ratio": 2},
        {"family": {"name": "product", "delta": 0.9}, "k": 20, "d": 40, "n": 14},
        {"family": "parity", "k": 2, "d": 4, "n": 20},
    ],
    ids=["dependent", "ties", "blind"],
)
def test_marginal_is_exact(keys):
    found = rate(decoder="marginal", stop={"relative_error": 0.01}, **keys)
    truth = rate("plain", decoder="marginal", stop={"max_errors": 10_000, "max_trials": 10**6}, **keys)
    assert found.p_error == pytest.approx(truth.p_error, rel=0.06)


@pytest.mark.parametrize(
    "keys",
    [
        {"family": "parity", "k": 2, "d": 100, "n": 220, "decoder": "mld"},
        {"family": "product", "k": 2, "d": 100, "n": 120, "ratio": 2, "decoder": "esd_sym"},
        {"family": {"name": "penetrance", "maf": [0.1]}, "d": 100, "n": 130, "decoder": "mld"},
        {"family": SKEWED_PAIR, "d": 60, "n": 450, "decoder": "esd"},
        {"family": SKEWED_PAIR, "d": 60, "n": 120, "decoder": {"name": "esd", "smoothing": 2}},
        {"family": "table", "k": 2, "d": 100, "n": 60, "decoder": "mld"},
        {"family": "parity", "k": 3, "d": 30, "n": 260, "decoder": "esd"},
        {"family": "product", "k": 4, "d": 16, "n": 130, "decoder": "mld"},
        {"family": "parity", "k": 2, "d": 3, "n": 30, "decoder": "mld"},
        {"family": "table", "k": 2, "d": 3, "n": 10, "decoder": "esd_sym"},
    ],
    ids=[
        "parity",
        "ratio",
        "rare-alleles",
        "empty-cells",
        "smoothing",
        "ties",
        "three",
        "four",
        "no-room",
        "all-tie",
    ],
)
def test_sets_agree_with_plain_trials(keys):
    found = rate(stop={"relative_error": 0.04, "max_trials": 1024}, **keys)
    truth = rate("plain", stop={"max_errors": 1500, "max_trials": 10**6}, **keys)
    assert found.status == "approximate"
    assert found.ci_low <= truth.ci_high and truth.ci_low <= found.ci_high < 4 * found.ci_low
    assert found.p_error == pytest.approx(truth.p_error, rel=0.2)


@pytest.mark.parametrize(("family", "decoder"), [("parity", "mld"), ({"name": "random", "L": 1.5}, "esd")])
def test_rare_errors_agree_with_importance_sampling(family, decoder):
    keys = {"family": family, "decoder": decoder, "k": 2, "d": 100, "n": 1600}
    found, truth = rate(**keys), rate("importance", stop={"relative_error": 0.04}, **keys)
    assert truth.p_error < 1e-10
    assert found.p_error == pytest.approx(truth.p_error, rel=0.2, abs=0)


@pytest.mark.parametrize("d", [6, 1e50])
def test_without_a_signal_the_bounds_hold_the_closed_form(d):
    found = rate(
        family={"name": "parity", "delta": 0}, k=2, d=d, n=40, decoder="mld", stop={"max_trials": 1024}
    )
    assert 0.4 < found.ci_low <= 1 - 1 / math.comb(int(d), 2) <= found.ci_high


@pytest.mark.parametrize(("family", "within"), [(parity, 0.03), (product, 0.12)])
def test_the_error_passes_one_half_at_the_transition(family, within):
    n = report(family(10**100, 2), None, named("mld"))["transition_n"]
    sizes = [round(n * (1 - within)), round(n * (1 + within))]
    before, after = (rate(family=family.__name__, k=2, d=1e100, n=size, decoder="mld") for size in sizes)
    assert before.p_error > 0.5 > after.p_error


def test_a_cell_that_it_cannot_vouch_for_is_unresolved(shell):
    output = shell("run family=parity d=10 n=1e6 decoder=mld method=conditional stop.max_trials=256 out=out")
    row = pd.read_csv("out/results.csv").iloc[0]
    assert row.status == "unresolved" and np.isnan(row.p_error)
    assert "unresolved" in output


def test_workers_and_resuming_cannot_change_a_cell(tmp_path):
    keys = {
        "family": "parity",
        "k": 2,
        "d": 1e9,
        "n": 700,
        "decoder": "esd",
        "method": "conditional",
        "plot": False,
    }
    whole = salexp.run(**keys, jobs=1, stop={"max_trials": 700})
    salexp.run(**keys, jobs=2, stop={"max_trials": 256}, out=tmp_path)
    pd.testing.assert_frame_equal(salexp.run(**keys, jobs=2, stop={"max_trials": 700}, out=tmp_path), whole)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("family=parity k=2 d=1e6 n=500", "use method=conditional"),
        ("family=product k=30 d=1e12 n=500 decoder=marginal", "use method=conditional"),
        ("family=product k=30 d=1e6 n=500 decoder=mld", "use decoder=marginal with method=conditional"),
        ("method=conditional family=product k=30 d=1e6 n=500 decoder=mld", "use decoder=marginal with"),
        ("method=conditional family=parity k=5 n=50", "needs k up to 4"),
        ("method=conditional family=parity family.alphabet=11 n=50", "at most 100 cells, not 121"),
        ("method=conditional family=proxy n=50", "needs iid noise"),
        ("method=conditional decoder=greedy n=50", "not greedy"),
        ("method=conditional n=1e8", "past the limit of 1e+07"),
    ],
)
def test_refusals_name_the_cause(shell, keys, message):
    assert message in shell(f"run {keys}", status=2)


def test_samplesize_turns_to_it_and_says_so(shell):
    answer = shell.json("samplesize family=parity k=2 d=1e6")
    assert answer["method"] == "conditional" and "simulation would take over a minute" in answer["note"]
    assert answer["n_necessary"] < answer["n_low"] < answer["n"] < answer["n_high"] < answer["n_sufficient"]
    assert rate(family="parity", k=2, d=1e6, n=answer["n"], decoder="mld").p_error == pytest.approx(
        0.05, rel=0.15
    )
    assert shell.json("samplesize family=parity d=2e4 stop.max_trials=256")["method"] == "conditional"
