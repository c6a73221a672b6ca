"""Text stays text, in a study and in the config that a run saves."""

import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import salexp
from salexp.composing.settings import from_python
from salexp.composing.verbs import RUN
from salexp.storage.results import read_config

AWKWARD = [
    "4E10",
    "08",
    "010",
    "1:30",
    "yes",
    "null",
    "~",
    "???",
    "${",
    "${x}",
    "}",
    "\\",
    "2024-01-01",
    "=",
    " ",
]
LAW = """
def law(d, k, word=""):
    rare = 1 / (2 + len(word))
    return [0.9, 0.1], [rare, 1 - rare], [0.5, 0.5]
"""
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
# A plug-in's parameter sweeps at commas and dots.
@given(title=TEXTS, word=TEXTS.map(lambda text: text.replace(",", "").replace("..", "").strip()))
@example(title="${x}", word="4E10")
@example(title="???", word="???")
@example(title="\\${x}\\\\${\\", word="\\???")
@example(title="\udc80\x85\u2028", word="08")
def test_any_text_is_saved_and_reruns_to_the_same_table(write, title, word):
    write("mine.py", LAW)
    family = {"_target_": "mine.py:law", "word": word}
    keys = {"n": 3, "d": 3, "decoder": "mld", "method": "exact", "bounds": False, "plot": False, "jobs": 1}
    first = salexp.run(family=family, view={"title": title}, out="out", **keys)
    assert read_config(Path("out"))["view"]["title"] == title
    again = from_python(RUN, {"study": "out/config.yaml"}, {}).settings
    assert (again["view.title"], again["family"][0]["word"]) == (title, word)
    assert salexp.run(again).equals(first)


@pytest.mark.parametrize("text", ["yes", "No", "4E10", "08", "010", "1.10", "1:30", "2024-01-01"])
def test_a_column_name_in_a_study_is_as_typed(write, config, text):
    write("s.yaml", f"family: {{name: fitted, data: a, positive: {text}, exclude: [{text}]}}\n")
    write("conf/family/pilot.yaml", f"name: fitted\ndata: a\nlabel: {text}\n", "d.yaml", f"given: {text}\n")
    family = config("run study=s.yaml")["family"]
    assert (family["positive"], family["exclude"]) == (text, [text])
    assert config("run --config-dir conf family=pilot")["family"]["label"] == text
    assert config("decode study=d.yaml")["given"] == [text]


def test_a_plug_ins_numbers_stay_numbers(write):
    write("s.yaml", "family: {_target_: a.b, label: 3, rate: 1e-3}\n")
    (family,) = from_python(RUN, {"study": "s.yaml"}, {}).settings["family"]
    assert (family["label"], family["rate"]) == (3, 0.001)


@pytest.mark.parametrize("title", ["4E10", "08", "${x}", "\\${x}", "???"])
def test_the_first_releases_config_keeps_its_text(shell, title):
    shutil.copytree(Path(__file__).parents[1] / "storage" / "format_1", "old")
    saved = yaml.safe_load(Path("old/config.yaml").read_text())
    for part in saved["parts"].values():
        part["view"]["title"] = title
    Path("old/config.yaml").write_text(yaml.safe_dump(saved, sort_keys=False, default_flow_style=None))
    assert {part["view"]["title"] for part in read_config(Path("old"))["parts"].values()} == {title}
    parts = from_python(RUN, {"study": "old/config.yaml"}, {}).settings["parts"]
    assert {part["view.title"] for part in parts.values()} == {title}


def test_an_edited_config_is_kept(shell):
    shell.table("n=3 method=exact")
    edited = Path("out/config.yaml").read_text().replace("seed: 0", "seed: 4")
    Path("out/config.yaml").write_text(edited)
    shell.table("n=4 method=exact")
    shell.table("n=5 method=exact")
    assert [path.read_text() for path in Path("out").glob("config.*.yaml")] == [edited]


def test_a_folder_keeps_each_command_with_its_versions(shell):
    for seed in (1, 2, 1):
        shell.table(f"n=3 d=3 method=exact seed={seed}", "view.title=a b")
    shell("merge from=out out=both plot=false")
    for folder in ("out", "both"):
        first, second = yaml.safe_load(Path(folder, "provenance.yaml").read_text())
        assert first["command"].endswith("seed=1 'view.title=a b'") and "seed=2" in second["command"]
        assert first["versions"]["pyyaml"] == yaml.__version__ and "salexp" in first["versions"]
        assert first["processor"]
