"""scikit-learn's selectors as decoders."""

import re
import shlex
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import yaml
from sklearn import feature_selection as selection
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import ExtraTreeClassifier
from threadpoolctl import threadpool_info

import salexp
from salexp._util.resources import shipped
from salexp.planning.sweep import cells_of

LASSO = {"_target_": "sklearn.linear_model.Lasso", "alpha": 0.01}
NOISE = np.random.default_rng(0).integers(0, 2, (2, 40, 7))
X, Y = NOISE.copy()
X[:32, 1] = X[8:, 4] = 1
Y[:32, 1] = Y[8:, 4] = 0


class Relief(BaseEstimator):
    """With the interface of skrebate's selectors, which have no `get_support`."""

    def __init__(self, n_features_to_select=10, n_jobs=-1):
        self.n_features_to_select, self.n_jobs = n_features_to_select, n_jobs

    def fit(self, X, y):
        assert self.n_jobs == 1 and {pool["num_threads"] for pool in threadpool_info()} == {1}
        warnings.warn("in every trial", stacklevel=1)
        self.top_features_ = np.argsort(X[y == 0].mean(axis=0) - X[y == 1].mean(axis=0))
        return self

    def transform(self, X):
        return X[:, self.top_features_[: self.n_features_to_select]]


def named(name, **keys):
    return {"_target_": f"sklearn.feature_selection.{name}", **keys}


def cell_of(decoder):
    (cell,) = cells_of({"decoder": decoder, "n": 5, "d": 7})
    return cell


def chosen(decoder, k=2):
    return cell_of(decoder).decoder.choose(X, Y, k, 0)


@pytest.mark.parametrize(
    "decoder",
    [
        "sklearn.feature_selection.SelectKBest",
        "sklearn.feature_selection:SelectPercentile",
        named("GenericUnivariateSelect"),
        named("SelectKBest", score_func=named("chi2")),
        named("SelectKBest", score_func=named("mutual_info_classif", _partial_=True, discrete_features=True)),
        named("SelectKBest", score_func=selection.chi2),
        named("SelectFromModel", estimator=LASSO),
        named("RFE", estimator=LinearRegression()),
        named("SequentialFeatureSelector", estimator=LASSO, cv=2),
        "salexp.SalientSubsetSelector",
        selection.SelectKBest,
        selection.SelectFromModel(Lasso(0.01)).fit(np.eye(3), [1, 2, 3]),
        make_pipeline(selection.VarianceThreshold(), StandardScaler(), selection.SelectKBest(), Lasso()),
        Relief(),
    ],
    ids=lambda decoder: str(decoder)[:70],
)
def test_a_selector_is_told_k_and_finds_the_columns(decoder, recwarn):
    assert chosen(decoder) == [1, 4]
    assert [len(chosen(decoder, k)) for k in (1, 7)] == [1, 7]
    assert not recwarn


def test_a_count_that_the_user_set_stands():
    pipeline = make_pipeline(StandardScaler(), selection.SelectKBest())
    for decoder, count in [
        (named("SelectKBest", k=10), 7),
        (selection.SelectKBest(k=3), 3),
        ({"_target_": pipeline, "selectkbest.k": 10}, 7),
        (named("SelectFromModel", estimator=LASSO, threshold=9), 0),
        (named("SelectFromModel", estimator=LASSO, max_features=1), 1),
    ]:
        assert len(chosen(decoder)) == count
    assert pipeline[-1].k == 10 and not hasattr(pipeline[0], "mean_")


def test_a_derived_feature_stands_for_its_columns():
    x, y = NOISE.copy()
    x[:, 2], y[:, 2] = x[:, 5], 1 - y[:, 5]
    pipeline = make_pipeline(StandardScaler(), PolynomialFeatures(), selection.SelectKBest(k=1))
    assert salexp.decode(x, y, 2, pipeline).subset == (2, 5)


def test_ties_fall_evenly():
    decoder = cell_of(named("SelectFromModel", estimator=Lasso(alpha=9))).decoder
    counts = np.bincount([decoder.choose(X[:, :3], Y[:, :3], 1, seed)[0] for seed in range(90)], minlength=3)
    assert counts.min() > 15


@pytest.mark.parametrize(
    "selector",
    [
        selection.SelectFromModel(ExtraTreeClassifier(random_state=np.random.RandomState())),
        selection.SelectKBest(selection.mutual_info_classif),
        selection.SelectKBest(lambda X, y: np.random.rand(X.shape[1])),
        selection.SequentialFeatureSelector(Lasso(0.01), cv=KFold(2, shuffle=True)),
    ],
)
def test_the_answer_depends_on_the_seed_alone(selector):
    decoder = cell_of(selector).decoder

    def answers(global_seed):
        np.random.seed(global_seed)
        found = [decoder.choose(*NOISE[:, :, :4], 1, seed)[0] for seed in range(5)]
        assert np.random.rand() == np.random.RandomState(global_seed).rand()
        return found

    first = answers(1)
    assert first == answers(2) and len(set(first)) > 1


def test_the_key_holds_versions_and_nested_settings(monkeypatch):
    decoders = [
        named("SelectKBest"),
        selection.SelectKBest(),
        named("RFE", estimator=LASSO),
        named("RFE", estimator=LASSO | {"alpha": 0.1}),
        named("RFE", estimator=LASSO | {"_target_": "sklearn.linear_model.Ridge"}),
    ]
    keys = [cell_of(decoder).key for decoder in decoders]
    assert keys == [cell_of(decoder).key for decoder in decoders]
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert len({*keys, *(cell_of(decoder).key for decoder in decoders)}) == 10


def test_nested_keys_sweep_and_the_saved_study_reruns(shell):
    keys = (
        "family=product n=6 d=6 stop.max_trials=4 jobs=1 "
        "decoder=mld,sklearn.feature_selection.SelectFromModel "
        "decoder.estimator._target_=sklearn.linear_model.Lasso,sklearn.tree.ExtraTreeClassifier "
        "decoder.estimator.alpha=0.01,9"
    )
    table = shell.table(keys)
    assert table.set_index("decoder")["decoder.estimator.alpha"].dropna().to_dict() == {
        "SelectFromModel_Lasso": 9
    }
    assert sorted(table.decoder) == [
        "SelectFromModel_ExtraTreeClassifier",
        *["SelectFromModel_Lasso"] * 2,
        "mld",
    ]
    pd.testing.assert_frame_equal(table, shell.table("study=out/config.yaml jobs=1", out="again"))
    row = table.index[table["decoder.estimator.alpha"] == 0.01].item()
    replayed = shell.json(f"replay out=out row={row} trial=0")
    decoded = shell.json("decode permutations=0 plot=false", *shlex.split(replayed["decode"])[2:])
    assert decoded["subset"] == replayed["decoded_set"]


def test_a_file_may_hold_a_pipeline(shell):
    Path("mine.py").write_text(
        "from sklearn import feature_selection, pipeline, preprocessing\n"
        "scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), feature_selection.SelectKBest())"
    )
    assert chosen("mine.py:scaled") == [1, 4]


@pytest.mark.parametrize(
    ("decoder", "cause"),
    [
        ("sklearn.linear_model.Lasso", "Lasso selects no columns"),
        ("sklearn.feature_selection.SelectKBes", "SelectKBes"),
        ("no_such_library.Selector", "install it"),
        (named("RFE"), "needs decoder.estimator"),
        (named("RFE", estimator=LASSO | {"alpah": 1}), "Did you mean decoder.estimator.alpha"),
        (named("RFE", estimator=LASSO | {"alpha": -1}), "'alpha' parameter of Lasso"),
        (make_pipeline(PCA(3), selection.SelectKBest()), "none of the columns"),
    ],
)
def test_a_bad_selector_is_refused(decoder, cause):
    with pytest.raises(salexp.InputError, match=cause):
        chosen(decoder)


def test_without_k_a_selector_does_not_fall_back_on_its_default_count():
    with pytest.raises(salexp.InputError, match="SelectKBest must be told k"):
        salexp.decode(X, Y, decoder=selection.SelectKBest())
    assert salexp.decode(X, Y, decoder=selection.SelectFwe()).subset == (1, 4)


def test_the_documented_comparison_gives_its_table():
    page = (shipped("docs") / "plugins.md").read_text("utf-8")
    study = yaml.safe_load(re.search(r"# rivals.yaml\n(.*?)```", page, re.DOTALL)[1])
    mld, lasso, forest, _ = study["decoder"]
    assert chosen(forest | {"estimator": forest["estimator"] | {"n_estimators": 10}}) == [1, 4]
    for row in salexp.run(study, decoder=[mld, lasso], n=30, jobs=1, bounds=False).itertuples():
        assert f"| `{row.decoder}` | {row.p_error:.2f} ({row.ci_low:.2f}–{row.ci_high:.2f}) |" in page
