"""Known answers, labels, and two tables coded together."""

import math
import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from salexp.errors import InputError
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays
from salexp.tables.loading import load_labelled, load_pair


def information(data, columns):
    """Mutual information of some columns with the class, from its definition."""
    counts = [Counter(map(tuple, rows[:, list(columns)].tolist())) for rows in (data.p, data.q)]
    both = counts[0] + counts[1]
    n = both.total()
    return sum(
        c / n * math.log(c * n / (own.total() * both[cell])) for own in counts for cell, c in own.items()
    )


def best_sets(data, k):
    """The best score and every set that has it, by enumeration."""
    rows, n = np.vstack([data.p, data.q]).astype(int), len(data.p)
    size = int(data.alphabets.max())
    x_log_x = np.array([0, *(c * math.log(c) for c in range(1, len(rows) + 1))])
    merit = {}
    for columns in combinations(range(len(data.names)), k):
        cells = rows[:, columns] @ size ** np.arange(k)
        p, q = (np.bincount(part, minlength=size**k) for part in (cells[:n], cells[n:]))
        merit[columns] = (x_log_x[p] + x_log_x[q] - x_log_x[p + q]).sum()
    top = max(merit.values())
    best = [columns for columns, value in merit.items() if value > top - 1e-9]
    return information(data, best[0]), [[data.names[c] for c in columns] for columns in best]


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("file", "subset", "score"),
    [
        ("gametes_2way.tsv.gz", ["P1", "P2"], 0.2662418378),
        ("gametes_2way_missing.tsv.gz", ["M0P0", "M0P1"], 0.2543717294),
        ("gametes_2way_mixed.tsv.gz", ["M0P0", "M0P1"], 0.1930230306),
        ("monk1.tsv", ["Head shape", "Body shape", "Jacket color"], 0.6931471806),
        ("promoters.tsv", ["p-36", "p-34", "p-12"], 0.6620543799),
        ("corral.tsv", ["A0", "A1", "B0", "B1"], 0.6853142073),
        ("corral.tsv", ["Correlated"], 0.1281025733),
    ],
)
def test_public_files_give_their_known_answers(public_data, file, subset, score):
    assert best_sets(load_labelled(public_data / file), len(subset)) == (
        pytest.approx(score, abs=1e-10),
        [subset],
    )


def test_corral_has_its_known_ties(public_data):
    data = load_labelled(public_data / "corral.tsv")
    assert [len(best_sets(data, k)[1]) for k in (2, 3)] == [2, 4]


def test_many_int8_rows_do_not_overflow():
    data = from_arrays(np.zeros((60000, 1), np.int8), np.ones((20000, 1), np.int8))
    assert information(data, [0]) == pytest.approx(0.5623351446, abs=1e-10)


@pytest.mark.parametrize(
    ("p", "q", "score"),
    [("aabb", "bbcc", 0.3465735903), ("abab", "aabb", 0), ("ab", "cd", math.log(2)), ("a", "b", math.log(2))],
)
def test_two_files_are_coded_together(write, p, q, score):
    data = load_pair(write("\n".join("x" + p), "p.csv"), write("\n".join("x" + q), "q.csv"))
    assert information(data, [0]) == pytest.approx(score, abs=1e-10)
    assert (data.classes, data.symbols[0]) == (("p.csv", "q.csv"), tuple(sorted(set(p + q))))


def test_two_files_are_matched_by_name(write):
    p, q = write("a,b,class\n0,x,1\n1,y,1\n", "p.csv"), write(";B;class;a\n0;z;0;1.0\n1;x;0;2\n", "q.csv")
    data = load_pair(p, q)
    assert (data.names, data.p.tolist(), data.q.tolist()) == (("a", "b"), [[0, 0], [1, 1]], [[1, 2], [2, 0]])


def test_a_column_in_one_file_only_must_be_excluded(write):
    p, q = write("a,b\n0,0\n1,0\n", "p.csv"), write("c,a\n0,2\n0,2\n", "q.csv")
    with pytest.raises(InputError, match=r"only .*p.csv has b; only .*q.csv has c.*exclude="):
        load_pair(p, q)
    data = load_pair(p, q, coding=Coding(exclude=("b", "c")))
    assert (data.names, data.q.tolist()) == (("a",), [[2], [2]])


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (["2", "2.0"], "0"),
        (["1", "+1"], "-1"),
        (["10", "10"], "9"),
        (["Case", " case"], "CONTROL"),
        (["YES", "Yes"], "no"),
        (["True", "TRUE"], "False"),
        (["cancer", "Cancer"], "normal"),
        (["Beta", "BETA"], "alpha"),
    ],
)
def test_p_is_chosen_reported_and_overridden(write, p, q):
    path = write(f"x,group\na,{p[0]}\nb,{q}\na,{p[1]}\nc,NA\n")
    data = load_labelled(path, label="Group")
    assert (data.names, data.p.tolist(), data.q.tolist()) == (("x",), [[0], [0]], [[1]])
    assert f"P is {data.classes[0]} (2 rows)" in data.notes[0]
    assert "dropped 1 row with no label" in data.notes[1]
    assert load_labelled(path, label="group", positive=q.title()).classes == data.classes[::-1]


def test_plink_export(write):
    rows = ["f 1 0 0 1 2 0 NA", "f 2 0 0 2 1 1 2", "g 3 0 0 1 -9 2 0", "g 4 0 0 1 0 2 0", "h 5 0 0 2 2 1 2"]
    path = write("\n".join(["FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G", *rows]), "study.raw")
    data = load_labelled(path)
    assert (data.names, data.positions, data.classes) == (("rs1_A", "rs2_G"), (6, 7), ("2", "1"))
    assert (data.p.tolist(), data.q.tolist(), data.symbols[1]) == (
        [[0, 1], [1, 0]],
        [[1, 0]],
        ("2", "missing"),
    )
    assert load_labelled(path, coding=Coding(include=("SEX",))).names == ("SEX", "rs1_A", "rs2_G")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,class\n0,1\n1,1\n", {}, r"only one class: 1 \(2 rows\)"),
        ("a,class\n0,0\n1,1\n1,2\n", {}, "3 classes: 0 .*, 1 .*, 2"),
        ("a,Group\n0,0\n1,1\n", {"label": "grup"}, "label=grup.*Did you mean Group"),
        ("a:class\n0:0\n1:1\n", {}, "only the column a:class.*sep="),
        ("a,b\n0,0\n1,1\n", {}, "label=.*a, b"),
        ("a,class,target\n0,0,0\n1,1,1\n", {}, "label=.*: class, target"),
        ("a,class\n0,0\n1,1\n", {"positive": "case"}, "positive=case.*0, 1"),
        ("a,class\n0,0\n1,1\n", {"coding": Coding(include=("class",))}, "include=class.*label"),
        ("age,class\n0,0\n1,1\n", {"coding": Coding(exclude=("aeg",))}, "exclude=aeg.*age"),
        ("a,class\n0,0\n1,1\n", {"coding": Coding(exclude=("a",))}, "no column left"),
    ],
)
def test_bad_labels_and_names_give_the_cause(write, text, options, cause):
    with pytest.raises(InputError, match=cause):
        load_labelled(write(text), **options)


def test_frames_of_any_dtype_are_matched_by_name():
    frame = pd.DataFrame(
        {
            "flag": [True, False, True, True],
            "text": ["b", None, "a", "b"],
            "count": pd.array([1, 2, None, 1], dtype="Int8"),
            "real": [np.nan, 1.0, 1.0, -2.0],
            "kind": pd.Categorical(["u", "v", None, "u"], categories=["w", "v", "u"]),
            "big": [2**60, 2**60 + 1, 2**60, 2**60],
        }
    )
    data = from_arrays(frame[:2], frame.iloc[2:, ::-1].astype({"flag": int}))
    assert data.names == tuple(frame.columns)
    assert [[data.symbols[j][row[j]] for row in (*data.p, *data.q)] for j in range(6)] == [
        ["1", "0", "1", "1"],
        ["b", "missing", "a", "b"],
        ["1", "2", "missing", "1"],
        ["missing", "1", "1", "-2"],
        ["u", "v", "missing", "u"],
        [str(value) for value in frame["big"]],
    ]


def test_lists_and_masked_arrays_have_missing_values():
    data = from_arrays([[1, None], [1.0, "a"]], np.ma.array([[1, 5]], mask=[[True, False]]))
    assert data.symbols[:] == (("1", "missing"), ("5", "a", "missing"))


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([[0, 1], [0]], "differ in length"),
        ([], "x is empty"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        ("cases.csv", "is a str"),
        ([[0, 1, 2]], "3 columns and y has 2"),
        ([[{}, 1]], "one number or text"),
        (pd.DataFrame([[0, 1]], columns=["a", "a"]), "duplicate column names: a"),
    ],
)
def test_bad_arrays_give_the_cause(x, cause):
    with pytest.raises(InputError, match=cause):
        from_arrays(x, [[0, 1]])


def test_arrays_do_not_import_pandas():
    script = (
        "import sys, salexp.tables.in_memory as m; m.from_arrays([0], ['a']); print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
