"""PLINK's text exports, Parquet and Excel."""

import sys

import numpy as np
import pandas as pd
import pytest

from salexp.errors import InputError
from salexp.tables.dataset import Coding
from salexp.tables.filters import Filters
from salexp.tables.loading import load_labelled

FRAME = pd.DataFrame(
    {
        "gene": ["AA", "Aa", None, "aa"] * 5,
        "dose": np.linspace(1.001, 2.521, 20).round(3),
        "calls": [0, 1, 2, 1, None] * 4,
        "class": ["case", "control"] * 10,
    }
)


def write_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame().to_excel(book, sheet_name="blank")
        pd.DataFrame(["A study"]).to_excel(book, sheet_name="data", header=False, index=False)
        FRAME.to_excel(book, sheet_name="data", startrow=2, index=False)


WRITERS = {"parquet": FRAME.set_index("gene").to_parquet, "xlsx": write_workbook}


@pytest.mark.parametrize("suffix", WRITERS)
def test_parquet_and_excel_give_what_csv_does(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"study.{suffix}"
    FRAME.to_csv(tmp_path / "study.csv", index=False)
    WRITERS[suffix](path)
    data, text = load_labelled(path), load_labelled(tmp_path / "study.csv")
    assert (data.names, data.classes, list(data.symbols)) == (text.names, text.classes, list(text.symbols))
    assert np.array_equal(data.p, text.p) and np.array_equal(data.q, text.q)

    library, extra = ("pyarrow", "parquet") if suffix == "parquet" else ("openpyxl", "excel")
    with monkeypatch.context() as patch, pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
        patch.setitem(sys.modules, library, None)
        load_labelled(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged or cut short"):
        load_labelled(path)


def test_dosages_become_calls_and_het_columns_are_no_candidates(tmp_path):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.85, (40, 2))
    dosages = np.abs(calls - rng.uniform(0, 0.4, calls.shape)).round(3)
    people = {"FID": 0, "IID": range(40), "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": [2] * 20 + [1] * 20}
    snps = {"a_T": dosages[:, 0], "a_HET": 1 - abs(1 - dosages[:, 0]), "b_HET_G(/C)": dosages[:, 1]}
    frame = pd.DataFrame(people | snps | {"b_HET_HET": 0.5, "body_mass": rng.uniform(18, 30, 40)})
    frame.loc[39, "a_T"] = None
    frame.to_csv(tmp_path / "study.raw", sep="\t", index=False, na_rep="NA")
    data = load_labelled(tmp_path / "study.raw")
    assert data.names == ("a_T", "b_HET_G(/C)", "body_mass")
    read = [[data.symbols[column][code] for column, code in enumerate(row)] for row in data.codes([0, 1])]
    assert read == [*calls.astype(str).tolist()[:39], ["missing", str(calls[39, 1])]]
    assert data.symbols[2][0].startswith("≤")
    assert "a_HET" in load_labelled(tmp_path / "study.raw", coding=Coding(include=["a_HET"])).names


def test_maf_leaves_other_columns_than_calls_alone(tmp_path):
    FRAME.assign(rare=[1] + [0] * 19).to_csv(tmp_path / "study.csv", index=False)
    data = load_labelled(tmp_path / "study.csv", filters=Filters(maf=0.1, max_missing=0.2))
    assert data.names == ("dose", "calls")
    with pytest.raises(InputError, match="needs columns of the calls"):
        load_labelled(
            tmp_path / "study.csv", filters=Filters(maf=0.1), coding=Coding(exclude=["calls", "rare"])
        )
