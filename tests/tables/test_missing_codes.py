"""Failed calls are missing values, and real codings are not."""

import numpy as np
import pandas as pd
import pytest

import salexp
from salexp.analysis.fitting import fitted
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays

CALLS = [0, 1, 2] * 10


def coded(*columns, **options):
    rows = pd.DataFrame(dict(enumerate(columns)))
    return from_arrays(rows, rows, coding=Coding(**options))


@pytest.mark.parametrize("code", ["./.", ".|.", -1, -9, -99, -999])
def test_a_failed_call_is_missing(code):
    data = coded([code, *CALLS])
    assert (data.symbols[0], data.has_missing[0]) == (("0", "1", "2", "missing"), True)
    assert isinstance(code, str) or data.notes[0].startswith(f"read {code} as a failed call")


@pytest.mark.parametrize(
    "columns",
    [
        [[-1, *[0, 1] * 15]],
        [[-1, 0, 1, 2] * 10],
        [[-9, 3, *CALLS]],
        [[-9, -1, *CALLS]],
        [[-1, *CALLS], [-2, *CALLS]],
    ],
)
def test_a_real_coding_keeps_its_values(columns):
    assert not coded(*columns).has_missing.any()


def test_a_rare_snp_follows_most_columns_and_include_keeps_the_code():
    common, rare = [-1, *CALLS], [-1, *[0, 1] * 15]
    assert coded(common, common, rare).has_missing.all()
    assert coded(common, rare).has_missing.tolist() == [True, False]
    assert coded(common, common, include=("1",)).has_missing.tolist() == [True, False]


def test_declared_codes_are_missing():
    data = coded(["00", "AA", "NC", "AG"], [0, 1, 7.0, 0], ["7.0", "0", "1", "0"], na=("00", "NC", 7))
    assert list(data.symbols) == [("AA", "AG", "missing"), ("0", "1", "missing"), ("0", "1", "missing")]
    assert "no cell holds" in coded(CALLS, na=("NC",)).notes[0]


def test_calls_that_fail_in_cases_are_no_finding(shell, tmp_path):
    x, y = [["AA"], ["AG"], ["00"]] * 50, [["AA"], ["AG"]] * 75
    assert (salexp.decode(x, y).supported, salexp.decode(x, y, na=["00"]).supported) == ((0,), ())
    path = tmp_path / "t.csv"
    pd.DataFrame(x + y, columns=["snp"]).assign(status=[1] * 150 + [0] * 150).to_csv(path, index=False)
    assert shell.json("decode plot=false permutations=0 na=00,NC", f"data={path}")["supported"] == []
    assert np.array_equal(*fitted(data=path, na=("00",)).nodes[0].laws)
