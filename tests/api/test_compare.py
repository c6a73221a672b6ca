import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import salexp
from salexp.api import compare
from salexp.estimators.trials import redraw
from salexp.planning.sweep import cells_of

STUDY = "family=parity d=8 n=40 stop.max_errors=20 bounds=false jobs=1"
FORMAT_1 = Path(__file__).parents[1] / "storage" / "format_1"


def test_it_covers_the_exact_difference_and_is_narrower_than_unpaired():
    keys = {"family": "product", "family.alphabet": 3, "k": 1, "d": 8, "n": 15, "jobs": 1}
    exact = salexp.run(keys, method="exact", bounds=False).set_index("decoder").p_error
    pairs = salexp.compare(keys, seed=range(300))
    truth = exact.esd - exact.mld
    assert pairs.seed.tolist() == list(range(300)) and truth > 0.03
    assert ((pairs.ci_low <= truth) & (truth <= pairs.ci_high)).mean() >= 0.92
    variance = sum(rate * (1 - rate) for rate in (pairs.p_error_a, pairs.p_error_b)) / pairs.trials
    assert (pairs.ci_high - pairs.ci_low < 2 * 1.96 * variance**0.5).all()


def test_the_counts_are_those_of_single_trials(shell):
    keys = {"family": "parity", "d": 8, "n": 40, "decoder": ["greedy", "mld"]}
    trials = shell.table(STUDY, "decoder=mld,greedy").trials
    (pair,) = shell.json("compare out=out jobs=2")
    assert pair["trials"] == trials.min() < trials.max()
    a, b = (
        np.array([redraw(cell, trial, np.zeros(1, np.uint8)).errs for trial in range(trials.min())])
        for cell in cells_of(keys)
    )
    counts = [pair[name] for name in ("errors_a", "errors_b", "only_a", "only_b", "difference")]
    assert counts == pytest.approx([a.sum(), b.sum(), (a > b).sum(), (b > a).sum(), a.mean() - b.mean()])
    assert shell.json(f"compare {STUDY} decoder=mld,greedy") == [pair]
    assert shell(f"compare {STUDY} decoder=mld,greedy").split()[4:6] == ["decoder_a", "decoder_b"]
    assert {path.name for path in Path().iterdir()} == {"out"}


def test_points_are_never_mixed(shell):
    parts = {"one": {"seed": [0, 1], "ratio": [1, 2]}, "two": {"stop.max_errors": [5, 9]}}
    keys = {"family": "parity", "d": 8, "n": 40, "decoder.smoothing": [0, 1], "parts": parts, "jobs": 1}
    salexp.run(keys, out="out", plot=False, bounds=False)
    pairs = salexp.compare("out", jobs=1)
    assert pairs.groupby(["part", "ratio", "seed", "stop.max_errors"]).size().tolist() == [3] * 6
    assert set(pairs.decoder_a) == {"esd(smoothing=0)", "esd(smoothing=1)"}
    pd.testing.assert_frame_equal(pairs, salexp.compare(keys))
    pd.testing.assert_frame_equal(pairs, pd.read_csv("out/compare.csv"), check_dtype=False)


def test_a_store_of_format_1_merged_with_a_new_decoder(shell, caplog):
    shutil.copytree(FORMAT_1, "old")
    refusal = shell("compare out=old", status=2)
    assert all(cause in refusal for cause in ("method=exact", "method=importance", "second decoder"))
    keys = {"parts": {"plain": {"family": "parity", "d": 8, "n": 60}}, "jobs": 1}
    salexp.run(keys, decoder="esd", out="new", plot=False, bounds=False)
    shell("merge from=old,new out=both plot=false")
    pairs = salexp.compare(out="both", jobs=1)
    assert "method=exact" in caplog.text and "second decoder" in caplog.text
    assert pairs.loc[:, "trials":].equals(salexp.compare(keys).loc[:, "trials":])


def test_pooled_seeds_are_left_out(shell):
    shell.table(STUDY, "seed=0,1")
    shell("merge from=out out=pooled pool=true plot=false")
    assert "pool=true" in shell("compare out=pooled", status=2)


def test_a_partial_table_is_compared_as_far_as_it_goes(shell):
    table = shell.table(STUDY, "decoder=esd,greedy,mld").set_index("decoder", drop=False)
    table.loc["esd"] = shell.table(STUDY, "decoder=esd", "stop.max_trials=9").iloc[0]
    table.loc["greedy", ["trials", "errors"]] = 0
    table.assign(status=["done", "partial", "partial"]).to_csv("out/results.csv", index=False)
    (pair,) = shell.json("compare out=out jobs=1")
    assert (pair["decoder_b"], pair["trials"], pair["status"]) == ("mld", 9, "partial")


def test_a_plug_in_that_has_changed_is_left_out(shell, caplog):
    Path("mine.py").write_text("def pick(x, y, k): return range(int(open(__file__ + '.k').read()))")
    Path("mine.py.k").write_text("2")
    Path("study.yaml").write_text(yaml.safe_dump({"decoder": ["esd", "mld", {"_target_": "mine.pick"}]}))
    shell.table(STUDY, "study=study.yaml")
    assert [pair["decoder_b"] for pair in shell.json("compare out=out jobs=1")] == ["mld", "pick", "pick"]
    Path("mine.py.k").write_text("1")
    assert len(shell.json("compare out=out jobs=1")) == 1 and "other errors" in caplog.text
    Path("mine.py").write_text("def pick(x, y, k): return [0, 1]")
    assert len(shell.json("compare out=out jobs=1")) == 1 and "has changed" in caplog.text


def test_the_comparison_goes_with_its_table_and_a_users_file_stays(shell):
    shell.table(STUDY)
    Path("out/compare.csv").write_text("mine\n")
    shell("compare out=out jobs=1")
    shell.table(STUDY)
    assert Path("out/compare.csv").is_file()
    shell.table(STUDY, "seed=1")
    assert [path.read_text() for path in Path("out").glob("compare*")] == ["mine\n"]


def test_keys_and_a_folder_run_there_but_replace_no_other_table(shell, monkeypatch):
    monkeypatch.setattr(compare, "stored_cell", lambda *_: pytest.fail("a notebook's function has no name"))
    pairs = shell.json(f"compare {STUDY} plot=false out=out")
    assert pairs == shell.json(f"compare {STUDY} plot=false out=out") == shell.json(f"compare {STUDY}")
    before = {path: path.read_bytes() for path in Path("out").glob("*.*")}
    assert "other cells" in shell("compare out=out decoder=esd,mld n=5", status=2)
    assert {path: path.read_bytes() for path in Path("out").glob("*.*")} == before and len(before) == 4


@pytest.mark.parametrize(
    ("keys", "cause"),
    [("", "no results.csv"), ("decodr=esd", "decoder"), ("n=5 decoder=mld", "second"), ("format=x", "json")],
)
def test_bad_input_is_named(shell, keys, cause):
    assert cause in shell(f"compare {keys}", status=2)
    assert not any(Path().iterdir())
