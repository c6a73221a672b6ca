"""`salexp.decode` on one table and on files, and the selector on the same tables."""

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import salexp
from salexp.api import decode as module
from salexp.errors import DataWarning, InputError


@pytest.fixture(scope="module")
def study():
    """The class is whether `kind` and `flag` agree."""
    rng = np.random.default_rng(0)
    kind, flag, sex = rng.integers(0, 2, (3, 200))
    return pd.DataFrame(
        {
            "seen": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 999, 200), "D"),
            "kind": pd.Categorical.from_codes(kind, ["u", "v"]),
            "sex": sex,
            "flag": flag == 1,
            "class": np.where(kind == flag, "case", "control"),
        }
    )


@pytest.fixture
def options(monkeypatch):
    """Those of the last search."""
    seen, search = {}, module.decode_dataset
    monkeypatch.setattr(module, "decode_dataset", lambda data, **own: search(data, **seen.update(own) or own))
    return seen


def test_a_frame_a_file_and_two_of_either_agree(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = study.drop(columns="seen")
    x, y = (frame[frame["class"] == name].drop(columns="class") for name in ("case", "control"))
    for name, table in {"all": frame, "x": x, "y": y}.items():
        table.to_csv(name, index=False, sep="|")
    with pytest.warns(DataWarning, match="P is case"):
        found = [salexp.decode(data="all", label="class", k=2, sep="|")]
    found += [salexp.decode(p="x", q=tmp_path / "y", k=2), salexp.decode("all", k=2)]
    found += [salexp.decode(frame, label="class", k=2), salexp.decode(data=pa.table(frame), k=2)]
    found += [salexp.decode(x, y, 2, "mld", 1), salexp.decode(p=pl.from_pandas(x), q=y, k=2)]
    assert {(best.subset, best.score, best.runners_up) for best in found} == {
        (("kind", "flag"), found[0].score, found[0].runners_up)
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all", "x", "y"]


def test_out_gets_the_report_of_a_table_in_memory(study, tmp_path):
    salexp.decode(study.set_axis(range(5), axis=1), label=4, k=2, out=tmp_path)
    assert pd.read_csv(tmp_path / "ranking.csv").loc[0, ["column_1", "column_2"]].tolist() == [1, 3]
    assert (tmp_path / "table.png").is_file()


@pytest.mark.parametrize(
    ("tables", "keys", "cause"),
    [
        (0, {}, "give one table"),
        (1, {"data": "a.csv"}, "give one table"),
        (1, {"y": "class"}, "label=COLUMN"),
        (1, {"lable": "class"}, "Did you mean label"),
        (1, {"label": "clas"}, "Did you mean class"),
        (1, {"label": [0, 1]}, "name of a column"),
        (1, {"label": "seen"}, "must have two classes"),
        (1, {"positive": "ill"}, "not one of the label's values"),
        (1, {"sep": ";"}, "is for a file"),
        (2, {"label": "class"}, "there are two tables"),
    ],
)
def test_a_bad_call_gives_the_cause(study, tables, keys, cause):
    with pytest.raises(InputError, match=cause):
        salexp.decode(*[study] * tables, **keys)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table])
def test_the_selector_takes_any_frame(study, library):
    X = library(study.drop(columns="class"))
    selector = salexp.SalientSubsetSelector().fit(X, study["class"])
    assert selector.decoded_.subset == (1, 3)
    assert selector.transform(X).tolist() == study[["kind", "flag"]].to_numpy().tolist()
    for output in ("pandas", "polars"):
        kept = selector.set_output(transform=output).transform(X)
        assert [list(kept[name]) for name in kept.columns] == [list(study.kind), list(study.flag)]


def test_the_selector_keeps_types_and_sparseness(study):
    X = study.drop(columns="class")
    kept = salexp.SalientSubsetSelector(4).set_output(transform="pandas").fit_transform(X, study["class"])
    pd.testing.assert_frame_equal(kept, X)
    matrix = sparse.csr_array(np.column_stack([X.sex, X.kind == "u", X.flag]))
    kept = salexp.SalientSubsetSelector().fit_transform(matrix, study["class"])
    assert (kept != matrix[:, 1:]).nnz == 0


def test_the_selector_conditions_on_a_feature(study):
    selector = salexp.SalientSubsetSelector("auto", given=["kind"], alpha=0.01)
    assert selector.fit(study.drop(columns="class"), study["class"]).get_feature_names_out() == ["flag"]
    with pytest.warns(UserWarning, match="No features"):
        assert selector.fit_transform(study[["kind", "sex"]], study["class"]).shape == (200, 0)


def test_the_selector_follows_joblib_and_random_state(study, options):
    def used(**keys):
        salexp.SalientSubsetSelector(1, **keys).fit(study[["sex", "flag"]], study["class"])
        return options["jobs"], options["seed"]

    assert (used(), used(seed=4), used(random_state=5, n_jobs=2)) == ((1, 0), (1, 4), (2, 5))
    with joblib.parallel_config(n_jobs=3):
        assert (used()[0], used(n_jobs=1)[0]) == (3, 1)
    state = np.random.RandomState(0)
    first, second = used(random_state=state), used(random_state=state)
    assert second != first == used(random_state=np.random.RandomState(0))
