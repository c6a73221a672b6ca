"""Which columns are kept or cut, and what their codes stand for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salexp.errors import InputError
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays

seeds = st.integers(0, 2**32)


def coded(columns, **options):
    frame = pd.DataFrame(columns)
    return from_arrays(frame[: len(frame) // 2], frame[len(frame) // 2 :], coding=Coding(**options))


def codes(data):
    return np.vstack([data.p, data.q])


@given(
    seeds,
    st.integers(1, 10),
    st.sampled_from([np.int8, np.uint8, np.int64, np.float32, bool, object, str]),
    st.sampled_from([1, 14, 1000]),
)
def test_tiny_tables_keep_every_column_and_value(seed, n, dtype, step):
    rows = (np.random.default_rng(seed).integers(-5, 5, (2 * n, 30)) * step).astype(dtype)
    data = from_arrays(rows[:n], rows[n:])
    assert (data.positions, data.notes, data.p.dtype) == (tuple(range(30)), (), np.uint8)
    for column, own in enumerate(rows.astype(float).T):
        values, expected = np.unique(own, return_inverse=True)
        assert codes(data)[:, column].tolist() == expected.tolist()
        assert (data.alphabets[column], list(map(float, data.symbols[column]))) == (len(values), list(values))


@given(seeds, st.integers(20, 200), st.integers(2, 7))
def test_cuts_agree_with_pandas(seed, rows, bins):
    random = np.random.default_rng(seed)
    values = random.normal(size=rows).round(3)
    values[:2] = np.nan
    cuts = pd.Series(values).quantile(np.arange(1, bins) / bins + 1e-12)
    expected = pd.cut(values, [-np.inf, *cuts, np.inf], labels=False)
    data = coded({"x": values}, bins=bins)
    assert codes(data)[:, 0].tolist() == np.nan_to_num(expected, nan=bins).tolist()
    assert (len(data.symbols[0]), data.symbols[0][-1]) == (bins + 1, "missing")


def test_ranges_are_named_and_stray_text_is_reported():
    data = coded({"x": [*(np.arange(12) + 0.5), "<0.1", None]})
    assert data.symbols[0] == ("≤ 3.5", "(3.5, 7.5]", "> 7.5", "<0.1", "missing")
    assert [note.split()[0] for note in data.notes] == ["cut", "ignored", "text"]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_that_is_mostly_one_value_keeps_two_ranges(sign):
    data = coded({"x": sign * np.append(np.zeros(80), np.arange(20) + 0.5)})
    assert sorted(np.bincount(codes(data)[:, 0])) == [20, 80]


def test_only_measurements_are_cut():
    random = np.random.default_rng(0)
    noise = random.permutation(np.arange(200) % 30)
    columns = {
        "noise": noise,
        "text": [f"s{value}" for value in noise],
        "dosage": noise % 3 / 2,
        "constant": np.ones(200),
        "age": np.arange(200) % 70,
        "income": random.choice(10**6, 200, replace=False),
    }
    assert coded(columns).alphabets.tolist() == [30, 30, 3, 1, 3, 3]
    assert coded(columns, include=("age",), exclude=("text",), bins=4).alphabets.tolist() == [30, 3, 1, 70, 4]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a", np.arange(40)[::-1] * 10),
        ("a", [*range(0, 40, 2), *range(1, 40, 2)]),
        ("a", [*range(20), *range(20)]),
        ("a", np.sort(np.random.default_rng(0).choice(60, 40, replace=False))),
        ("a", [f"s{min(row, 38)}" for row in range(40)]),
        ("patientId", np.random.default_rng(0).choice(10**6, 40, replace=False)),
        ("id", ["u", "v", "w", "x"]),
    ],
)
def test_row_ids_are_left_out_unless_included(name, values):
    columns = {name: values, "x": np.arange(len(values)) % 2}
    data = coded(columns)
    assert (data.names, data.positions) == (("x",), (1,))
    assert data.notes[0].startswith(f"left out {name} (row ids")
    assert coded(columns, include=(name,)).alphabets[0] == len(set(values))


@pytest.mark.parametrize(
    ("name", "values", "is_doubted"),
    [
        ("a", np.random.default_rng(0).permutation(40) + 1000, False),
        ("glycaemic_index", np.random.default_rng(0).choice(200, 40, replace=False), False),
        ("income", np.sort(np.random.default_rng(0).choice(10**5, 40, replace=False)), True),
    ],
)
def test_what_a_predictor_could_be_is_no_row_id(name, values, is_doubted):
    data = coded({name: values})
    assert data.alphabets.tolist() == [3]
    assert any("if that is an id" in note for note in data.notes) == is_doubted


def test_given_names_stay_apart_and_given_measurements_are_cut_finely():
    random = np.random.default_rng(0)
    columns = {"pair": np.arange(400) % 200, "age": random.normal(size=400), "x": np.arange(400) % 2}
    assert coded(columns, given=("pair",)).strata.tolist() == columns["pair"].tolist()
    data = coded(columns, given=("AGE",), exclude=("pair",))
    assert (data.names, data.given) == (("x",), ("age",))
    assert data.strata.tolist() == pd.qcut(columns["age"], 20, labels=False).tolist()


def test_rows_that_lack_a_given_value_are_dropped_unless_it_is_a_symbol():
    columns = {"sex": ["f", None, "m"] * 4, "x": np.arange(12) % 2}
    data = coded(columns, given=("sex",))
    assert (len(data.p), data.strata.tolist()) == (4, [0, 1] * 4) and "dropped 4 rows" in data.notes[0]
    assert coded(columns, given=("sex",), missing="symbol").strata.tolist() == [0, 2, 1] * 4


def test_a_column_has_at_most_255_symbols():
    columns = {size: [f"s{row % size}" for row in range(2000)] for size in (255, 256)}
    data = coded(columns)
    assert (data.names, data.p.max()) == (("255",), 254)
    assert "left out 256 (more than 255 symbols)" in data.notes[0]
    with pytest.raises(InputError, match=r"include=256.*256 values"):
        coded(columns, include=("256",))


def test_genotypes_keep_their_letter_case():
    data = coded({"gene": ["AA", "Aa", "aa", "Aa"], "smoker": ["Yes", "yes", "NO", "None"]})
    assert data.symbols[:] == (("AA", "Aa", "aa"), ("None", "no", "yes"))
    assert "letter case stay apart in gene;" in data.notes[0]


@pytest.mark.parametrize("bins", [1, 255, 2.5, "many"])
def test_bad_bins_are_refused(bins):
    with pytest.raises(InputError, match=f"bins={bins}"):
        Coding(bins=bins)
