import math
import re
from pathlib import Path

import pandas as pd
import pytest

import salexp
from salexp._util.resources import shipped

SMALL = "family=parity d=8 n=20,60 stop.max_errors=30"
COLUMNS = (
    "family decoder method n d k seed trials errors p_error ci_low ci_high mean_overlap "
    "theorem3_bound theorem3_rate upper_bound theorem5_printed theorem5_bound lower_bound"
)


def test_the_default_study_shows_both_theorems(shell):
    assert "p_error" in shell("run")
    assert {path.name for path in Path().iterdir()} == {"results"}
    assert {"results.csv", "config.yaml", "error_rate.png", "error_rate.pdf"} <= {
        p.name for p in Path("results/run").iterdir()
    }
    table = pd.read_csv("results/run/results.csv")
    assert list(table)[:19] == COLUMNS.split()
    assert (table.theorem5_bound > 0).any() and ((table.theorem3_bound < 1) & (table.errors > 0)).any()
    assert (table.lower_bound <= table.ci_high).all() and (table.upper_bound >= table.ci_low).all()


@pytest.mark.parametrize(
    "family", ["table", "parity", "product", "random", "proxy", "sparse", "tree", "penetrance"]
)
def test_with_no_n_the_error_falls(shell, family):
    table = shell.table(f"family={family} d=12 decoder=mld stop.max_trials=2000 bounds=false")
    assert len(table) >= 5
    assert table.p_error.iloc[0] > 0.1 and table.p_error.iloc[-1] < 0.02


@pytest.mark.parametrize("keys", ["n=100,350 stop.max_trials=300000", "n=400 method=importance"])
def test_results_depend_on_the_cell_and_the_seed_alone(shell, keys):
    keys = f"family=parity d=10 {keys}"
    one = shell.table(f"{keys} jobs=1", out="one")
    pd.testing.assert_frame_equal(one, shell.table(f"{keys} jobs=2", out="two"), check_exact=True)
    wider = shell.table(f"{keys} d=9,10 seed=0,1 jobs=3", out="wider")
    pd.testing.assert_frame_equal(
        one, wider.query("d == 10 and seed == 0").reset_index(drop=True), check_exact=True
    )
    assert wider.query("seed == 0").p_error.tolist() != wider.query("seed == 1").p_error.tolist()


def test_stopping(shell):
    assert shell.table(SMALL).errors.tolist() == [30] * 4
    assert shell.table(SMALL, "stop.max_errors=null", "stop.max_trials=1e3").trials.tolist() == [1000] * 4


def test_any_key_sweeps_with_or_without_m(shell):
    keys = "family=parity,product family.delta=0.3,0.6 n=9 d=5 decoder=esd,mld decoder.smoothing=0,1"
    table = shell.table(keys)
    assert (
        len(table.groupby(["family", "family.delta", "decoder", "decoder.smoothing"], dropna=False))
        == len(table)
        == 12
    )
    pd.testing.assert_frame_equal(table, shell.table(keys.replace(" n=9", " -m n=9"), out="m"))
    tables = shell.table("family.p=[.9,.1],[.8,.2] family.q=[.3,.7] n=range(2,4) decoder=mld")
    assert tables["family.p"].tolist() == ["[0.8,0.2]"] * 2 + ["[0.9,0.1]"] * 2


def test_a_study_the_saved_config_and_python_agree(shell, tmp_path):
    folder = tmp_path / "my études (v=2), ~"
    folder.mkdir()
    study = "defaults:\n  - family: parity\nfamily:\n  delta: 0.7\nn: 20,60\nd: 8e0\nstop: {max_errors: 30}\n"
    (folder / "mine.yaml").write_text(study)
    typed = shell.table(SMALL, "family.delta=0.7", "seed=3")
    shell("run plot=false seed=3", f"study={folder}/mine.yaml", f"out={folder}")
    assert (folder / "results.csv").read_text() == Path("out/results.csv").read_text()
    pd.testing.assert_frame_equal(typed, shell.table("study=out/config.yaml", out="again"))
    frame = salexp.run(
        family={"name": "parity", "delta": 0.7}, n=[20, 60], d=8, seed=3, stop={"max_errors": 30}
    )
    assert frame.trials.tolist() == typed.trials.tolist()


def test_a_config_folder_overrides_a_built_in_group(shell):
    Path("conf/family").mkdir(parents=True)
    Path("conf/family/parity.yaml").write_text("delta: 0.25\n")
    assert "delta: 0.25" in shell("run family=parity --config-dir conf --cfg job")


def test_exact_reaches_below_the_smallest_float(shell):
    table = shell.table("method=exact decoder=mld n=1000 d=2,1e300")
    assert table.d.tolist() == [2, 1e300]
    assert table.p_error[0] == 0 and table.log10_p_error[0] == pytest.approx(
        -1000 * 0.8926 / math.log(10), rel=0.01
    )


def test_notices(shell, caplog):
    shell.table("n=100 decoder=mld stop.max_trials=100")
    assert "method=exact would resolve" in caplog.text
    assert shell.table("family=parity family.delta=0 n=5 d=5").upper_bound.isna().all()
    assert "η ≤ 0" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run k=5 d=3", "k=5 is more than d=3"),
        ("run n=0", "n=0 must be at least 1"),
        ("run n=2.5", "whole number"),
        ("run family.p=[.5,.4] family.q=[.5,.5]", "sums to 0.9"),
        ("run family.p=[1.5,-.5] family.q=[.5,.5]", "-0.5"),
        ("run family.p=[.5,.5] family.q=[.5,.5] k=2", "length 2"),
        ("run family=pairity", "Did you mean parity"),
        ("run decoder=mld,best", "esd_sym"),
        ("run sed=1", "Did you mean seed"),
        ("run +typo=3", "unknown key"),
        ("run stop.max_trails=5", "stop.max_trials"),
        ("run family=parity family.detla=1", "family.delta"),
        ("run family=parity family.delta=2", "between 0 and 1"),
        ("run method=guess", "importance"),
        ("run n=[1,", "cannot read"),
        ("run jobs=0", "jobs=0"),
        ("run jobs=1,2", "cannot be swept"),
        ("run shard=3/2", "shard=3/2"),
        ("run study=missing.yaml", "missing.yaml"),
        ("run regime=exponential d=10", "works out d"),
        ("run k=2 method=exact", "method=importance"),
        ("run family=tree method=importance", "iid noise"),
        ("run d=1e9 k=5", "past the limit"),
        ("run d=1e9 n=1000", "method=exact"),
        ("run n=1..1000 d=2..1000", "cells"),
        ("run family=fitted", "family.data"),
        ("run 5", "KEY=VALUE"),
        ("walk", "samplesize"),
        ("theory d=0", "d=0"),
        ("samplesize target=2", "target=2"),
        ("merge from=nowhere", "nowhere"),
        ("replay", "results.csv"),
        ("replay trial=first", "or 'first_error'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(shell, line, cause):
    assert cause in shell(line, status=2)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "verb", ["", "run", "plot", "theory", "samplesize", "figures", "decode", "merge", "replay"]
)
def test_help(shell, verb):
    assert f"usage: salexp {verb}" in shell(f"{verb} --help")


def test_the_documented_plug_ins_run(shell):
    page = (shipped("docs") / "plugins.md").read_text("utf-8")
    for name, text in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", page, re.DOTALL):
        assert len(text.splitlines()) < 20
        Path(name).write_text(text)
    table = shell.table("study=mine.yaml jobs=2 stop.max_trials=300")
    assert table.groupby(["family", "decoder"]).size().to_dict() == {
        ("majority", "mean_gap"): 6,
        ("majority", "mld"): 6,
    }
    assert table.query("n == 250 and `family.lift` == 0.8").p_error.max() < 0.1
    pd.testing.assert_frame_equal(table, shell.table("study=mine.yaml jobs=1 stop.max_trials=300", out="one"))


def test_theory_gives_the_reference_values(shell):
    from tests.reference import REFERENCE

    for spec in REFERENCE["models"].values():
        keys = [f"family.{key}={spec[key]}" for key in ("p", "q", "noise")]
        for answer in shell.json(f"theory d={spec['d']} k={spec['k']} decoder=esd,mld", *keys):
            for key in ("kl", "js", "chernoff", "eta", "L", "entropy_p", "entropy_q"):
                assert answer[key] == pytest.approx(spec[key], rel=1e-9)
            assert answer["exponent_by_overlap"] == pytest.approx(
                spec["exponent_by_overlap"][answer["decoder"]], rel=1e-4
            )
    verdicts = [answer["verdict"] for answer in shell.json("theory decoder=mld d=1e6 n=2,14,60")]
    assert verdicts == ["impossible", "between", "achievable"]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("(0,), np.array([np.eye(2)] * 2)", None),
        ("(0,), np.array([np.eye(2), 1 - np.eye(2)])", "classes differ"),
        ("(1,), np.array([np.eye(2)] * 2)", "come before"),
        ("(0,), np.ones((2, 2, 2))", "sums to 2"),
    ],
)
def test_a_family_may_return_a_network_which_is_checked(shell, second, cause):
    Path("net.py").write_text(
        "import numpy as np\nfrom salexp import Model, Node\n"
        f"def copy(d, k): return Model(d, k, (Node((), np.eye(2)), Node({second})), np.full(2, 0.5))"
    )
    keys = "family._target_=net.copy n=30 decoder=mld stop.max_errors=2000"
    if cause:
        assert cause in shell(f"run {keys}", status=2)
    else:
        assert shell.table(keys).p_error.item() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n: 10:20", "misread 10:20"),
        ("n: 5\nd: 010", "line 2"),
        ("parts:\n  n: 5", "parts must map"),
        ("defaults: 3", "defaults"),
        ("family:", "family has no value"),
        ("stop: 5", "stop.max_trials"),
        ("n: [1", "cannot read"),
        ("- 1", "key: value"),
    ],
)
def test_a_bad_study_is_refused(shell, text, cause):
    Path("study.yaml").write_text(text)
    assert cause in shell("run study=study.yaml", status=2)


def test_b_says_when_it_leaves_points_out(shell):
    small, large = shell.json("theory family=parity k=2,9 decoder=mld")
    assert small["B"] == small["exponent"] and "not over all" in small["notes"][-1]
    assert large["B"] is None


def test_k_grows_over_the_default_range(shell):
    assert set(shell.table("regime=growing_k d=12 decoder=mld stop.max_trials=5").k) >= {1, 2, 3}
