"""Every verb from Python, and the notebook in the docs."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import salexp
from salexp._util.resources import shipped
from salexp.cli.main import VERBS


def test_every_verb_is_a_function():
    assert all(callable(getattr(salexp, verb)) for verb in VERBS)


def test_a_folder_is_redrawn_with_its_saved_view(shell):
    frame = salexp.run(n=[3, 4], method="exact", view={"title": "Mine"}, out="out", plot=False)
    figure = salexp.plot(out="out", y="linear")
    assert figure.axes[0].get_yscale() == "linear" and Path("out/error_rate.png").is_file()
    assert any(text.get_text() == "Mine" for text in figure.findobj(lambda own: hasattr(own, "get_text")))
    with pytest.raises(salexp.InputError, match="load"):
        salexp.plot(frame, out="out")


def test_pandas_values_are_keys_but_a_frame_is_not():
    frame = salexp.theory({"decoder.alpha": [0.01, 0.1]}, decoder="stepwise", d=pd.Series([5, 6]))
    assert frame[["decoder.alpha", "d"]].to_numpy().tolist() == [[0.01, 5], [0.01, 6], [0.1, 5], [0.1, 6]]
    with pytest.raises(salexp.InputError, match="not a DataFrame"):
        salexp.compare(frame)


def test_figures_gives_each_verdict(shell):
    (row,) = salexp.figures(only="corollary6", quick=True, out="out").itertuples()
    assert (row.verdict, row.as_stated, row.figure.is_file()) == ("fails as printed", True, True)


def test_the_notebook_runs_and_prints_what_it_shows(shell, capsys):
    cells = json.loads((shipped("docs") / "notebook.ipynb").read_bytes())["cells"]
    namespace = {"__name__": "__main__"}
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        assert cell["execution_count"]
        exec("".join(cell["source"]), namespace)
        shown = "".join("".join(own["text"]) for own in cell["outputs"] if own.get("name") == "stdout")
        assert capsys.readouterr().out == shown
    assert Path("majority.pdf").is_file()


def test_help_needs_no_scikit_learn_and_the_selector_names_its_extra():
    script = (
        "import sys; sys.modules['sklearn'] = None; import salexp; help(salexp); salexp.SalientSubsetSelector"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "samplesize(" in ended.stdout
    assert "needs the sklearn extra" in ended.stderr
