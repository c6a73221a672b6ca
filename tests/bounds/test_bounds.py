import math
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp, xlogy

from salexp.bounds.columns import COLUMNS, bounds, necessary_n, sufficient_n, suggested_n
from salexp.bounds.floors import floors
from salexp.bounds.upper import log_shtarkov
from salexp.estimators.enumeration import exact_log_error
from salexp.models import families
from salexp.models.model import table_model
from tests.bounds.oracles import awkward_model
from tests.named import EXHAUSTIVE, named
from tests.reference import REFERENCE, reference_model


def error(model, n, decoder):
    return math.exp(exact_log_error(model, n, named(decoder)))


def assert_brackets(row, log_error):
    valid = [row["theorem5_bound"], *([row["theorem5_printed"]] if row["theorem5_printed_valid"] else [])]
    assert 0 <= max(valid) <= row["lower_bound"] <= math.exp(log_error) + 1e-12
    if row["upper_bound"] is not None:
        assert log_error / math.log(10) <= row["log10_upper_bound"] <= row["log10_theorem3_bound"] <= 0


@pytest.mark.parametrize(("n", "symbols"), [(1, 5), (4, 1), (5, 2), (4, 3), (3, 6)])
def test_shtarkov_sums_the_maximum_likelihoods(n, symbols):
    rows = product(range(symbols), repeat=n)
    total = sum(math.prod(row.count(symbol) / n for symbol in row) for row in rows)
    assert math.exp(log_shtarkov(n, symbols)) == pytest.approx(total)


@pytest.mark.parametrize("n", [500, 10_000, 10_001, 50_000])
def test_shtarkov_is_never_underestimated(n):
    h = np.arange(n + 1)
    terms = gammaln(n + 1) - gammaln(h + 1) - gammaln(n - h + 1) + xlogy(h, h / n) + xlogy(n - h, 1 - h / n)
    assert -2e-10 < log_shtarkov(n, 2) - logsumexp(terms) < 3e-8


def test_bounds_bracket_every_reference_value():
    for case in REFERENCE["exact"]:
        row = bounds(reference_model(case["model"], case["d"]), case["n"], named(case["decoder"]))
        assert_brackets(row, math.log(case["p"]))


@pytest.mark.parametrize("decoder", EXHAUSTIVE)
@pytest.mark.parametrize("seed", range(14))
def test_bounds_bracket_the_exact_error_of_awkward_models(seed, decoder):
    alphabet = 2 + seed // 7
    for n, d in product((1, 4, 15, 120) if alphabet == 2 else (1, 4, 15), (2, 3, 1000, 10**17, 10**300)):
        model = awkward_model(seed, d=d, k=1, alphabet=alphabet)
        assert_brackets(bounds(model, n, named(decoder)), exact_log_error(model, n, named(decoder)))


def test_worked_upper_bounds():
    assert log_shtarkov(5000, 729) == pytest.approx(1157, abs=0.5)
    row = bounds(reference_model("k1_binary", 10), 200, named("mld"))
    assert (f"{row['upper_bound']:.1e}", f"{row['theorem3_bound']:.1e}") == ("5.9e-08", "2.3e-05")
    assert row["theorem3_rate"] / math.exp(-200 * row["exponent"]) == pytest.approx(9)
    assert bounds(reference_model("k1_binary", 1000), 1, named("mld"))["theorem3_from_n"] == 152


@pytest.mark.parametrize("decoder", ["mld", "bayes"])
def test_bounds_rest_on_the_floor_where_the_search_ends_above_it(decoder):
    model = table_model([0.19, 0.32, 0.47, 0.02], [0.02, 0.17, 0.18, 0.63], [0.02, 0.98], d=3, k=2)
    floor, n = min(floor.cost for floor in floors(model, named("mld"))), 20_000
    row = bounds(model, n, named(decoder))
    assert floor < 0.99 * row["exponent"]
    log_bound = math.log(2) + 2 * log_shtarkov(n, 8) - n * floor
    assert row["log10_theorem3_bound"] == pytest.approx(log_bound / math.log(10), rel=1e-12)
    assert row["log10_upper_bound"] > -n * floor / math.log(10)
    assert sufficient_n(model, named(decoder), 1e-300) > 300 * math.log(10) / floor


def test_worked_lower_bounds():
    row = bounds(reference_model("k1_binary", 10**12), 50, named("mld"))
    assert (round(row["theorem5_bound"], 2), round(row["lower_bound"], 3)) == (0.48, 0.948)
    assert (row["theorem5_printed"], row["theorem5_printed_valid"]) == (0, True)
    assert bounds(reference_model("k1_binary", 10**17), 500, named("mld"))["lower_bound"] == 0


def test_theorem5_as_printed_is_no_bound():
    model = table_model([0.01, 0.99], [0.99, 0.01], [1 - 1e-6, 1e-6], d=1000, k=1)
    row = bounds(model, 3, named("mld"))
    assert (round(row["theorem5_printed"], 3), row["theorem5_printed_valid"]) == (0.838, False)
    assert f"{error(model, 3, 'mld'):.1e}" == "2.6e-05"
    assert_brackets(row, exact_log_error(model, 3, named("bayes")))


def test_corollaries_6_and_7_fail_as_printed():
    model = families.sparse(10**100)
    assert round(bounds(model, 34, named("mld"))["theorem5_printed"], 2) == 0.54
    assert f"{error(model, 34, 'mld'):.0e}" == "1e-04"
    errors = [error(families.sparse(round(math.exp(4 * n))), n, "mld") for n in (10, 40, 160)]
    assert [f"{value:.0e}" for value in errors] == ["4e-02", "7e-05", "5e-18"]


def test_the_lower_bound_is_exact_without_signal():
    model = table_model([0.25] * 4, [0.25] * 4, [0.5, 0.5], d=10, k=2)
    row = bounds(model, 10**9, named("esd"))
    assert row["lower_bound"] == pytest.approx(1 - 1 / 45)
    assert (row["upper_bound"], row["theorem5_to_n"]) == (None, math.inf)
    assert (
        necessary_n(model, 0.05)
        is sufficient_n(model, named("esd"), 0.05)
        is suggested_n(model, named("esd"), 0.05)
        is None
    )


@pytest.mark.parametrize(
    ("model", "decoder"),
    [
        *product([families.table(100), families.parity(10**12)], ["esd", "mld", "bayes"]),
        *product([families.proxy(10**5)], ["esd", "mld"]),
    ],
)
def test_thresholds_are_where_the_bounds_cross(model, decoder):
    def at(n, column):
        return bounds(model, n, named(decoder))[column]

    start, end = at(1, "theorem3_from_n"), at(1, "theorem5_to_n")
    assert (
        at(start - 1, "theorem3_bound") == 1 > at(start, "theorem3_bound") > at(start + 9, "theorem3_bound")
    )
    assert at(end, "theorem5_bound") > 0 == at(end + 1, "theorem5_bound")
    low, high = necessary_n(model, 0.05), sufficient_n(model, named(decoder), 0.05)
    assert at(low, "lower_bound") <= 0.05 < at(low - 1, "lower_bound")
    assert at(high, "upper_bound") <= 0.05 < at(high - 1, "upper_bound")
    assert low <= suggested_n(model, named(decoder), 0.05) <= high


def test_values_that_do_not_apply_are_none():
    assert bounds(families.parity(2, 2), 9, named("esd")) == dict.fromkeys(COLUMNS)
    narrow = bounds(families.parity(4, 2), 9, named("esd"))
    assert (narrow["theorem3_rate"], narrow["theorem3_bound"]) == (None, 1)
    model = families.parity(9)
    for row in (
        bounds(model, 1, named("tree")),
        bounds(model, 1, named("esd", 1)),
        bounds(families.proxy(9, flip=0), 1, named("esd")),
    ):
        assert row["upper_bound"] is row["theorem3_bound"] is row["exponent"] is None
        assert row["lower_bound"] > 0


def test_extreme_sizes():
    row = bounds(families.parity(10**300), 10**9, named("mld"))
    assert row["upper_bound"] == 0
    assert row["log10_upper_bound"] * math.log(10) / 1e9 == pytest.approx(-row["exponent"], rel=1e-3)
    assert bounds(families.parity(10**300), 1, named("mld"))["theorem3_rate"] == math.inf
    assert bounds(families.sparse(10**280), 10, named("esd"))["theorem3_from_n"] > 10**280
    large = bounds(families.parity(100, 7), 10**5, named("mld"))
    assert large["theorem3_bound"] is None
    assert large["upper_bound"] < 1e-9


@pytest.mark.parametrize("decoder", ["esd", "mld"])
@pytest.mark.parametrize(
    "model", [families.table(100), *(reference_model("k1_binary", d) for d in (2, 10**12))]
)
def test_the_suggestion_is_near_the_exact_answer(model, decoder):
    n = suggested_n(model, named(decoder), 3e-4)
    assert error(model, round(n / 1.5), decoder) > 3e-4 > error(model, round(n * 1.5), decoder)


def test_every_family_gets_a_suggestion():
    names = ("table", "parity", "product", "random", "proxy", "sparse", "tree", "penetrance")
    for name, decoder in product(names, ("esd", "esd_sym", "mld", "tree", "greedy")):
        assert 1 < suggested_n(getattr(families, name)(100), named(decoder), 0.01) < 10**4
    assert 100 < suggested_n(families.tree(1000, 20), named("tree"), 0.01) < 250
