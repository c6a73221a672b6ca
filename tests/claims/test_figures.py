import contextlib
import io
import json
import math
import shutil

import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure

from salexp._util.resources import shipped
from salexp.claims import drawing, tables
from salexp.claims.claims import CLAIMS
from salexp.cli.main import call
from salexp.estimators import exact, trials
from salexp.models.divergences import chernoff
from salexp.storage import ledger

QUICK_CLAIMS = [name for name in CLAIMS if name != "threshold"]


def figures(out, *arguments):
    return call(["figures", "quick=true", "jobs=1", f"out={out}", *arguments])


def outcomes(out, name):
    section = json.loads((out / "figures" / f"{name}.json").read_text())
    return [line["outcome"] for line in section["lines"]]


def check_files(out, name):
    page = (out / "README.md").read_text()
    for suffix in ("png", "pdf", "csv"):
        assert f"figures/{name}.{suffix}" in page and (out / "figures" / f"{name}.{suffix}").is_file()
    assert pd.read_csv(out / "figures" / f"{name}.csv")["part"].notna().all()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("figures")
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        assert figures(out, f"only=[{','.join(QUICK_CLAIMS)}]") == 0, errors.getvalue()
    return out


def test_every_claim_comes_out_as_stated_and_one_can_be_redone_alone(folder, tmp_path):
    page = (folder / "README.md").read_text()
    assert "Lemma 1" in page and str(folder) not in page
    assert {path.stem for path in shipped("experiments").glob("*.yaml")} == set(CLAIMS)
    for name in QUICK_CLAIMS:
        check_files(folder, name)

    shutil.copytree(folder / "figures", tmp_path / "figures", ignore=shutil.ignore_patterns("figure1.*"))
    assert figures(tmp_path, "only=figure1", "jobs=2") == 0
    for name in ("README.md", "figures/figure1.csv"):
        assert (tmp_path / name).read_text() == (folder / name).read_text()


def test_the_sharp_threshold_comes_out_as_stated(tmp_path):
    assert figures(tmp_path, "only=threshold") == 0
    check_files(tmp_path, "threshold")


@pytest.fixture
def unsaved(monkeypatch):
    """Figures are laid out but not encoded. The test above encodes every one."""
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figure.draw_without_rendering())


def with_bound(monkeypatch, column, value):
    true_bounds = ledger.bounds
    broken = {column: value, f"log10_{column}": math.log10(value) if value else None}
    monkeypatch.setattr(ledger, "bounds", lambda *arguments: true_bounds(*arguments) | broken)


@pytest.mark.parametrize(
    ("name", "column", "value", "check", "outcome"),
    [
        ("corollary4", "theorem3_bound", 1e-9, 2, "fails"),
        ("corollary4", "theorem3_bound", 1.0, 2, "vacuous"),
        ("theorem5", "theorem5_bound", 0.9, 0, "fails"),
        ("theorem5", "theorem5_bound", 0.0, 0, "vacuous"),
        ("theorem5", "theorem5_printed", 1e-300, 5, "holds"),
        ("theorem5", "theorem5_stated", 1e-300, 3, "holds"),
        ("theorem5", "transition_n", 130.0, 2, "fails"),
    ],
)
@pytest.mark.usefixtures("unsaved")
def test_a_broken_bound_is_caught(tmp_path, monkeypatch, name, column, value, check, outcome):
    with_bound(monkeypatch, column, value)
    assert figures(tmp_path, f"only={name}") == 1
    assert outcomes(tmp_path, name)[check] == outcome
    assert "NOT AS STATED" in (tmp_path / "README.md").read_text()


@pytest.mark.usefixtures("unsaved")
def test_a_decoder_that_wastes_rows_is_caught(tmp_path, monkeypatch):
    true_error = exact.exact_log_error
    monkeypatch.setattr(exact, "exact_log_error", lambda model, n, name, *_: true_error(model, n // 2, name))
    assert figures(tmp_path, "only=theorem3") == 1
    assert outcomes(tmp_path, "theorem3") == ["fails", "holds", "fails", "holds"]


@pytest.mark.usefixtures("unsaved")
def test_a_decoder_that_ignores_the_tree_is_caught(tmp_path):
    assert figures(tmp_path, "only=proposition8", "decoder=marginal", "stop.max_trials=200") == 1
    assert outcomes(tmp_path, "proposition8") == ["fails", "vacuous", "vacuous"]


@pytest.mark.usefixtures("unsaved")
def test_decoders_that_never_agree_are_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(
        tables, "redraw", lambda cell, *_: trials.Trial(None, None, (), (cell.decoder.name,), 0)
    )
    assert figures(tmp_path, "only=figure1") == 1
    assert outcomes(tmp_path, "figure1")[3] == "fails"


@pytest.mark.parametrize(("name", "checks"), [("corollary6", [0, 1]), ("corollary7", [1, 3])])
@pytest.mark.usefixtures("unsaved")
def test_a_converse_would_be_seen_to_hold(tmp_path, monkeypatch, name, checks):
    for function in ("exact_log_error", "log_error_among_copies"):
        monkeypatch.setattr(exact, function, lambda *_: 0.0)
    assert figures(tmp_path, f"only={name}") == 1
    assert {outcomes(tmp_path, name)[check] for check in checks} == {"holds"}


@pytest.mark.usefixtures("unsaved")
def test_a_part_can_join_the_panel_of_another(tmp_path, monkeypatch, capsys):
    content, drawn = yaml.safe_load((shipped("experiments") / "theorem5.yaml").read_text()), []
    content["parts"]["points"] = {"family": "redundant", "d": 100, "n": [2, 4], "decoder": "mld"}
    draw = drawing.draw_claim
    monkeypatch.setattr("salexp.api.figures.draw_claim", lambda parts: drawn.extend(parts) or draw(parts))
    for host, status in (("redundant", 0), ("points", 2)):
        content["claim"]["panels"] = {"points": {"joins": host}}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
        assert figures(tmp_path, f"only={tmp_path / 'mine.yaml'}") == status
    assert [set(part.rows["d"]) for part in drawn] == [{10**12}, {10**6, 100}, {1000}]
    assert "joins none" in capsys.readouterr().err


@pytest.mark.usefixtures("unsaved")
def test_a_broken_divergence_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "chernoff", lambda p, q: chernoff(p, q) / len(p))
    assert figures(tmp_path, "only=lemma1,proposition1") == 1
    assert outcomes(tmp_path, "proposition1") == ["holds", "fails", "holds", "fails"]


def test_a_copy_of_a_study_runs_as_a_sweep_and_as_a_figure(tmp_path):
    copy = shutil.copy(shipped("experiments") / "theorem5.yaml", tmp_path / "mine.yaml")
    assert call(["run", f"study={copy}", "n=2,4", "jobs=1", f"out={tmp_path / 'run'}"]) == 0
    parts = set(pd.read_csv(tmp_path / "run" / "results.csv")["part"])
    assert parts == {"converse", "redundant", "counterexample"}
    assert call(["plot", f"out={tmp_path / 'run'}"]) == 0
    assert figures(tmp_path, f"only={copy}") == 0
    assert str(tmp_path) not in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test": "ovre"}, "Did you mean over"),
        ({"part": "nowhere"}, "Choices: converse"),
        ({"tolerance": -1}, "at least 0"),
        ({"tolerance": 1}, "below 1"),
        ({"tolerence": 0}, "Did you mean tolerance"),
        ({"given": {}}, "cannot be given"),
        ({"given": {"bound": "theorem9"}}, "unknown column"),
    ],
)
def test_a_bad_check_is_refused(tmp_path, capsys, change, message):
    content = yaml.safe_load((shipped("experiments") / "theorem5.yaml").read_text())
    content["claim"]["checks"][0] |= change
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(content))
    assert figures(tmp_path, f"only={tmp_path / 'mine.yaml'}") == 2
    assert message in capsys.readouterr().err


def test_bad_input_writes_nothing(tmp_path, capsys):
    assert figures(tmp_path, "only=theorem5,theorem4") == figures(tmp_path, "k=2") == 2
    assert "Choices: proposition1" in capsys.readouterr().err and not list(tmp_path.iterdir())
    (tmp_path / "README.md").write_text("My own project")
    assert figures(tmp_path, "only=theorem5") == 2
    assert (tmp_path / "README.md").read_text() == "My own project"
