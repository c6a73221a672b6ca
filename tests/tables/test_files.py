"""A file as people save it reads like a clean one, or is refused with the cause."""

import csv
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salexp.errors import InputError
from salexp.tables import files
from salexp.tables.dataset import FileFormat
from salexp.tables.decimals import code_by_meaning
from salexp.tables.files import read_table
from salexp.tables.loading import from_arrays

ROWS = [
    ["a", "b c", "class"],
    ["0", "1.5", "u"],
    ["1", "missing", "v"],
    ["1", "-2.25", "u"],
    ["0", "1.5", "v"],
]
CLEAN = "a,b c,class\n0,1.5,u\n1,NA,v\n1,-2.25,u\n0,1.5,v\n"
HEADER, BODY = CLEAN.split("\n", 1)


def shown(path, **keys):
    """The names and values of every column, as they reach the coding."""
    file_format, tables = FileFormat(**keys), []

    def keep(table):
        tables.append(table)
        return from_arrays(table.cells, table.cells)

    code_by_meaning(read_table(path, file_format), [0], file_format.decimal, keep)
    table = tables[0]
    return [list(table.names), *([table.values.show(rank) for rank in row] for row in table.cells.tolist())]


@pytest.fixture
def read(tmp_path):
    def read(content, **keys):
        path = tmp_path / "données (v2), final.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return shown(path, **keys)

    return read


SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("b c", '"b c"').replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "padding": CLEAN.replace(",", " ,\u00a0 "),
    "points": CLEAN.replace("\n1,NA", "\n1.0,"),
    "typeset minus": CLEAN.replace("-", "−"),
    "accountant's minus": CLEAN.replace("-2.25", "(2.25)"),
    "quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "rows of separators": CLEAN + ",,\n,,\n",
    "title": "Pilot study\n" + CLEAN,
    "padded title": "Pilot study,,\n,,\n" + CLEAN,
    "title with a comma": "Pilot study, 2024\n" + CLEAN,
    "title as wide as the table": "Pilot study, Oslo, 2024\n" + CLEAN,
    "wider title": "Pilot, Oslo, Norway, May, 2024\n" + CLEAN,
    "comments": "# exported, today\n" * 300 + CLEAN + "# end\n",
    "repeated header": CLEAN.replace("1,-2", HEADER + "\n1,-2"),
    "footer": CLEAN + "Total,1,\n\nSource: a clinic, 2024\n",
}


@pytest.mark.parametrize("kind", SAME)
def test_ordinary_variants_read_the_same(read, kind):
    assert read(SAME[kind]) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (",a\n0,x\n1,x\n", [["row names", "a"], ["0", "x"], ["1", "x"]]),
        ('"a" "b"\n"1" 5 6\n"2" 5 7\n', [["row names", "a", "b"], ["1", "5", "6"], ["2", "5", "7"]]),
        ("# a b\n1 2\n1 3\n", [["a", "b"], ["1", "2"], ["1", "3"]]),
        ("2,0\n1,1\n", [["0", "1"], ["2", "0"], ["1", "1"]]),
        ("a\na\nb\nb\n", [["0"], ["a"], ["a"], ["b"], ["b"]]),
        ("0,1,2\n1,0,0\n0,1,1\n", [["0", "1", "2"], ["1", "0", "0"], ["0", "1", "1"]]),
        ("c\nlight blue\ndark red\n", [["c"], ["light blue"], ["dark red"]]),
        ("My study\na,b\nx,1\n", [["a", "b"], ["x", "1"]]),
        ("a,b\n\ns,t\n\nu,v\n\nw,x\n", [["a", "b"], ["s", "t"], ["u", "v"], ["w", "x"]]),
        ("a,,b\n1,2,3\n", [["a", "column 2", "b"], ["1", "2", "3"]]),
        ("#,$x_1$,=SUM(A1)\n#1,0,0\n", [["#", "$x_1$", "=SUM(A1)"], ["#1", "0", "0"]]),
        ('a,b\n"x,y","two\nlines"\n', [["a", "b"], ["x,y", "two\nlines"]]),
        ('a,b\n"1,234",0_1\n99.5,5%\n', [["a", "b"], ["1234", "0_1"], ["99.5", "5"]]),
        ("a;b\n1,234;1.234\n0,5;1.234,5\n", [["a", "b"], ["1.234", "1234"], ["0.5", "1234.5"]]),
    ],
)
def test_other_layouts(read, text, rows):
    assert read(text) == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n,,\n", "empty"),
        (HEADER, "no rows"),
        ("a,b,a\n0,0,0\n", "duplicate column names: a"),
        (CLEAN + "1,2\n", "line 6 has 2 cells, but the table has 3"),
        (CLEAN + "1,2,5,u\n", "line 6 has 4 cells"),
        (CLEAN.replace("1,NA", "a remark\n1,NA"), "line 3 has 1 cell"),
        (CLEAN.replace("NA,v", 'NA,"v'), "quote on line 3"),
        ("0,1\n1,1\n0,0\n", "line 1 could be column names or data"),
        (CLEAN.replace("u", "é").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match=f"cannot read .*{path.name}"):
            read_table(path, FileFormat())


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_FILE_CELLS", "cells"), ("MAX_SPELLINGS", "different values")]
)
def test_size_limits(read, monkeypatch, limit, cause):
    monkeypatch.setattr(files, limit, 5)
    with pytest.raises(InputError, match=cause):
        read(CLEAN)


@given(st.integers(0, 2**32), st.sampled_from(",;\t|"), st.integers(1, 30), st.integers(2, 6))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, seed, separator, height, width):
    cells = ["0", "1", "-2.5", "A", "light blue", "x,y", "x;y", 'a "b"', "é"]
    rows = [
        [f"c{j}" for j in range(width)],
        *np.random.default_rng(seed).choice(cells, (height, width)).tolist(),
    ]
    path = tmp_path_factory.mktemp("written") / "table.txt"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert shown(path) == rows
