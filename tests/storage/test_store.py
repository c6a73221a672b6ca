import errno
import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import salexp
from salexp.api import plot
from salexp.execution.jobs import Run
from salexp.storage.store import Store
from salexp.storage.table import stored_rows

STUDY = "family=parity d=8 n=20,60 decoder=mld"


@pytest.fixture
def trials_run(monkeypatch):
    """The first trial of each run of trials that is started."""
    firsts, perform = [], Run.perform
    monkeypatch.setattr(Run, "perform", lambda run, halt: firsts.append(run.first) or perform(run, halt))
    return firsts


def csv(folder):
    return Path(folder, "results.csv").read_text()


@pytest.mark.parametrize(
    "stops",
    [
        [
            "stop.max_errors=50",
            "stop.max_errors=500",
            "stop.max_errors=20",
            "stop.max_errors=null stop.max_trials=90",
        ],
        [
            f"method=importance stop.{stop}"
            for stop in ("max_trials=3000", "relative_error=0.01", "relative_error=0.02")
        ],
    ],
)
def test_any_history_gives_what_an_empty_folder_would(shell, trials_run, stops):
    for number, stop in enumerate(stops):
        shell.table(f"{STUDY} {stop}", out=f"fresh{number}")
        trials_run.clear()
        shell.table(f"{STUDY} {stop}")
        assert csv("out") == csv(f"fresh{number}")
        if stop == "stop.max_errors=500":
            assert min(trials_run) >= 50
    trials_run.clear()
    for number, stop in enumerate(stops):
        shell.table(f"{STUDY} {stop}")
        assert csv("out") == csv(f"fresh{number}")
    assert not trials_run


def test_studies_share_a_folder_without_mixing(shell):
    first = shell.table(STUDY)
    assert shell.table(STUDY, "family.delta=0.9").p_error.max() < first.p_error.max()
    rows = stored_rows(Store(Path("out")).records())
    assert sorted(row["family.delta"] for row in rows) == [0.5, 0.5, 0.9, 0.9]


def test_an_edited_plug_in_is_run_afresh(shell):
    keys = "decoder._target_=mine.pick n=10 d=5 stop.max_trials=200"
    Path("mine.py").write_text("def pick(x, y, k): return [abs(x - y).sum(axis=0).argmax()]")
    assert shell.table(keys).p_error.item() < 0.1
    Path("mine.py").write_text("def pick(x, y, k): return [0]")
    assert shell.table(keys).p_error.item() == pytest.approx(0.8, abs=0.12)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("return 1 / 0", 2, "ZeroDivisionError"),
        ("return [0, 0]", 2, "different column numbers"),
        ("__import__('os')._exit(3)", 1, "died"),
    ],
)
def test_a_failing_plug_in_loses_nothing(shell, body, status, cause):
    Path("bad.py").write_text(f"def pick(x, y, k):\n    {body}")
    Path("study.yaml").write_text("decoder: [mld, {_target_: bad.pick}]\nn: 3")
    assert cause in shell("run study=study.yaml out=out jobs=1", status=status)
    assert pd.read_csv("out/results.csv").status.tolist() == ["done", "partial"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:50],
        lambda text: "",
        lambda text: "[1]",
        lambda text: text.replace('"errors": 200', '"errors": 100'),
    ],
)
def test_a_damaged_or_foreign_file_is_kept_and_its_cell_run_again(shell, damage):
    before = shell.table(STUDY)
    path = min(Path("out/store").glob("*.json"))
    path.write_text(damaged := damage(path.read_text()))
    Path("out/store/notes.json").write_text("{}")
    assert len(Store(Path("out")).records()) == 1
    pd.testing.assert_frame_equal(before, shell.table(STUDY))
    assert path.with_suffix(".damaged").read_text() == damaged
    assert Path("out/store/notes.json").read_text() == "{}"


@pytest.mark.filterwarnings("ignore:flock not supported")
def test_a_file_system_without_flock_still_works(shell, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert len(shell.table(STUDY)) == 2


def test_a_newer_format_is_left_alone(shell):
    shell.table(STUDY)
    path = min(Path("out/store").glob("*.json"))
    path.write_text(newer := json.dumps(json.loads(path.read_text()) | {"format": 99}))
    assert "format 99" in shell(f"run {STUDY} out=out", status=2)
    assert path.read_text() == newer


@pytest.mark.parametrize(("code", "status"), [(errno.ENOSPC, 1), (errno.EACCES, 2)])
def test_a_disk_that_refuses_loses_nothing(shell, monkeypatch, code, status):
    shell.table(STUDY)
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}

    def write_half(path, content):
        path.write_text(content[:20].decode())
        raise OSError(code, "refused")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert "refused" in shell(f"run {STUDY} out=out stop.max_errors=900", status=status)
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before


def test_shards_merge_into_the_whole(shell):
    keys = "family=parity,product d=8 n=20,40,60 decoder.smoothing=0,1"
    whole = shell.table(keys, "jobs=1")
    assert sum(len(shell.table(keys, f"shard={i}/3", out=f"s{i}")) for i in (1, 2, 3)) == len(whole)
    shell("merge from=s1,s2,s3,s1 out=both plot=false")
    assert csv("both") == csv("out")


def test_merging_keeps_the_longer_run_and_pools_seeds(shell):
    shell.table(STUDY, "stop.max_errors=10", out="short")
    long, other = shell.table(STUDY, out="long"), shell.table(STUDY, "seed=1", out="other")
    shell("merge from=long,short out=both plot=false")
    assert csv("both") == csv("long")
    shell("merge from=short,other,long out=pooled pool=true plot=false")
    pooled = pd.read_csv("pooled/results.csv")
    assert pooled.trials.tolist() == (long.trials + other.trials).tolist()
    assert pooled.errors.tolist() == [400, 400] and set(pooled.seed) == {"0+1"}


def test_replay_writes_what_decode_reads(shell):
    table = shell.table("family=parity d=8 n=90,1000 decoder=mld stop.max_errors=1 stop.max_trials=500")
    replayed = shell.json("replay out=out row=0 trial=first_error")
    assert replayed["trial"] == table.trials[0] - 1
    assert replayed["true_set"] != replayed["decoded_set"]
    decoded = shell.json("decode plot=false", *shlex.split(replayed["decode"])[2:])
    assert (decoded["subset"], decoded["ties"]) == (replayed["decoded_set"], 1)
    assert not shell.json("replay out=out row=1 trial=7")["error"]
    assert "no error" in shell("replay out=out row=1", status=2)
    assert "row=2" in shell("replay out=out row=2", status=2)


def test_a_store_of_format_1_opens_whole(shell):
    sample = Path(__file__).with_name("format_1")
    shutil.copytree(sample, "old")
    shell("merge from=old out=new plot=false")
    stored, opened = pd.read_csv(sample / "results.csv"), pd.read_csv("new/results.csv")
    assert set(stored.method) == {"plain", "exact", "importance"}
    pd.testing.assert_frame_equal(opened[list(stored)], stored)
    # While the stream's version stands, a seed must keep giving these trials.
    again = shell.table("study=old/config.yaml").merge(stored, on="cell").query("method_x == 'plain'")
    assert len(again) and again.trials_x.tolist() == again.trials_y.tolist()


def test_a_table_that_lacks_some_bounds_is_drawn_with_them(shell, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), "out")
    stored, drawn, draw = pd.read_csv("out/results.csv"), [], plot.draw_parts
    assert "transition_n" not in stored and salexp.plot(stored, bounds="all").axes
    monkeypatch.setattr(
        plot, "draw_parts", lambda rows, *rest, **named: drawn.append(rows) or draw(rows, *rest, **named)
    )
    shell("plot out=out view.bounds=all")
    assert drawn[0].theorem5_stated.notna().tolist() == stored.theorem5_bound.notna().tolist()


def test_a_store_of_format_1_resumes_but_never_mixes_two_proposals(shell, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), "out")
    stored, started, perform = pd.read_csv("out/results.csv"), [], Run.perform
    monkeypatch.setattr(Run, "perform", lambda run, halt: started.append(run) or perform(run, halt))
    resumed = shell.table("study=out/config.yaml")
    assert {run.cell.method.name for run in started} == {"importance"} and started[0].first == 0
    pd.testing.assert_frame_equal(resumed, shell.table("study=out/config.yaml", out="fresh"))
    shell("merge from=out out=all pool=true")
    weighted = pd.read_csv("all/results.csv").query("method == 'importance'")
    assert weighted.proposal.tolist() == [1, 2]
    assert weighted.trials.iloc[0] == stored.query("method == 'importance'").trials.item()
