"""Tables on standard output, under `out`, and as data frames."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

import salexp
from salexp.cli.latex import tabular

SWEEPS = {
    "run": "method=exact decoder=mld n=5,900 d=10 plot=false",
    "theory": "decoder=mld,tree n=5,900 d=10",
    "samplesize": "d=10,1e12 target=1e-3",
}


def header(printed):
    return printed.splitlines()[0].split()


@pytest.mark.parametrize("verb", SWEEPS)
def test_every_format_and_python_give_the_same_table(shell, verb):
    line = f"{verb} {SWEEPS[verb]}"
    printed = shell(line, "format=csv")
    assert printed == Path("results", verb, "results.csv" if verb == "run" else f"{verb}.csv").read_text()
    table, keys = pd.read_csv(io.StringIO(printed)), dict(word.split("=") for word in SWEEPS[verb].split())
    frame = getattr(salexp, verb)(keys | ({"plot": False} if verb == "run" else {}))
    assert list(frame) == list(table)
    assert frame.n.tolist() == table.n.tolist() == [answer["n"] for answer in shell.json(line)]
    names = [name for name in header(shell(line)) if name != "row"]
    lines = [own.split(" & ") for own in shell(line, "format=latex").splitlines() if own.endswith(r"\\")]
    assert len(lines) == 1 + len(table) and {len(own) for own in lines} == {len(names)}
    assert not list(Path("results").rglob("*.1.*"))


def test_decode_prints_its_ranking(shell):
    Path("t.csv").write_text("a_1,b,y\n0,0,0\n0,1,0\n1,0,1\n1,1,1\n")
    line = "decode data=t.csv k=1 permutations=0 plot=false"
    assert shell(line, "format=csv") == Path("results/decode/ranking.csv").read_text()
    assert r"1 & 0.6931 & a\_1 &" in shell(line, "format=latex")


def test_answers_are_written_only_for_a_sweep_or_where_asked(shell):
    shell("theory")
    salexp.theory(n=[5, 6])
    salexp.samplesize()
    assert not list(Path().iterdir())
    shell("theory n=5 out=here")
    salexp.samplesize(out="here")
    assert {path.name for path in Path("here").iterdir()} == {"theory.csv", "samplesize.csv"}


def test_a_default_folder_that_cannot_be_written_is_no_error(shell, caplog):
    Path("results").touch()
    assert "n_sufficient" in shell("samplesize") and "was not written" in caplog.text
    assert "out=results" in shell("samplesize out=results", status=2)


def test_samplesize_reruns_its_own_config_but_ignores_a_studys_method(shell):
    Path("own.yaml").write_text(shell("samplesize method=importance stop.max_errors=50 --cfg job"))
    Path("study.yaml").write_text("method: importance\n")
    assert "method: importance" in shell("samplesize study=own.yaml --cfg job")
    assert "method: auto" in shell("samplesize study=study.yaml --cfg job")


def test_run_prints_only_columns_that_say_something(shell):
    line = "run method=exact decoder=mld d=1e6 plot=false"
    shown = [header(shell(line, f"n={n}"))[6:] for n in (2, 17, 60)]
    assert shown == [["p_error", "theorem5_bound"], ["p_error"], ["p_error", "theorem3_bound"]]


def test_a_rate_below_the_smallest_float_is_typeset(shell):
    assert re.search(
        r"\\times10\^\{-38\d\}", shell("run method=exact decoder=mld n=1000 plot=false format=latex")
    )


def test_text_stays_text_in_latex():
    row = tabular(["a"], [[r"[x] \input{y} 5% & $_#"]], ["one\ntwo"]).splitlines()
    assert row[4] == r"{[}x{]} \textbackslash{}input\{y\} 5\% \& \$\_\# \\"
    assert row[-2:] == ["% one", "% two"]
