"""What is computed for independent columns without a table, against the same laws as a table."""

import math

import numpy as np
import pytest
from scipy.stats import binom

from salexp.bounds import floors
from salexp.bounds.alike import are_alike, strata
from salexp.bounds.columns import necessary_n, suggested_n
from salexp.bounds.lower import lower_bounds
from salexp.bounds.report import report
from salexp.bounds.transition import transition
from salexp.models import families
from salexp.models.divergences import chernoff, js, kl
from salexp.models.model import independent_model, table_model
from tests.bounds.oracles import awkward_model
from tests.named import named


@pytest.mark.parametrize("seed", range(12))
def test_strata_agree_with_the_table(seed):
    one = awkward_model(seed, d=2, k=1, alphabet=2 + seed % 2)
    model = independent_model(*one.salient, one.noise, d=500, k=3)
    table = table_model(*model.salient.reshape(2, -1), one.noise, d=500, k=3)
    assert are_alike(model) and not are_alike(table)
    assert js(*strata(model, 3)) == pytest.approx(js(*table.salient.reshape(2, -1)))
    for n in (1, 5, 40):
        assert lower_bounds(model).best(n) == pytest.approx(lower_bounds(table).best(n))
    for decoder in map(named, ("mld", "bayes")):
        ours, theirs = (transition(either, decoder, 1.5) for either in (model, table))
        assert (ours.n, ours.sharp) == (pytest.approx(theirs.n), theirs.sharp)
    ours, theirs = floors._floors_of_alike(model), floors.floors(table, named("mld"))
    assert np.array(sorted(ours.elements())) == pytest.approx(np.array(sorted(theirs.elements())), abs=1e-9)


def test_the_theory_of_the_papers_example():
    model, column = families.product(10**6, 30), ([0.75, 0.25], [0.5, 0.5])
    content = report(model, 500, named("mld"))
    last, whole = (float(js(*binom.pmf(np.arange(k + 1), k, [[0.75], [0.5]]))) for k in (29, 30))
    expected = {"kl": 30 * kl(*column), "chernoff": 30 * chernoff(*column), "eta": kl(*column), "js": whole}
    expected |= {"L": 30 * math.log(2), "transition_n": math.log(1e6) / (2 * (whole - last))}
    assert {key: content[key] for key in expected} == pytest.approx(expected)
    assert content["exponent"] is None and 0 < content["exponent_floor"] < whole - last
    # Finding the last column, given the others, is the problem for k = 1.
    assert necessary_n(model, 0.5) >= necessary_n(families.product(10**6 - 29, 1), 0.5) > 50
    assert 500 < suggested_n(model, named("marginal"), 0.02) < 800


def test_thirty_columns_are_simulated_but_not_searched(shell):
    keys = "family=product family.delta=0.8 k=30 d=200 stop.max_trials=100 jobs=1"
    table = shell.table(keys, "decoder=marginal")
    assert table.p_error.iloc[0] > 0.9 and table.p_error.iloc[-1] == 0 and table.lower_bound.notna().all()
    assert "past the limit" in shell(f"run {keys} decoder=mld n=100", status=2)
