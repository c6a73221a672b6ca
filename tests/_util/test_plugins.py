"""Plug-ins: what they are called, and that an edit to any of their code is noticed."""

import importlib
import sys
from pathlib import Path

import pandas as pd
import pytest

import salexp
from salexp.planning.sweep import cells_of

KEYS = "n=10 d=5 stop.max_trials=200 jobs=1"
GOOD, BAD = (
    "def best(x, y): return abs(x - y).sum(0).argmax()",
    "def best(x, y): return abs(x - y).sum(0).argmin()",
)
PICK = "def pick(x, y, k): return [best(x, y)]"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("edited", "others"),
    [
        ("aid.py", {"mine.py": f"from aid import best\n{PICK}"}),
        ("aid.py", {"mine.py": "def pick(x, y, k):\n    import aid\n    return [aid.best(x, y)]"}),
        ("aid.py", {"mine.py": f"from middle import *\n{PICK}", "middle.py": "from aid import best"}),
        ("aid.py", {"mine.py": f"import importlib\nbest = importlib.import_module('aid').best\n{PICK}"}),
        (
            "kit/aid.py",
            {"mine.py": f"from kit import best\n{PICK}", "kit/__init__.py": "from .aid import best"},
        ),
        ("bare/aid.py", {"mine.py": f"from bare import aid\nbest = aid.best\n{PICK}"}),
        (
            "far/away.py",
            {"mine.py": f"import sys\nsys.path.append(__file__[:-7] + 'far')\nfrom away import best\n{PICK}"},
        ),
    ],
)
def test_an_edit_to_an_imported_module_is_noticed(shell, edited, others):
    keys = f"decoder._target_=mine.pick {KEYS}"
    write({edited: BAD, **others})
    first = shell.table(keys)
    assert first.p_error.item() == 1
    write({edited: GOOD})
    assert "has changed" in shell("replay out=out", status=2)
    assert shell.table(keys).p_error.item() < 0.1
    write({edited: BAD})
    pd.testing.assert_frame_equal(first, shell.table(keys, out="fresh"))


def test_an_edit_to_a_module_that_a_family_imports_is_noticed(shell):
    write({"fam.py": "from strength import P\ndef laws(d, k): return [P, 1 - P], [1 - P, P], [0.5, 0.5]"})
    for chance, error in ((0.5, 0.8), (1.0, 0)):
        write({"strength.py": f"P = {chance}"})
        table = shell.table(f"family._target_=fam.laws decoder=mld {KEYS}")
        assert table.p_error.item() == pytest.approx(error, abs=0.12)


def test_a_program_keeps_the_modules_that_it_shares_with_a_plug_in(shell, monkeypatch):
    write({"shared_aid.py": BAD, "mine.py": f"from shared_aid import best\n{PICK}"})
    monkeypatch.syspath_prepend(Path.cwd())
    held, path = importlib.import_module("shared_aid"), list(sys.path)
    write({"shared_aid.py": GOOD})
    assert salexp.decode([[0, 1]], [[0, 0]], 1, {"_target_": "mine.pick"}).subset == (1,)
    assert sys.modules.pop("shared_aid") is held and sys.path == path


def test_libraries_are_no_part_of_a_key(shell):
    write({"mine.py": f"import json, numpy, salexp\n{GOOD}\n{PICK}"})
    # The key that the first release gave this cell.
    assert shell.table(f"decoder._target_=mine.pick {KEYS}").cell.item() == "c02aa6a422069d619209b33e"


def test_replay_ends_when_a_plug_in_no_longer_errs(shell):
    reading = f"exec(open({str(Path('rule').resolve())!r}).read(), globals())"
    write({"mine.py": f"def pick(x, y, k):\n    {reading}\n    return [best(x, y)]", "rule": BAD})
    shell.table(f"decoder._target_=mine.pick {KEYS} n=60")
    write({"rule": GOOD})
    assert "none of the 200 trials" in shell("replay out=out", status=2)


@pytest.mark.parametrize(
    "keys", ["decoder=esd,mld decoder._target_=mine.pick", "family=parity family._target_=mine.pick"]
)
def test_a_built_in_and_a_plug_in_at_once_are_refused(shell, keys):
    write({"mine.py": f"{GOOD}\n{PICK}"})
    assert "is a built-in" in shell(f"run {keys} {KEYS}", status=2)


def test_rows_of_a_plug_in_never_carry_the_name_of_a_built_in(shell):
    write({"mine.py": f"{GOOD}\n{PICK}\nmld = pick", "study.yaml": "decoder: [esd, mld]"})
    assert shell.table(f"study=study.yaml decoder._target_=mine.pick {KEYS}").decoder.tolist() == ["pick"]
    decoders = [
        {"_target_": "mine.mld"},
        {"name": "esd", "_target_": "mine.pick"},
        {"name": "x", "_target_": "mine.pick"},
    ]
    frame = salexp.run(decoder=decoders, n=5, d=3, stop={"max_trials": 5}, jobs=1)
    assert frame.decoder.tolist() == ["mine.mld", "pick", "x"]


def test_built_ins_and_plug_ins_mix_in_one_list(shell):
    laws = "def laws(d, k): return [0.9, 0.1], [0.1, 0.9], [0.5, 0.5]"
    write({"mine.py": f"{GOOD}\n{PICK}\n{laws}", "mes idées/mine.py": f"{BAD}\n{PICK}"})
    keys = {"family": "table,mine.laws", "decoder": "mld,mine.py:pick,mes idées/mine.py:pick"}
    table = shell.table(f"{KEYS} stop.max_trials=20", *(f"{key}={value}" for key, value in keys.items()))
    assert table.family.tolist() == ["laws"] * 3 + ["table"] * 3
    errors = table.groupby("decoder").p_error.mean().round().to_dict()
    assert errors == {"mld": 0, "pick_1": 0, "pick_2": 1}
    assert {cell.key for cell in cells_of(keys | {"n": 10, "d": 5})} == set(table.cell)


@pytest.mark.parametrize("target", ["kit.pick", "kit.rules.pick", "kit/rules.py:pick"])
def test_a_package_of_the_user_may_have_relative_imports(shell, target):
    write({"kit/__init__.py": "from .rules import pick", "kit/rules.py": f"from .aid import best\n{PICK}"})
    for text, column in ((GOOD, 1), (BAD, 0)):
        write({"kit/aid.py": text})
        assert salexp.decode([[0, 1], [1, 1]], [[0, 0], [1, 0]], 1, target).subset == (column,)


def test_a_library_is_imported_and_its_function_keeps_its_key(shell, monkeypatch):
    write({"site-packages/shelf.py": f"import json, numpy, salexp\n{GOOD}\n{PICK}"})
    monkeypatch.syspath_prepend("site-packages")
    (cell,) = cells_of({"decoder": "shelf.pick", "n": 10, "d": 5})
    assert cell.decoder.plugin.loaded is sys.modules.pop("shelf").pick
    assert cell.key == "c02aa6a422069d619209b33e"
