"""Objects from a Python session as families and decoders, and that no change to one goes unnoticed."""

import importlib
import pickle
import sys
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import salexp
from salexp.planning.sweep import cells_of

SMALL = {"n": 10, "d": 5, "stop": {"max_trials": 40}, "jobs": 1, "plot": False}
X, Y = np.array([[0, 0, 1], [0, 1, 1]]), np.zeros((2, 3), int)
PICK = "def pick(x, y, k): return [rule()]"


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell in a new `__main__`, and returns its namespace."""
    main = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)

    def run_cell(text, file="cell"):
        exec(compile(text, file, "exec"), vars(main))
        return main

    return run_cell


def cell_of(decoder):
    return cells_of({"decoder": decoder, "n": 5, "d": 3})[0]


def answer_in_a_worker(cell):
    return pickle.loads(pickle.dumps(cell.decoder)).choose(X, Y, 1, 0)


def best(x, y, k, sign=1, shift=0):
    return [(np.argmax(sign * abs(x - y).sum(axis=0)) + shift) % x.shape[1]]


@pytest.mark.parametrize(
    ("first", "edit"),
    [
        ("def pick(x, y, k): return [0]", "def pick(x, y, k): return [2]"),
        ("C = 0\npick = lambda x, y, k: [C for _ in range(k)]", "C = 2"),
        ("import numpy\nC = numpy.zeros(9999, int)\ndef pick(x, y, k): return [C[5000]]", "C[5000] = 2"),
        (f"def inner(): return 0\ndef rule(): return inner()\n{PICK}", "def inner(): return 2"),
        (f"from functools import *\nrule = cache(lambda: 0)\n{PICK}", "rule = cache(lambda: 2)"),
        ("def make(c): return lambda x, y, k: [c]\npick = make(0)", "pick = make(2)"),
        ("def pick(x, y, k, c=[0]): return c", "pick.__defaults__[0][0] = 2"),
        (
            "from functools import *\ndef f(c, x, y, k): return [c]\npick = partial(f, 0)",
            "pick = partial(f, 2)",
        ),
        ("C = 0\nclass P:\n def __call__(self, x, y, k): return [C]\npick = P()", "C = 2"),
        ("class P:\n c = 0\n def f(self, x, y, k): return [self.c]\npick = P().f", "P.c = 2"),
        (
            "import dataclasses\n@dataclasses.dataclass\nclass P:\n c: int\n"
            " def __call__(self, x, y, k): return [self.c]\npick = P(0)",
            "pick.c = 2",
        ),
        (
            "import enum\nclass E(enum.IntEnum): A = 0\ndef pick(x, y, k): return [E.A]",
            "class E(enum.IntEnum): A = 2",
        ),
    ],
)
def test_a_redefinition_changes_the_key_and_the_answer(notebook, first, edit):
    old = cell_of(notebook(first).pick)
    assert answer_in_a_worker(old) == [0]
    assert cell_of(notebook("unrelated = 1").pick).key == old.key
    new = cell_of(notebook(edit).pick)
    assert new.key != old.key
    assert [answer_in_a_worker(cell) for cell in (new, old, new)] == [[2], [0], [2]]


def test_a_restarted_notebook_keeps_its_keys(notebook):
    text = "class P:\n def __call__(self, x, y, k): return [0]\npick = P()"
    assert (
        cell_of(notebook(text, "kernel1/1.py").pick).key == cell_of(notebook(text, "kernel2/1.py").pick).key
    )


@pytest.mark.parametrize(
    "text",
    [
        f"from session_aid import rule\n{PICK}",
        "import session_aid\ndef pick(x, y, k): return [session_aid.rule()]",
        "lazy from session_aid import rule\ndef pick(x, y, k): return [(lambda: rule())()]",
        "lazy import session_aid\nlazy import absent\ndef pick(x, y, k): return [session_aid.rule()]",
        "def pick(x, y, k):\n from session_aid import rule\n return [rule()]",
    ],
)
def test_an_edit_to_a_module_of_the_user_is_noticed(notebook, tmp_path, monkeypatch, text):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    keys = set()
    for column in (0, 2):
        (tmp_path / "session_aid.py").write_text(
            f"lazy import math\nC = {column}\ndef rule(): return math.floor(C)"
        )
        importlib.invalidate_caches()
        cell = cell_of(notebook(text).pick)
        sys.modules.pop("session_aid", None)
        assert answer_in_a_worker(cell) == [column]
        keys.add(cell.key)
    assert len(keys) == 2


def test_an_object_given_as_a_key_is_part_of_the_cell(notebook):
    main = notebook("C = 0\ndef rule(): return C\ndef pick(x, y, k, rule): return [rule()]")
    old = cell_of({"_target_": main.pick, "rule": main.rule})
    main.C = 2
    new = cell_of({"_target_": main.pick, "rule": main.rule})
    assert old.key != new.key and (answer_in_a_worker(old), answer_in_a_worker(new)) == ([0], [2])


def test_what_cannot_be_copied_is_refused():
    lock = threading.Lock()
    with pytest.raises(salexp.InputError, match=r"lambda cannot be copied.*lock"):
        cell_of(lambda x, y, k: [lock])


def test_a_folder_follows_a_notebook_and_opens_from_the_command_line(notebook, shell):
    main = notebook("SIGN = -1\ndef pick(x, y, k): return [(SIGN * abs(x - y).sum(axis=0)).argmax()]")
    run = partial(salexp.run, decoder=["mld", main.pick], out="out", **SMALL)
    assert run().p_error.tolist() == [0, 1]
    main.SIGN = 1
    frame = run()
    assert frame.decoder.tolist() == ["mld", "pick"] and frame.p_error.tolist() == [0, 0]
    shell("plot out=out")
    shell("merge from=out out=merged plot=false")
    assert pd.read_csv("merged/results.csv").p_error.sum() == 1
    for line in ("run study=out/config.yaml out=again", "replay out=out row=1 trial=0"):
        assert "pick was an object in a Python session" in shell(line, status=2)
    assert not Path("again").exists()


def test_keys_sweep_and_different_objects_get_different_names():
    decoders = ["mld", best, partial(best, sign=np.int64(-1)), lambda x, y, k: [0], lambda x, y, k: [1]]
    cells = cells_of({"decoder": decoders, "decoder.shift": [0, 1], "n": 5, "d": 3})
    names = [cell.decoder.name for cell in cells]
    assert names[:5] == ["mld", "best_1", "best_1", "best_2", "best_2"]
    assert [name[:9] for name in names[5:]] == ["lambda_1_", "lambda_2_"]
    assert [answer_in_a_worker(cell) for cell in cells[1:]] == [[2], [0], [0], [1], [0], [1]]
    assert cell_of(decoders[3]).decoder.name != cell_of(decoders[4]).decoder.name
    assert cell_of({"name": "mine", "_target_": decoders[3]}).decoder.name == "mine"


def test_a_model_or_a_function_is_the_family_that_has_its_laws():
    def laws(d, k=1, chance=0.6):
        return [chance, 1 - chance], [0.3, 0.7], [0.5, 0.5]

    def keys(family, **more):
        return [cell.key for cell in cells_of({"family": family, "decoder": "mld", "n": 9, **more})]

    table = {"name": "table", "p": [0.75, 0.25], "q": [0.3, 0.7]}
    model = salexp.table_model(*laws(7, chance=0.75), d=7, k=1)
    assert keys(model) == keys(table, d=7) == keys(partial(laws, k=1, chance=0.75), d=7)
    assert (
        keys(model, d=[3, 50]) == keys(table, d=[3, 50]) == keys(laws, d=[3, 50], **{"family.chance": 0.75})
    )
    for regime, d in (("rescaled", {"d": 7}), ("polynomial", {})):
        assert keys(model, regime=regime) == keys(table, regime=regime, **d)
    cells = cells_of(
        {"family": [model, "parity", replace(model, noise=[0.4, 0.6])], "decoder": "mld", "n": 9}
    )
    assert [cell.settings["family"] for cell in cells] == ["Model_1", "parity", "Model_2"]


def test_a_model_is_checked_and_read_afresh():
    laws = np.array([[0.9, 0.1], [0.2, 0.8]])
    copy = salexp.Node((0,), [[[1, 0], [0, 1]]] * 2)
    model = salexp.Model(d=200, k=1, nodes=(salexp.Node((), laws), *[copy] * 150), noise=[0.5, 0.5])
    settings = {"family": model, "decoder": "mld", "n": 9, "regime": "rescaled"}
    (first,) = cells_of(settings)
    laws[0] = 0.5
    assert cells_of(settings)[0].key != first.key and first.model.salient[0, 0] == 0.9
    with pytest.raises(salexp.InputError, match="has 151 nodes"):
        cells_of(settings | {"d": 20})
    with pytest.raises(salexp.InputError, match="Model with k=1, so it cannot have k=2"):
        cells_of(settings | {"k": 2})
    with pytest.raises(salexp.InputError, match="neither a function nor a scikit-learn selector"):
        cell_of(model)
