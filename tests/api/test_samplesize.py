import math

import pytest

import salexp
from salexp.estimators.enumeration import exact_log_error
from salexp.models import families
from tests.named import named

TABLE = "family.p=[.8,.2] family.q=[.3,.7]"


def exact_errors(d, decoder, up_to):
    model = families.table(d, p=(0.8, 0.2), q=(0.3, 0.7))
    return [math.exp(exact_log_error(model, n, named(decoder))) for n in range(1, up_to)]


@pytest.mark.parametrize(("d", "decoder"), [(2, "esd"), (10, "esd_sym"), (1000, "mld")])
def test_the_exact_answer_is_the_n_from_which_the_error_stays_low(shell, d, decoder):
    errors = exact_errors(d, decoder, 150)
    for answer in shell.json(f"samplesize {TABLE} d={d} decoder={decoder} target=0.4,0.3,0.05,1e-6"):
        above = [n for n, error in enumerate(errors, 1) if error > answer["target"]]
        assert answer["n"] == answer["n_low"] == answer["n_high"] == max(above, default=0) + 1
        assert answer["n_necessary"] <= answer["n"] <= answer["n_sufficient"]


@pytest.mark.parametrize(("method", "target"), [("plain", 0.05), ("plain", 0.003), ("importance", 1e-7)])
def test_simulation_brackets_the_exact_answer(shell, method, target):
    truth = 1 + [error <= target for error in exact_errors(50, "mld", 150)].index(True)
    for answer in shell.json(f"samplesize {TABLE} d=50 target={target} method={method} seed=0,1,2"):
        assert answer["n_low"] <= truth <= answer["n_high"] <= 1.15 * answer["n_low"]
        assert answer["n_low"] <= answer["n"] <= answer["n_high"]


def test_a_long_run_confirms_the_answer(shell):
    n = shell.json("samplesize family=parity k=2 d=30 target=0.05 ratio=2")["n"]
    frame = salexp.run(family="parity", d=30, n=n, ratio=2, decoder="mld", seed=1, stop={"max_errors": 5000})
    assert frame.p_error.item() == pytest.approx(0.05, rel=0.15)
    assert frame[["upper_bound", "lower_bound"]].isna().all(axis=None)


@pytest.mark.parametrize("keys", ["family.delta=0", "decoder=marginal"])
def test_it_says_when_no_n_will_do(shell, keys):
    answer = shell.json(f"samplesize family=parity d=10 {keys}")
    assert answer["n"] is None and answer["note"].startswith("no n")


def test_past_simulation_the_bounds_remain(shell):
    answer = shell.json("samplesize family=penetrance d=5e5 k=2 method=plain")
    assert answer["n"] is None and 0 < answer["n_necessary"] < answer["n_sufficient"]


def test_few_errors_widen_the_interval_but_keep_it_near(shell):
    truth = 1 + [error <= 0.05 for error in exact_errors(50, "mld", 80)].index(True)
    for answer in shell.json(f"samplesize {TABLE} d=50 method=plain stop.max_errors=20 seed=0..9"):
        assert truth / 2 < answer["n_low"] <= truth <= answer["n_high"] < 2 * truth
        assert answer["n"] == pytest.approx(truth, rel=0.25)


@pytest.mark.parametrize("rare", [0.04, 0.02])
@pytest.mark.parametrize("method", ["exact", "plain"])
def test_a_dip_under_the_target_is_not_the_answer(shell, rare, method):
    # Until the rare symbol is common, a noise column may show it in P alone, and score infinity under esd.
    model = families.table(3, p=(0.9, 0.1), q=(0.1, 0.9), noise=(1 - rare, rare))
    errors = {n: math.exp(exact_log_error(model, n, named("esd"))) for n in range(1, 260)}
    truth = 1 + max(n for n, error in errors.items() if error > 0.15)
    keys = f"family.p=[.9,.1] family.q=[.1,.9] family.noise=[{1 - rare},{rare}] d=3 decoder=esd target=0.15"
    answer = shell.json(f"samplesize {keys} method={method}")
    assert answer["n_low"] <= truth <= answer["n_high"] <= 1.3 * truth < answer["n_checked"]
    assert errors[answer["n_dip"]] <= 0.15 and answer["n_dip"] < truth / 5
    assert f"dips under the target earlier, at n={answer['n_dip']}" in shell(
        f"samplesize {keys} method={method}"
    )
    cut_short = shell.json(f"samplesize {keys} method={method} max_n=20")
    assert cut_short["n"] is None and errors[cut_short["n_dip"]] <= 0.15


@pytest.mark.parametrize("keys", ["decoder=esd", "decoder=esd_sym ratio=2"])
def test_the_error_stays_low_past_the_answer_when_noise_is_sparse(shell, keys):
    keys = f"family.noise=[.96,.04] k=2 d=4 {keys}"
    n = shell.json(f"samplesize {keys} target=0.1 stop.max_errors=100")["n_high"]
    later = shell.table(keys, f"n={n}..{10 * n}:log8", "stop.max_trials=2000", "bounds=false")
    assert later.ci_low.max() < 0.1 < 2 * later.p_error[0]


@pytest.mark.parametrize("keys", ["family.delta=1e-4", "max_n=5", "max_n=5 ratio=2"])
def test_nothing_is_simulated_when_the_necessary_n_is_past_the_limit(shell, keys):
    answer = shell.json(f"samplesize family=parity d=10 {keys}")
    assert (answer["n"], answer["trials"]) == (None, 0)
    assert "every decoder needs at least" in answer["note"]


def test_a_lucky_small_n_is_no_answer_when_the_error_is_high_at_max_n(shell):
    keys = "family=sparse family.M=0.002 k=2 d=10 decoder=esd"
    early, late = shell.table(keys, "n=9,3000", "bounds=false").p_error
    assert early < 0.1 and late > 0.5
    answer = shell.json(f"samplesize {keys} target=0.1 max_n=3000")
    assert answer["n"] is None and "no n up to max_n=3000" in answer["note"]


def test_the_search_starts_within_reach_of_the_exact_method(shell):
    answer = shell.json("samplesize family=redundant d=1e100 target=0.05")
    assert (answer["n"], answer["method"]) == (4, "exact")
