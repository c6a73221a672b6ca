"""A column is read by its own values, and is refused if its two readings give different results."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salexp.errors import InputError
from salexp.tables.dataset import Coding, FileFormat
from salexp.tables.in_memory import from_arrays
from salexp.tables.loading import load_labelled, load_pair

ROUTES = ["tabs", "semicolons", "pair", "frames", "objects", "lists"]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Code columns by one route. The first half of the rows is P."""
    folder = tmp_path_factory.mktemp("decimals")

    def load(route, *columns, **options):
        frame = pd.DataFrame({f"c{at}": column for at, column in enumerate(columns)}, dtype=object)
        p, q = frame[: len(frame) // 2], frame[len(frame) // 2 :]
        if route == "frames":
            return from_arrays(p, q, **options)
        if route == "objects":
            return from_arrays(p.to_numpy(), q.to_numpy(), **options)
        if route == "lists":
            return from_arrays(p.to_numpy().tolist(), q.to_numpy().tolist(), **options)
        if route == "pair":
            p.assign(z=0).to_csv(folder / "p", index=False)
            q.assign(z=0).to_csv(folder / "q", index=False)
            return load_pair(folder / "p", folder / "q", **options)
        labelled = frame.assign(label=[1] * len(p) + [0] * len(q))
        labelled.to_csv(folder / "table", index=False, sep="\t" if route == "tabs" else ";")
        return load_labelled(folder / "table", **options)

    return load


def first_column(data):
    return [data.symbols[0][code] for code in np.vstack([data.p, data.q])[:, 0]]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("texts", "values"),
    [
        *((["1.307", other], ["1.307", other]) for other in ("0.5", "2.451")),
        (["1.307", "2.0"], ["1.307", "2"]),
        *((["1,234", other], ["1.234", other.replace(",", ".")]) for other in ("0,5", "0,123")),
        (["1,234", "2.5"], ["1234", "2.5"]),
        (["1,234", "1,234,567"], ["1234", "1234567"]),
        (["1.234", "1.234,5"], ["1234", "1234.5"]),
        (["1.234", "1.234.567"], ["1234", "1234567"]),
        (["$1,234", "(2.50)"], ["1234", "-2.5"]),
        (["1,234E+02", "1 234,567"], ["123.4", "1234.567"]),
        (["1,5", "2.5"], ["1.5", "2.5"]),
    ],
)
def test_a_column_follows_its_own_numbers(load, route, texts, values):
    for neighbour in (["1,2", "3"], ["1.2", "3"]):
        assert first_column(load(route, texts, neighbour)) == values


@pytest.mark.parametrize("route", ["frames", "objects", "lists"])
@pytest.mark.parametrize("number", [1.307, np.float32(1.307), Decimal("1.307")])
def test_a_real_number_is_never_reread(load, route, number):
    assert list(map(float, first_column(load(route, [number, "1,2"])))) == pytest.approx([1.307, 1.2])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "texts",
    [
        ["1,234", "999"],  # the order differs
        ["1,234", "0.5", "1,5", "2"],  # the column shows both marks
        [f"{1 + row % 12},500" for row in range(48)],  # cut as fractions, but not as whole numbers
    ],
)
def test_readings_that_differ_are_refused(load, route, texts):
    if route in ("pair", "frames", "objects", "lists") and len(texts) == 4:
        texts = [*texts, *texts]  # in each class
    with pytest.raises(InputError, match=rf"column c?0 .*{texts[0]}.*decimal=point or decimal=comma"):
        load(route, texts)


def test_a_refused_column_can_be_settled_or_excluded(load):
    columns = ["1,234", "999"], ["a", "b"]
    for route in ("tabs", "pair"):
        assert first_column(load(route, *columns, file_format=FileFormat(decimal="."))) == ["1234", "999"]
        assert first_column(load(route, *columns, file_format=FileFormat(decimal=","))) == ["1.234", "999"]
        assert load(route, *columns, coding=Coding(exclude=("c0",))).names[0] == "c1"


@pytest.mark.parametrize(
    ("route", "values", "note"),
    [
        ("tabs", ["1234", "2500"], "commas as thousands"),
        ("semicolons", ["1.234", "2.5"], "commas as decimal"),
    ],
)
def test_readings_that_agree_are_reported(load, route, values, note):
    data = load(route, ["1,234", "2,500"])
    assert first_column(data) == values
    assert note in data.notes[-1] and "c0" in data.notes[-1]


def test_a_point_is_doubted_only_with_cause(load):
    assert len(load("tabs", ["1.307", "2.451"]).notes) == 1
    assert "points as decimal marks" in load("tabs", ["1.307", "2.451"], ["1,2", "3"]).notes[-1]
    assert "points as decimal marks" in load("tabs", ["1.307", "950"]).notes[-1]
    with pytest.raises(InputError, match=r"1\.307.*decimal="):
        load("semicolons", ["1.307", "950"])


def test_two_files_may_differ_in_their_mark(tmp_path):
    (tmp_path / "p").write_text("a,b\n1.307,x\n0.5,x\n")
    (tmp_path / "q").write_text("b;a\nx;1,307\nx;0,5\n")
    assert first_column(load_pair(tmp_path / "p", tmp_path / "q")) == ["1.307", "0.5"] * 2


CELLS = ["1.307", "2.451", "1,307", "12,500", "1,2", "0.5", "1.234,5", "1,234.5", "2", "950", "NA", "a"]
columns = st.lists(st.sampled_from(CELLS), min_size=4, max_size=4)


@pytest.mark.parametrize("route", ROUTES)
@given(columns, columns)
def test_editing_one_column_never_changes_another(load, route, column, edited):
    def outcome(neighbour, **options):
        try:
            return first_column(load(route, column, neighbour, **options))
        except InputError as error:
            assert "decimal=" in str(error)
            return None

    expected = outcome(["u", "v", "u", "v"])
    without = Coding(exclude=("1" if route in ("objects", "lists") else "c1",))
    assert outcome(edited, coding=without) == expected
    assert outcome(edited) in (expected, None)  # the edited column may itself be refused


@pytest.mark.parametrize("text", ["a", "0", "2", "1,5", "9"])
def test_text_leaves_numeric_columns_alone(text):
    frame = pd.DataFrame({"count": [1, 3], "real": [2.0, np.nan], "text": [text, None]})
    data = from_arrays(frame, frame)
    assert data.symbols[:] == (("1", "3"), ("2", "missing"), (text.replace(",", "."), "missing"))
    assert data.p.tolist() == [[0, 0, 0], [1, 1, 1]]
