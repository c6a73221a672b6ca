"""`family=fitted` on pilots whose truth is known."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit, xlogy
from scipy.stats import entropy

from salexp.analysis.dependent_fit import dependent_fit
from salexp.analysis.effects import cautious_laws
from salexp.storage.store import Store
from salexp.tables.in_memory import from_arrays
from tests.sampling.test_sampler import trials

FITTED = "family=fitted family.data=pilot.csv family.label=y"
# The cell and its errors, as salexp 0.1.0 gave them for the last test's pilot.
RELEASED = ("cb15b2998f76c9cb7a30934c", 51)


def linked_rows(rng, rows, slips=(0.001, 0.03, 0.12, 0.3)):
    """Labelled rows: two causal SNPs, neighbours whose alleles slip with these chances, and two others."""
    alleles = rng.random((2, rows, 4)) < 0.4
    near = [alleles[..., :2] ^ (rng.random((2, rows, 2)) < slip) for slip in slips]
    x = np.concatenate([alleles[..., :2], *near, alleles[..., 2:]], axis=2).sum(axis=0)
    return x, rng.random(rows) < expit(1.0 * (x[:, 0] + x[:, 1] - 1.6))


def write(x, y):
    pd.DataFrame(x).add_prefix("s").assign(y=y * 1).to_csv("pilot.csv", index=False)


def fit(x, y, k=None):
    return dependent_fit(from_arrays(x[y], x[~y]), k)


def true_errors(rng, n, **options):
    """How often the best pair is not S, and is not S or its stand-ins, with n rows in each class."""
    x, y = linked_rows(rng, 20_000, **options)
    is_near = np.corrcoef(x.T)[:2] ** 2 >= 0.8
    shown, d, errors = (x[..., None] == np.arange(3)).reshape(len(x), -1).astype(np.float32), x.shape[1], []
    for _ in range(200):
        p, q = (rows.T @ rows for rows in (shown[rng.choice(np.flatnonzero(own), n)] for own in (y, ~y)))
        p, q = p.astype(float), q.astype(float)
        scores = (xlogy(p, p) + xlogy(q, q) - xlogy(p + q, p + q)).reshape(d, 3, d, 3).sum(axis=(1, 3))
        pair = list(np.unravel_index((scores + 1e-8 * rng.random((d, d))).argmax(), (d, d)))
        errors.append([sorted(pair) != [0, 1], not is_near[:, pair].any(axis=1).all()])
    return np.mean(errors, axis=0)


@pytest.mark.parametrize("seed", range(2))
def test_among_near_copies_only_the_n_for_stand_ins_is_given_and_it_holds(shell, seed):
    rng = np.random.default_rng(seed)
    write(*linked_rows(rng, 1400))
    answer = shell.json(f"samplesize {FITTED} stop.max_errors=40 max_n=5000 jobs=1")
    assert (answer["k"], answer["n"], answer["n_sufficient"]) == (2, None, None)
    assert "no n will do" in answer["note"] and "near-copy" in answer["note"]
    assert f"n={answer['n_stand_in']} " in answer["note"]
    exact, lenient = true_errors(rng, answer["n_stand_in"])
    assert exact > 0.3 and lenient < 0.15
    assert true_errors(rng, answer["n_stand_in"] // 3)[1] > 0.05


def test_looser_links_leave_an_exact_n_that_holds(shell):
    rng, options = np.random.default_rng(0), {"slips": (0.04, 0.04, 0.06)}
    write(*linked_rows(rng, 1400, **options))
    answer = shell.json(f"samplesize {FITTED} stop.max_errors=40 jobs=1")
    assert true_errors(rng, answer["n"], **options)[0] < 0.15


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_copy_stays_one_through_empty_cells_and_missing_calls(missing):
    rng = np.random.default_rng(1)
    x, y = linked_rows(rng, 1500, slips=(0,))
    is_kept = (x[:, 0] < 2) | (x[:, 1] < 2)
    x = np.where(rng.random(x.shape) < missing, np.nan, x)
    model = fit(x[is_kept], y[is_kept])
    assert model.k == 2 and model.alphabet == 3 and "r² = 1" in model.pilot.obstacle
    rows = np.vstack(next(trials(model, 30_000, 30_000, 1))[:2])
    assert (rows[:, :2] == 2).all(axis=1).any()
    assert (rows[:, 2:4] == rows[:, model.pilot.stands_for]).all()


def test_a_sum_of_the_salient_columns_is_an_obstacle_too():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(1500, 5))
    x[:, 4] = x[:, 0] ^ x[:, 1]
    pilot = fit(x, rng.random(1500) < expit(x[:, 0] + 2 * x[:, 1] - 1.5)).pilot
    assert not pilot.stands_for and "tells all" in pilot.obstacle


def test_chance_correlations_of_a_small_pilot_are_not_kept_but_real_ones_are():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(50, 1500))
    x[:, 2] = x[:, 1]
    assert (np.corrcoef(x.T)[0, 1:] ** 2).max() > 0.16
    model = fit(x, x[:, 0] == 1, k=1)
    rows = np.vstack(next(trials(model, 1500, 1500, 1))[:2]).astype(np.float32)
    centred = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    assert ((centred[:, 0] @ centred[:, 1:] / len(rows)) ** 2).max() < 0.01
    assert (rows[:, 1] == rows[:, 2]).all()


def test_unequal_missingness_is_no_signal():
    rng = np.random.default_rng(0)
    y = np.arange(2000) < 1000
    x = np.where(rng.random((2000, 10)) < 0.01 + 0.2 * y[:, None], np.nan, rng.integers(3, size=(2000, 10)))
    assert np.array_equal(*fit(x, y).salient)


def test_columns_keep_their_own_laws_and_one_wide_one_sets_no_alphabet():
    rng = np.random.default_rng(0)
    x, y = linked_rows(rng, 1000, slips=())
    wide = np.array(list("abcdefghij"), object)[rng.integers(10, size=(1000, 1))]
    model = fit(np.hstack([x, np.ones((1000, 1), int), rng.random((1000, 30)) < 0.01, wide]), y)
    assert (model.d, model.k, model.alphabet) == (36, 2, 3)
    rows = np.vstack(next(trials(model, 2000, 2000, 1))[:2])
    assert [len(set(column)) for column in rows.T] == [3] * 4 + [1] + [2] * 30 + [3]


@pytest.mark.parametrize("seed", range(4))
def test_no_column_adds_more_than_it_may_and_the_pooled_law_stays(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 200, (2, 2, 3, 2))
    classes = counts.sum(axis=(1, 2, 3), keepdims=True) / counts.sum()

    def doubt(joint):
        return entropy(joint.ravel()) - entropy(joint.sum(axis=0).ravel())

    def adds(joint):
        return np.array([doubt(joint.sum(axis=axis)) - doubt(joint) for axis in (1, 2, 3)])

    most = adds(counts) * rng.uniform(0.3, 0.9, 3)
    joint = cautious_laws(counts, most) * classes
    assert (adds(joint) / most).max() == pytest.approx(1, abs=0.02)
    assert joint.sum(axis=0) == pytest.approx(counts.sum(axis=0) / counts.sum(), abs=2e-4)


def test_k_is_auto_only_where_the_family_can_find_it(shell):
    write(*linked_rows(np.random.default_rng(0), 1000))
    table = shell.table(f"{FITTED} k=auto d=2,4,12,40 n=300 decoder=mld stop.max_trials=64 jobs=1")
    assert set(table.k) == {2} and "family.source" not in table
    # The near-copies are the last columns to go.
    assert table.errors[0] == 0 and (table.errors[1:] > 16).all()
    assert "k=auto" in shell("run family=parity k=auto", status=2)


def test_a_found_k_and_a_given_one_each_replay(shell):
    write(*linked_rows(np.random.default_rng(0), 500))
    table = shell.table(f"{FITTED} k=auto,2 family.stand_ins=true n=60 decoder=mld stop.max_trials=64 jobs=1")
    assert table.k.tolist() == [2, 2]
    assert all(shell.json(f"replay out=out row={row}")["error"] for row in range(2))


def test_a_run_of_the_first_release_replays_and_resumes(shell):
    rng = np.random.RandomState(0)
    x = rng.randint(3, size=(600, 6)) * [1, 1, 1, 1, 1, 0]
    write(x, rng.random_sample(600) < expit(x[:, 0] + x[:, 1] - 2))
    keys = "n=40 decoder=mld stop.max_trials=100 jobs=1"
    first = shell.table(f"{FITTED} {keys} family.dependence=false k=2")
    assert (first.cell[0], first.errors[0]) == RELEASED

    new = ("dependence", "stand_ins", "sep", "decimal", "skip")
    (record,), config = Store(Path("out")).records(), yaml.safe_load(Path("out/config.yaml").read_text())
    name = {key: value for key, value in record.names[0].items() if key.removeprefix("family.") not in new}
    Path(f"out/store/{record.key}.json").write_text(replace(record, names=[name]).to_json())
    config |= {"k": None, "family": {key: value for key, value in config["family"].items() if key not in new}}
    Path("saved.yaml").write_text(json.dumps(config))

    assert shell.json("replay out=out")["error"]
    assert shell.table("study=saved.yaml family.dependence=false k=2 jobs=1").equals(first)
    assert [len(record.names) for record in Store(Path("out")).records()] == [1]


@pytest.mark.parametrize("keys", ["", "k=2", "family.dependence=false"])
def test_a_pilot_without_a_signal_may_only_be_too_small(shell, tmp_path, keys):
    path = tmp_path / "small.csv"
    path.write_text("a,b,c,status\n" + "0,0,1,1\n1,1,0,1\n1,0,0,1\n0,1,1,0\n1,0,1,0\n0,0,0,0\n")
    answer = shell.json(f"samplesize family=fitted {keys}", f"family.data={path}")
    assert answer["n"] is None and "may be too small" in answer["note"]
    assert "no n will do" not in answer["note"]
