"""`stepwise` in trials, against its rule written out in plain Python."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import salexp
from salexp.analysis.support import evidence_of
from salexp.estimators.trials import redraw, simulate
from salexp.models import families
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays
from tests import studies
from tests.named import cell_of

HALT = np.zeros(1, np.uint8)


def by_the_rule(data, alpha=0.05):
    """Tables are counted row by row, and every candidate is tested."""
    d, chosen = len(data.names), []

    def margin(part, others):
        sets = max(math.comb(d - len(others), len(part)), d - len(others))
        return evidence_of(data, part, others, data.in_p) - math.log(2 * sets / alpha)

    def own_margin(column):
        return margin([column], [other for other in chosen if other != column])

    while True:
        left = [column for column in range(d) if column not in chosen]
        searches = (
            {part: margin(part, chosen) for part in itertools.combinations(left, size)} for size in (1, 2)
        )
        found = next((max(own, key=own.get) for own in searches if max(own.values(), default=-1) >= 0), ())
        chosen += found
        while chosen and own_margin(weakest := min(chosen, key=own_margin)) < 0:
            chosen.remove(weakest)
        if not set(found) & set(chosen):
            return tuple(sorted(data.positions[column] for column in chosen))


@given(st.sampled_from(["parity", "product", "proxy", "random"]), st.integers(1, 3), st.integers(0, 10**6))
def test_trials_follow_the_rule(family, k, first):
    model = getattr(families, family)(7, k, alphabet=2 + first % 2)
    cell = cell_of(model, 150 + first % 200, "stepwise", n_q=200)
    run, trials = simulate(cell, first, 3, None, HALT), [redraw(cell, first + i, HALT) for i in range(3)]
    sets = [(set(trial.salient), set(trial.decoded)) for trial in trials]
    errors = [(i, len(true - got), len(got - true)) for i, (true, got) in enumerate(sets) if true != got]
    assert list(zip(run.positions, run.missed, run.false, strict=True)) == errors
    trial = trials[0]
    assert (
        trial.decoded == by_the_rule(from_arrays(trial.x, trial.y)) == salexp.decode(trial.x, trial.y).subset
    )


@given(st.integers(0, 2**32), st.sampled_from([1, 3, 60]), st.sampled_from([0, 0.1]))
def test_strata_and_missing_values_follow_the_rule(seed, strata, missing):
    rng = np.random.default_rng(seed)
    table = studies.structured(rng, rng.integers(0, strata, 600), 6)
    is_case = studies.cases(rng, table[:, 0] - 1.5 * ((table[:, 1] == 1) ^ (table[:, 2] == 1)))
    table = studies.blanked(rng, table, missing)
    data = from_arrays(table[is_case], table[~is_case], coding=Coding(given=("6",)))
    assert studies.decoded(table, is_case, given=[6]).subset == by_the_rule(data)


@pytest.mark.parametrize("alpha", [0.01, 0.2])
def test_noise_gives_something_at_most_alpha_of_the_time(alpha):
    stop = {"max_trials": 4000, "max_errors": None}
    decoder, family = {"name": "stepwise", "alpha": alpha}, {"name": "parity", "delta": 0}
    row = salexp.run(family=family, decoder=decoder, n=200, d=30, stop=stop, bounds=False, jobs=1).iloc[0]
    columns = row.mean_false + row.mean_overlap  # one or two a false alarm
    assert row.p_error > 0.99 and alpha / 3 < columns < 1.5 * alpha


@pytest.mark.parametrize(("family", "k", "rows_told_k"), [("parity", 2, 215), ("product", 3, 240)])
def test_not_knowing_k_costs_under_1_8_times_the_rows(family, k, rows_told_k):
    model = getattr(families, family)(100, k, delta=0.5)
    told = simulate(cell_of(model, rows_told_k, "mld"), 0, 1500, None, HALT)
    untold = simulate(cell_of(model, int(1.8 * rows_told_k), "stepwise"), 0, 400, None, HALT)
    assert len(told.positions) > 150
    assert binomtest(len(untold.positions), 400, 0.1, alternative="less").pvalue < 0.001


def test_a_plug_in_may_return_a_set_of_any_size(shell):
    Path("mine.py").write_text("def first(x, y, k, size=0): return range(size)")
    table = shell.table("family=parity d=4 n=5 decoder._target_=mine.first decoder.size=0,4 jobs=1")
    assert table[["p_error", "mean_overlap", "mean_false"]].to_numpy().tolist() == [[1, 0, 0], [1, 2, 2]]


def test_false_columns_survive_the_store_and_pooling(shell):
    study = "family=parity d=8 n=150 decoder=mld,stepwise decoder.alpha=0.5 stop.max_errors=30 bounds=false"
    first, second = shell.table(study, out="a"), shell.table(study, "seed=1", out="b")
    shell("merge from=a,b out=both pool=true plot=false")
    pooled = pd.read_csv("both/results.csv")
    false = sum(own.mean_false * own.trials for own in (first, second))
    assert (pooled.mean_false * pooled.trials).tolist() == pytest.approx(false.tolist())
    assert (pooled.mean_false + pooled.mean_overlap).round(9).gt(2).tolist() == [False, True]
    assert sorted("surplus" in path.read_text() for path in Path("a/store").glob("*.json")) == [False, True]


def test_a_run_says_when_the_rows_are_too_few(shell, caplog):
    shell.table("family=product k=5 d=8 n=20 decoder=stepwise bounds=false")
    assert "the rows are too few for stepwise" in caplog.text
