import shutil
from pathlib import Path

import pandas as pd
import pytest

import salexp

QUICK = {"stop.max_trials": 50, "plot": False, "jobs": 1}


@pytest.mark.parametrize(
    "keys",
    [
        {"n": [3, 9], "method": ["plain", "exact"], "decoder.smoothing": [0, 0.1], "seed": [0, 2**60 + 1]},
        {"n": 900, "d": [10, 1e30], "method": "exact", "bounds": False},
        {"parts": {"08": {"n": 3}, "1": {"n": 4, "stop.max_errors": [None, 5]}}},
        {
            "parts": {
                "=x": {"n": 3},
                "NA": {"n": 4, "family.p": [[0.9, 0.1], [0.8, 0.2]], "family.q": [0.5, 0.5]},
            }
        },
    ],
)
def test_it_gives_the_frame_that_run_returned(tmp_path, keys):
    frame = salexp.run(QUICK | keys, out=tmp_path)
    pd.testing.assert_frame_equal(salexp.load(tmp_path), frame, check_exact=True)


def test_a_parameter_that_looks_like_a_number_stays_text(shell):
    Path("mine.py").write_text("def laws(d, k, tag='', on=True): return [.9, .1], [.1, .9], [.5, .5]")
    family = {"_target_": "mine.laws", "tag": ["1", "02"], "on": [True, False]}
    frame = salexp.run(QUICK, family=family, n=3, out="out", bounds=False)
    assert set(frame["family.tag"]) == {"1", "02"}
    pd.testing.assert_frame_equal(salexp.load("out"), frame, check_exact=True)


def test_a_users_notes_are_passed_over(tmp_path):
    frame, path = salexp.run(QUICK, n=3, out=tmp_path), tmp_path / "results.csv"
    noted = [f"{line},note {number}" for number, line in enumerate(path.read_text().splitlines())]
    path.write_text("\r\n".join([*noted, "checked"]), encoding="utf-8-sig")
    pd.testing.assert_frame_equal(salexp.load(tmp_path), frame, check_exact=True)


@pytest.mark.parametrize("edit", [{"trials": "many"}, {"k": None}])
def test_a_damaged_column_is_named(tmp_path, edit):
    salexp.run(QUICK, n=3, out=tmp_path).assign(**edit).to_csv(tmp_path / "results.csv", index=False)
    with pytest.raises(salexp.InputError, match=f"column {next(iter(edit))} "):
        salexp.load(tmp_path)


def test_a_folder_of_format_1_has_todays_columns(shell):
    shutil.copytree(Path(__file__).parents[1] / "storage" / "format_1", "old")
    before = {path: path.read_bytes() for path in Path("old").rglob("*.*")}
    frame = salexp.load("old")
    assert frame.overlap_ci_low.notna().all() and frame.theorem5_stated.notna().any()
    whole = salexp.load("old", all=True).drop(columns="proposal", errors="ignore")
    pd.testing.assert_frame_equal(frame.drop(columns="mean_false"), whole.drop(columns="mean_false"))
    assert {path: path.read_bytes() for path in Path("old").rglob("*.*")} == before
    assert shell.json("replay out=old row=0")["error"]


@pytest.mark.parametrize("everything", [False, True])
def test_an_empty_folder_is_refused(tmp_path, everything):
    with pytest.raises(salexp.InputError, match="holds no"):
        salexp.load(tmp_path, all=everything)
