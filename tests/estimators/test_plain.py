import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import salexp
from salexp.bounds.columns import bounds
from salexp.decoders.registry import DECODERS
from salexp.estimators.intervals import clopper_pearson
from salexp.estimators.trials import redraw, simulate
from salexp.models import families
from tests import oracle
from tests.named import cell_of, named
from tests.reference import REFERENCE, reference_model

HALT = np.zeros(1, np.uint8)
# About 400 comparisons share a 1 in 1000 chance of a false alarm.
LEVEL = 2.5e-6
TOLD_K = [name for name, decoder in DECODERS.items() if decoder.told_k]


def errors_in(trials, *cell, **options):
    return len(simulate(cell_of(*cell, **options), 0, trials, None, HALT).positions)


@pytest.mark.parametrize("name", REFERENCE["models"])
def test_rates_match_the_exact_values(name):
    reachable = [e for e in REFERENCE["exact"] if e["model"] == name and e["d"] <= 1000 and e["p"] > 1e-4]
    assert reachable
    for entry in reachable:
        trials = 20_000 if entry["d"] == 1000 else 200_000
        errors = errors_in(trials, reference_model(name, entry["d"]), entry["n"], entry["decoder"])
        assert binomtest(errors, trials, entry["p"]).pvalue > LEVEL, entry


@pytest.mark.parametrize("entry", REFERENCE["simulated"], ids=str)
def test_rates_match_the_simulated_values(entry):
    theirs, trials = entry["errors"] / entry["trials"], 200_000
    ours = (
        errors_in(trials, reference_model(entry["model"], entry["d"]), entry["n"], entry["decoder"]) / trials
    )
    assert abs(ours - theirs) < 4 * math.sqrt(theirs * (1 - theirs) * (1 / trials + 1 / entry["trials"]))


@pytest.mark.parametrize("decoder", TOLD_K)
@pytest.mark.parametrize(
    ("n", "d", "k", "noise"), [(1, 5, 2, 0.5), (9, 6, 3, 0.5), (40, 70, 1, 0.9), (3, 4, 2, 1.0)]
)
def test_pure_noise_leaves_only_a_guess(decoder, n, d, k, noise):
    law = np.array([noise, 1 - noise])
    table = tuple(law[np.indices([2] * k)].prod(axis=0).ravel())
    errors = errors_in(30_000, families.table(d, k, p=table, q=table, noise=tuple(law)), n, decoder)
    assert binomtest(errors, 30_000, 1 - 1 / math.comb(d, k)).pvalue > LEVEL


@pytest.mark.parametrize("decoder", TOLD_K)
def test_all_columns_salient_never_errs(decoder):
    assert errors_in(200, families.parity(3, 3), 4, decoder) == 0


@settings(max_examples=120)
@given(
    st.sampled_from(["esd", "esd_sym", "mld", "bayes"]),
    st.sampled_from([1, 3, 31, 32, 33, 64, 65, 300]),
    st.sampled_from([1, 2, 3, 4]),
    st.sampled_from([2, 3]),
    st.integers(0, 10**6),
)
def test_trials_in_bulk_are_the_trials_replayed_and_the_oracle_agrees(decoder, n, k, alphabet, first):
    model = families.random(k + 3, k, L=0.7, seed=first, alphabet=alphabet)
    cell = cell_of(model, n, decoder, n_q=n + first % 2 * 40)
    run = simulate(cell, first, 70, None, HALT)
    missed = dict(zip(run.positions.tolist(), run.missed.tolist(), strict=True))
    trials = [redraw(cell, first + i, HALT) for i in range(70)]
    assert [len(set(t.salient) - set(t.decoded)) for t in trials] == [missed.get(i, 0) for i in range(70)]
    scores = oracle.all_scores(decoder, trials[0].x, trials[0].y, k, [alphabet] * model.d, model=model)
    assert trials[0].decoded in oracle.best(scores)[1]


def test_decoders_at_a_point_see_the_same_rows():
    cell = cell_of(families.product(30, 1), 200, "mld")
    first, *others = (redraw(replace(cell, decoder=named(name)), 5, HALT) for name in DECODERS)
    for other in others:
        assert np.array_equal(first.x, other.x) and np.array_equal(first.y, other.y)
        assert first.salient == other.salient


@pytest.mark.parametrize("family", ["product", "random", "parity"])
def test_bayes_errs_least(family):
    stop = {"max_trials": 20_000, "max_errors": None}
    frame = salexp.run(family=family, decoder=list(DECODERS), n=[5, 40], d=8, stop=stop, bounds=False)
    for _, rows in frame.groupby("n"):
        assert rows[rows.decoder == "bayes"].ci_low.item() <= rows.ci_high.min()


@pytest.mark.parametrize("n", [30, 1000, 50_000])
def test_marginal_cannot_see_parity(n):
    trials = 10_000
    successes = trials - errors_in(trials, families.parity(10, 2, delta=0.5), n, "marginal")
    assert clopper_pearson(successes, trials, 0.025)[1] < 2 / math.comb(10, 2)


def test_tree_recovers_twenty_columns_of_a_thousand():
    errors = [errors_in(100, families.tree(1000, 20), n, "tree") for n in (50, 75, 100, 250)]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 80 and errors[-1] < 5


@settings(max_examples=150)
@given(
    st.sampled_from(["random", "parity", "product", "proxy", "sparse", "tree"]),
    st.sampled_from(list(DECODERS)),
    st.integers(0, 1000),
)
def test_no_valid_bound_is_on_the_wrong_side(family, decoder, seed):
    rng = np.random.default_rng(seed)
    k, d, n = int(rng.integers(1, 3)), int(rng.choice([5, 9, 60])), int(rng.choice([1, 2, 4, 15, 60, 200]))
    strength = {"delta": rng.choice([0.3, 0.9, 1.0])}
    own = {"random": {"L": rng.choice([1.0, 6.0]), "seed": seed % 4}, "sparse": {"M": 0.3}, "tree": {}}
    model = getattr(families, family)(d, k, **own.get(family, strength))
    low, high = clopper_pearson(errors_in(3000, model, n, decoder), 3000, tail=LEVEL)
    row = bounds(model, n, named(decoder))
    assert (
        max(
            row["theorem5_bound"], row["lower_bound"], row["theorem5_printed"] * row["theorem5_printed_valid"]
        )
        <= high
    )
    assert all(row[name] is None or row[name] >= low for name in ("theorem3_bound", "upper_bound"))
