"""What lies in `out` belongs together, and users' own files are never lost."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure

from salexp._util.digests import key_of
from salexp._util.resources import PACKAGE, shipped
from salexp.api import plot
from salexp.storage import ledger
from salexp.storage.folder import is_ours
from salexp.storage.results import table_bytes, write_beside

STUDY = "family=parity d=8 n=20,60 decoder=mld stop.max_errors=20"
TABLE_AND_CONFIG = {"results.csv", "config.yaml"}


def files(folder="out"):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*"))
    return {str(path) for path in paths if path.parts[0] not in ("store", "provenance.yaml")}


@pytest.mark.parametrize(
    ("command", "status", "left"),
    [
        (f"run {STUDY} seed=1 plot=false", 0, TABLE_AND_CONFIG),
        ("run decoder._target_=bad.pick n=3 jobs=1", 2, TABLE_AND_CONFIG),
        (f"run {STUDY} seed=1 view.where=errors=7", 2, TABLE_AND_CONFIG),
        ("merge from=other plot=false", 0, {"results.csv"}),
    ],
)
def test_what_described_an_earlier_table_goes(shell, command, status, left):
    Path("bad.py").write_text("def pick(x, y, k): 1 / 0")
    shell.table(STUDY, "seed=2", out="other")
    shell(f"run {STUDY} out=out")
    shell("replay out=out")
    assert len(files()) == 7
    shell(f"{command} out=out", status=status)
    assert files() == left


def test_the_same_table_keeps_its_plot_and_replays(shell):
    shell(f"run {STUDY} out=out")
    shell("replay out=out")
    before = files()
    shell.table(STUDY)
    assert files() == before


def test_a_plot_is_not_written_beside_a_later_table(shell):
    shell.table(STUDY)
    earlier = table_bytes(Path("out"))
    shell.table(STUDY, "seed=1")
    assert write_beside(Path("out"), earlier, {"error_rate.png": b""}) == []
    assert files() == TABLE_AND_CONFIG


def test_decode_removes_the_picture_of_an_earlier_ranking(shell):
    Path("t.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    shell("decode data=t.csv k=2 permutations=0 out=out")
    assert files() == {"ranking.csv", "table.png", "table.pdf", "scan.png", "scan.pdf"}
    shell("decode data=t.csv k=1 permutations=0 out=out plot=false")
    assert files() == {"ranking.csv"}


def test_users_own_files_are_kept(shell):
    Path("out/replay").mkdir(parents=True)
    for name in ("results.csv", "config.yaml", "replay/notes.txt", "replay/row0_trial0.csv"):
        Path("out", name).write_text(f"mine: {name}\n")
    for suffix in ("png", "pdf"):
        Figure().savefig(f"out/error_rate.{suffix}", dpi=220)
    mine = {path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    shell.table(STUDY, "seed=1", out="other")
    for command in ("merge from=other plot=false", f"run {STUDY} plot=false", f"run {STUDY} seed=3"):
        shell(f"{command} out=out")
        assert mine <= {path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert {"results.1.csv", "config.1.yaml", "error_rate.1.png", "error_rate.1.pdf"} <= files()


@pytest.mark.parametrize(
    "edit", [lambda text: text.replace("\n", ",my note\n"), lambda text: f"{text}my note\n"]
)
def test_an_annotated_table_is_kept(shell, edit):
    shell.table(STUDY)
    Path("out/results.csv").write_text(annotated := edit(Path("out/results.csv").read_text()))
    shell.table(STUDY, "seed=1")
    assert Path("out/results.1.csv").read_text() == annotated


def test_files_of_the_first_release_are_known():
    sample = Path(__file__).with_name("format_1")
    assert all(is_ours(sample / name) for name in TABLE_AND_CONFIG)
    assert all(is_ours(shipped("results") / "figures" / f"phase.{suffix}") for suffix in ("png", "pdf"))


def test_merging_names_the_missing_shards_and_saves_the_study_of_the_rest(shell, caplog):
    keys = f"{STUDY} n=20..70:10"
    for number in (1, 2, 3):
        shell.table(keys, f"shard={number}/3", out=f"s{number}")
    shell("merge from=s1,s3 out=both plot=false")
    assert "missing or never ended: 2/3" in caplog.text
    pd.testing.assert_frame_equal(shell.table("study=both/config.yaml"), pd.read_csv("both/results.csv"))
    caplog.clear()
    shell("merge from=s2 out=both plot=false")
    assert "missing" not in caplog.text
    assert yaml.safe_load(Path("both/config.yaml").read_text())["shard"] is None
    pd.testing.assert_frame_equal(shell.table(keys), pd.read_csv("both/results.csv"))


def test_a_merge_of_more_than_the_last_study_saves_no_config(shell):
    shell.table(STUDY)
    shell.table(STUDY, "seed=1")
    shell("merge from=out out=both plot=false")
    assert files("both") == {"results.csv"}


@pytest.fixture
def with_false_bound(shell):
    """The true table of a folder in which other code has left a false bound."""
    table = shell.table("family=tree k=2 d=4 n=30 decoder=bayes stop.max_errors=5")
    (path,) = Path("out/store").glob("*.json")
    content = json.loads(path.read_text())
    del content["checksum"]
    content["theory"] |= {"upper_bound": 2e-37, "source": "earlier"}
    path.write_text(json.dumps(content | {"checksum": key_of(content)}))
    table.assign(upper_bound=2e-37).to_csv("out/results.csv", index=False)
    return table


@pytest.mark.parametrize(
    "command", ["run study=out/config.yaml out=out", "merge from=out out=out plot=false"]
)
def test_bounds_that_other_code_stored_are_renewed(shell, with_false_bound, command):
    shell(command)
    pd.testing.assert_frame_equal(with_false_bound, pd.read_csv("out/results.csv"))


def test_a_run_interrupted_in_the_theory_shows_no_bounds_that_other_code_stored(
    shell, with_false_bound, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ledger, "bounds", interrupt)
    shell("run study=out/config.yaml out=out", status=130)
    table = pd.read_csv("out/results.csv")
    assert table.upper_bound.isna().all() and table.trials.tolist() == with_false_bound.trials.tolist()


@pytest.mark.parametrize("everything", ["true", "false"])
def test_bounds_that_other_code_stored_are_not_drawn(shell, with_false_bound, monkeypatch, everything):
    drawn, draw = [], plot.draw_parts
    monkeypatch.setattr(
        plot, "draw_parts", lambda rows, *rest, **named: drawn.append(rows) or draw(rows, *rest, **named)
    )
    shell(f"plot out=out all={everything}")
    assert drawn[0].upper_bound.isna().all()
    assert drawn[0].lower_bound.tolist() == pytest.approx(with_false_bound.lower_bound.tolist())


def test_the_digest_of_stored_bounds_covers_every_package_that_they_use(tmp_path):
    for folder in (PACKAGE, shipped("configs")):
        shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    script = """
import pathlib, sys
import salexp.bounds.columns, salexp.decoders.registry
from salexp._util.digests import code_digest
used = [pathlib.Path(module.__file__) for name, module in sys.modules.items() if name.startswith("salexp")]
assert all(path.is_relative_to(pathlib.Path.cwd()) for path in used)
digests = set()
for path in used:
    path.write_bytes(path.read_bytes() + b"#")
    code_digest.cache_clear()
    digests.add(code_digest())
assert len(digests) == len(used) > 20
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
