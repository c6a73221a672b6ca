"""Frames of every library and type, sparse matrices, and one table with a label."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import salexp
from salexp.errors import InputError
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays, from_labelled

ROWS = 240
LIBRARIES = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(
        {name: object for name in frame if frame[name].dtype != "category"}
    ),
    "arrow-backed": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": pa.table,
    "polars": pl.from_pandas,
}


@pytest.fixture(scope="module")
def steps():
    """Forty equally common steps, of which the first is missing."""
    return pd.Series(np.random.default_rng(0).permutation(ROWS) % 40).replace(0, np.nan)


@pytest.fixture(scope="module")
def typed(steps):
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(steps, "D")
    return pd.DataFrame(
        {
            "count": steps.astype("Int16"),
            "date": dates,
            "zoned": dates.dt.tz_localize("Asia/Tokyo"),
            "day": dates.dt.date,
            "span": pd.to_timedelta(steps, "h"),
            "kind": pd.Categorical(steps.astype("Int8").astype("string"), ordered=True),
            "large": steps.astype("Int64") % 2 + 2**60,
            "flag": (steps.astype("Int8") % 2).astype("boolean"),
            "text": (steps % 2).map({0: "a", 1: "b"}).astype("string"),
            "class": np.arange(ROWS) < 100,
        }
    )


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_type_is_coded_as_what_it_holds(steps, typed, library):
    data = from_labelled(LIBRARIES[library](typed))
    thirds, parity = ((steps - 1) // 13).fillna(3), (steps % 2).fillna(2)
    expected = [*[thirds] * 5, (steps - 1).fillna(39), *[parity] * 3]
    assert data.names == tuple(typed.columns[:-1]) and data.has_missing.all() and len(data.p) == 100
    assert (data.codes(range(9)) == np.transpose(expected)).all()
    assert data.symbols[1] == data.symbols[3]
    assert (data.symbols[1][0], data.symbols[4][0]) == ("≤ 2020-01-14", "≤ 13:00:00")


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("scale", [1, 0.37])
def test_a_categorical_of_numbers_is_never_cut(ordered, scale):
    codes = np.arange(800) % 40
    frame = pd.DataFrame({"site": pd.Categorical(codes * scale, ordered=ordered), "class": codes % 2})
    assert salexp.decode(frame, k=1).score == pytest.approx(np.log(2))
    x, y = frame.site[codes % 2 == 1], frame.site[codes % 2 == 0]
    assert from_arrays(x, y).alphabets.tolist() == from_arrays(x, y.to_numpy()).alphabets.tolist() == [40]


def test_a_given_categorical_is_cut_only_on_request():
    rows = np.arange(400)
    frame = pd.DataFrame({"age": pd.Categorical(rows // 4), "a": rows % 3, "class": rows % 2})
    assert from_labelled(frame, coding=Coding(given=("age",))).strata.max() == 99
    assert from_labelled(frame, coding=Coding(given=("age",), cut=("age",))).strata.max() == 19


def test_numbers_that_numpy_lacks_stay_exact():
    frame = pl.DataFrame({"a": pl.Series([2**70, 2**70 + 1, None], dtype=pl.Int128), "class": [0, 1, 1]})
    assert from_labelled(frame).symbols[0] == (str(2**70), str(2**70 + 1), "missing")


def test_categories_that_read_as_one_number_stay_apart():
    frame = pd.DataFrame({"icd": pd.Categorical(["250.1", "250.10", "8"] * 2), "class": [0, 1] * 3})
    assert from_labelled(frame).alphabets.tolist() == [3]


def test_a_category_for_each_row_is_an_id_and_a_date_for_each_is_not():
    frame = pd.DataFrame(
        {
            "who": pd.Categorical(np.random.default_rng(0).permutation(60) / 7),
            "when": pd.date_range("2020", periods=60),
            "month": pd.period_range("2020", periods=60, freq="M"),
            "hour": [dt.time(minute=minute) for minute in range(60)],
            "class": np.arange(60) % 2,
        }
    )
    data = from_labelled(frame)
    assert data.names == ("when", "month", "hour") and data.alphabets.tolist() == [3, 3, 3]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.lil_array, sparse.dok_matrix])
def test_a_sparse_matrix_is_its_dense_one(kind):
    dense = np.random.default_rng(0).choice([0, 0, 0, -2.5, 1, np.nan], (30, 6))
    own, expected = from_arrays(kind(dense[:9]), kind(dense[9:])), from_arrays(dense[:9], dense[9:])
    assert (own.codes(range(6)) == expected.codes(range(6))).all() and own.symbols[:] == expected.symbols[:]


def test_repeated_entries_of_a_sparse_matrix_add_up_and_stay():
    matrix = sparse.coo_array(([1, 1, 1], ([0, 0, 1], [0, 0, 0])), shape=(3, 1))
    assert from_arrays(matrix, [[0]]).p.ravel().tolist() == [2, 1, 0] and matrix.nnz == 3


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([False, True], False),
        ([False, True], "False"),
        (["FALSE", "TRUE"], False),
        ([1.234, 2.0], 1.234),
        (["control", "case"], "Control"),
        (pd.to_datetime(["2020", "2021"]), dt.date(2020, 1, 1)),
    ],
)
def test_positive_is_one_of_the_labels_values(labels, positive):
    frame = pd.DataFrame({"a": [0, 1], 7: labels})
    assert from_labelled(frame, label=7).p.tolist() == [[1]]
    assert from_labelled(frame, label=7, positive=positive).p.tolist() == [[0]]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pl.LazyFrame({"a": [1]}), "LazyFrame cannot be read; collect"),
        (pl.DataFrame({"a": [[1]], "class": [1]}), "one number or text"),
        (pa.table([[1], [2]], names=["a", "a"]), "duplicate column names"),
        (pl.DataFrame(), "is empty"),
        (pd.DataFrame({"a": [], "class": []}), "is empty"),
        (sparse.csr_array((10**5, 10**5)), "1e.10 cells with its zeros"),
    ],
)
def test_a_bad_table_gives_the_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        from_labelled(table)
