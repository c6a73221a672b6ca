"""A file as people save it reads like a clean one, or is refused with the cause."""

import csv
import gzip
import io
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salexp.errors import InputError
from salexp.tables import files, parsing
from salexp.tables.dataset import FileFormat
from salexp.tables.decimals import code_by_meaning
from salexp.tables.files import read_table
from salexp.tables.in_memory import from_arrays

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
        ("0,1\n1,1\n0,0\n", "line 1 could be column names or data. Give skip=0"),
        (CLEAN.replace("u", "é").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"\x6c\x1b\x01\xff\x00", "as data=NAME.bed"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (CLEAN + '0,1,"u', "quote on line 6"),
        (CLEAN.replace("1,NA,v", '1,"N\nA",v') + "1,2\n", "line 7 has 2 cells"),
        (CLEAN.replace("0,1.5,u", "0,1.5,u,7"), "line 2 has 4 cells"),
        (CLEAN + BODY * 100 + "0,1\x00,u\n", "not UTF-8"),
        ("a,b;c\nx,y;z\n", "Give sep=semicolon or sep=comma"),
        ("Pilot,Oslo\na,b\n" + "0,1\n1,1\n" * 5, "Give skip=0 or skip=1"),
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


@pytest.mark.parametrize(
    ("text", "keys", "rows"),
    [
        ("a,b;c\nx,y;z\n", {"sep": ";"}, [["a,b", "c"], ["x,y", "z"]]),
        ("a,b;c\nx,y;z\n", {"sep": "comma"}, [["a", "b;c"], ["x", "y;z"]]),
        ("sep=;\na:b\n1:2\n", {"sep": ":"}, [["a", "b"], ["1", "2"]]),
        ("0,1\n1,1\n0,1\n0,0\n", {"skip": 0}, [["0", "1"], ["1", "1"], ["0", "1"], ["0", "0"]]),
        ('a "title\n\nPilot,Oslo\n' * 100 + "a,b\n0,1\n", {"skip": 300}, [["a", "b"], ["0", "1"]]),
        ("a;b\n1,234;1.234\n", {"decimal": "comma"}, [["a", "b"], ["1.234", "1234"]]),
        ("a;b\n1,234;1.234\n", {"decimal": "point"}, [["a", "b"], ["1234", "1.234"]]),
        ("a;b\n1,5;1.5\n", {"decimal": "point"}, [["a", "b"], ["1,5", "1.5"]]),
    ],
)
def test_keys_override_what_is_found(read, text, keys, rows):
    assert read(text, **keys) == rows


def test_skipping_every_line_is_refused(read):
    with pytest.raises(InputError, match="skip=9 leaves no lines"):
        read(CLEAN, skip=9)


def test_lines_left_whole_are_reported(tmp_path):
    (tmp_path / "p.txt").write_text("a:b\n0:1\n")
    assert "sep=" in read_table(tmp_path / "p.txt", FileFormat()).notes[0]


def test_only_the_documented_spellings_are_missing(read):
    texts = ["None", "-", "#NA", "1.#IND", "True", "NULL", "?", "<NA>"]
    rows = read("a,b\n" + "".join(f"0,{text}\n" for text in texts))
    assert [row[1] for row in rows[1:]] == ["None", "-", "#NA", "1.#IND", "true", *["missing"] * 3]


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no path")
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_is_read(pack):
    reader, writer = os.pipe()
    os.write(writer, pack(CLEAN.encode()))
    os.close(writer)
    assert shown(f"/dev/fd/{reader}") == ROWS
    os.close(reader)


def test_a_large_file_is_refused_from_its_beginning(read, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_CHARACTERS", 50_000)
    monkeypatch.setattr(files, "_CELLS_BEFORE_ESTIMATE", 10_000)
    monkeypatch.setattr(files, "MAX_FILE_CELLS", 100_000)
    with pytest.raises(InputError, match="the limit is 100,000"):
        read((CLEAN + BODY * 30_000).encode() + b"\xff")  # reaching the end would give another error


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
def test_wide_lines_read_as_the_csv_module_reads_them(read, monkeypatch, separator):
    monkeypatch.setattr(files, "_BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr(files, "_MOST_LINES", 20)
    cells = np.random.default_rng(0).choice(["0", "1", "2", "A", "-1.5", '"2"', " 1"], (40, 700))
    header = separator.join(["id", *(f"s{j}" for j in range(700))])
    lines = [separator.join([f"Zoë{i}", *row]) for i, row in enumerate(cells)]
    total = separator.join(["Total", *["9"] * 700])
    text = "\r\n".join([header, *lines[:20], header, separator * 700, *lines[20:], total])
    assert read(text) == list(csv.reader([header, *lines], delimiter=separator, skipinitialspace=True))


@pytest.mark.parametrize("cells_for_each_category", [0, 1000])
@given(
    st.sampled_from(",;\t|"),
    st.lists(st.lists(st.text('01."\n,\ta', max_size=4), min_size=1, max_size=4), min_size=1, max_size=6),
)
def test_blocks_may_end_inside_quotes(cells_for_each_category, separator, rows):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "_CELLS_FOR_EACH_CATEGORY", cells_for_each_category)
        parsed = parsing.parse_rows(file.getvalue().splitlines(keepends=True), separator, first_line=1)
    assert [parsed.texts(row) for row in range(len(parsed.starts))] == rows
    assert (parsed.lines[-1], parsed.ends_in_quote) == (file.getvalue().count("\n") + 1, False)


def test_an_open_quote_among_digits_stays_text(monkeypatch):
    monkeypatch.setattr(parsing, "_CELLS_FOR_EACH_CATEGORY", 0)
    assert parsing.parse_rows(["a\n", '"1\n'], "\t", first_line=1).ends_in_quote
