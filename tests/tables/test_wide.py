import numpy as np
import pytest

from salexp.tables import layout
from salexp.tables.loading import load_labelled


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
def test_wide_lines_read_as_the_csv_module_reads_them(tmp_path, monkeypatch, separator):
    rng = np.random.default_rng(0)
    cells = rng.choice(
        ["0", "1", "2", "A", "NA", "1.0", "?"], (40, 700), p=[0.3, 0.3, 0.25, 0.05, 0.04, 0.03, 0.03]
    )
    header = ["id", *(f"s{j}" for j in range(700)), "class"]
    rows = [[f"person{i}", *row, ["case", "control"][i % 2]] for i, row in enumerate(cells)]
    rows[3][5], rows[4][9], rows[5][0] = '"2"', " 1", "Zoë"
    if separator != " ":
        rows[6][1] = ""
    lines = [header, *rows[:20], header, [""] * 702, *rows[20:], ["Total", *["9"] * 701]]
    path = tmp_path / "wide.txt"
    path.write_text("\r\n".join(map(separator.join, lines)), encoding="utf-8", newline="")

    assert layout.wide_row(separator.join(rows[0]), separator) == rows[0]
    quick = load_labelled(path)
    monkeypatch.setattr(layout, "wide_row", lambda line, separator: None)
    plain = load_labelled(path)
    assert quick.p.shape == quick.q.shape == (20, 700)
    assert np.array_equal(quick.p, plain.p) and np.array_equal(quick.q, plain.q)
    assert (quick.names, list(quick.symbols), quick.notes) == (plain.names, list(plain.symbols), plain.notes)
