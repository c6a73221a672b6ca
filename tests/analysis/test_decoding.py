import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr
from scipy.stats import chi2, kstest
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import salexp
from salexp.analysis import searching
from salexp.analysis.ranking import information_for, minus_log_p_value
from salexp.tables.in_memory import from_arrays
from tests import oracle
from tests.studies import smoothed


@pytest.mark.parametrize(
    ("name", "label", "k", "subset", "score", "ties"),
    [
        ("gametes_2way.tsv.gz", "class", 2, "P1,P2", 0.2662418378, 1),
        ("gametes_2way_missing.tsv.gz", "Class", 2, "M0P0,M0P1", 0.3108251258, 1),
        ("gametes_2way_mixed.tsv.gz", "Class", 2, "M0P0,M0P1", 0.1930230306, 1),
        ("monk1.tsv", "target", 3, "Head shape,Body shape,Jacket color", 0.6931471806, 1),
        ("promoters.tsv", "target", 3, "p-36,p-34,p-12", 0.6620543799, 1),
        ("corral.tsv", "target", 4, "A0,A1,B0,B1", 0.6853142073, 1),
        ("corral.tsv", "target", 1, "Correlated", 0.1281025733, 1),
        ("corral.tsv", "target", 2, None, None, 2),
        ("corral.tsv", "target", 3, None, None, 4),
    ],
)
def test_public_files(shell, public_data, name, label, k, subset, score, ties):
    answer = shell.json(
        f"decode label={label} k={k} plot=false permutations=99", f"data={public_data / name}"
    )
    assert answer["ties"] == ties
    if subset:
        assert (",".join(answer["subset"]), answer["score"]) == (subset, pytest.approx(score, abs=1e-10))


def test_narrow_integers_do_not_overflow():
    best = salexp.decode(np.zeros((60000, 1), np.int8), np.ones((20000, 1), np.int8), 1)
    assert (best.subset, best.score, best.ties) == ((0,), pytest.approx(0.5623351446, abs=1e-10), 1)


def test_two_files_are_coded_together(shell):
    for name, symbols in {"a": "aabb", "b": "bbcc", "c": "ccdd"}.items():
        Path(f"{name}.csv").write_text("\n".join(["column", *symbols]))

    def score(keys):
        return shell.json(f"decode k=1 plot=false p=a.csv {keys}")["score"]

    assert score("q=b.csv") == pytest.approx(0.3465735903, abs=1e-10)
    assert score("q=a.csv") == score("q=a.csv decoder=esd") == 0
    assert score("q=c.csv") == pytest.approx(math.log(2))
    assert score("q=c.csv decoder=esd") == "Infinity"


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("a,y\n0,1\n1,1\n", "label=y k=1", "only one class: 1 (2 rows)"),
        ("a,y\n0,0\n1,1\n1,2\n", "label=y k=1", "has 3 classes"),
        ("a,outcome\n0,0\n1,1\n", "label=outcom k=1", "Did you mean outcome?"),
        ("a,a,y\n0,0,0\n1,1,1\n", "label=y k=1", "duplicate column names: a."),
        ("", "label=y k=1", "the file is empty"),
        ("a,y\n0,0\n1,1\n", "label=y k=2", "k=2 is more than the d=1 candidate"),
        ("a,y\n0,0\n1,1\n", "label=y decoder=mld", "decoder=mld must be told k"),
        ("a,y\n0,0\n0,1\n", "label=y", "no column left to search"),
        ("a,y\n0,0\n1,1\n", "label=y k=1 decoder=bayes", "bayes needs the true model"),
    ],
)
def test_bad_tables_are_refused(shell, text, keys, cause):
    Path("t.csv").write_text(text)
    assert cause in shell(f"decode data=t.csv {keys}", status=2)


def test_names_and_paths_stay_text(shell):
    Path("é (1), b=2.csv").write_text("$x_1\\oops$,=SUM(A1),y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert "$x_1\\oops$, =SUM(A1)" in shell("decode label=y k=2 out=out", "data=é (1), b=2.csv")
    assert "'=SUM(A1)" in Path("out/ranking.csv").read_text()
    assert Path("out/table.png").stat().st_size > 1000


def test_a_search_too_large_is_refused():
    with pytest.raises(salexp.InputError, match=r"4\.16e\+14 sets.*greedy"):
        salexp.decode(np.zeros((4, 10_000), int), np.ones((4, 10_000), int), 4)


def luck(cells):
    """For 150 and 90 rows, with Williams's correction."""
    return chi2.isf(0.001, cells - 1) / 2 * min(1 + (cells + 1) * (8 / 5 + 8 / 3 - 1) / 1440, 2 * math.log(2))


@given(st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([1, 2]))
def test_fair_ranking_agrees_with_brute_force(seed, k, jobs):
    rng = np.random.default_rng(seed)
    alphabets = rng.integers(2, 6, 7)
    x, y = (rng.integers(0, alphabets, (n, 7)) for n in (150, 90))
    scores = oracle.all_scores("mld", x, y, k, alphabets)
    tails = {s: 240 * score - luck(alphabets[list(s)].prod()) for s, score in scores.items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "SPAN_SECONDS", 1e-6 if jobs == 2 else 1)
        for rank, merits in (("tail", tails), ("score", scores)):
            best = salexp.decode(x, y, k, jobs=jobs, top=5, rank=rank)
            subsets = [best.subset, *(subset for subset, _ in best.runners_up)]
            assert len(set(subsets)) == 5
            assert [merits[s] for s in subsets] == pytest.approx(sorted(merits.values())[::-1][:5], rel=1e-9)
            assert best.score == pytest.approx(scores[best.subset])


def test_a_p_value_far_past_underflow():
    assert minus_log_p_value(0.5, 2, 10**5) == pytest.approx(
        -math.log(2) - log_ndtr(-math.sqrt(10**5)), rel=1e-12
    )
    assert minus_log_p_value(0.5, 5, 10**5) == pytest.approx(5e4 - math.log1p(5e4), rel=1e-12)
    assert minus_log_p_value(information_for(900, 90, 10**4), 90, 10**4) == pytest.approx(900)


def test_a_noise_column_of_30_symbols_displaces_no_weak_pair():
    rng, wins = np.random.default_rng(0), {"tail": 0, "score": 0}
    for _ in range(20):
        x, y = rng.integers(0, [3] * 20 + [30], (2, 1000, 21))
        x[:200, 1] = x[:200, 0]
        for rank in wins:
            wins[rank] += salexp.decode(x, y, 2, rank=rank).subset == (0, 1)
    assert wins["tail"] >= 18 and wins["score"] <= 4


@pytest.mark.parametrize("decoder", ["mld", "esd", "greedy", "tree"])
def test_p_values_are_uniform_under_the_null(decoder):
    rng = np.random.default_rng(0)
    tables = (np.split(rng.integers(0, [2, 2, 2, 3, 3], (400, 5)), [170]) for _ in range(150))
    p_values = np.array(
        [salexp.decode(x, y, 2, decoder, permutations=39, seed=i).p_value for i, (x, y) in enumerate(tables)]
    )
    assert kstest(smoothed(p_values, 39, rng), "uniform").pvalue > 1e-3


def test_frames_keep_their_labels_and_arrays_their_numbers():
    rng = np.random.default_rng(0)
    x, y = (pd.DataFrame(rng.integers(0, 2, (200, 3)), columns=["a", 7, "c"]) for _ in range(2))
    x["c"] = x[7]
    assert salexp.decode(x, y[["c", "a", 7]], 2).subset == (7, "c")
    assert salexp.decode(x.to_numpy(), y.to_numpy(), 2, exclude=[0]).subset == (1, 2)


@parametrize_with_checks([salexp.SalientSubsetSelector(k=1)])
def test_the_selector_is_an_estimator(estimator, check):
    check(estimator)


def test_the_selector_finds_xor_in_a_pipeline():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 12))).add_prefix("x")
    y = np.where(X.x3 ^ X.x8, "case", "control")
    pipeline = make_pipeline(salexp.SalientSubsetSelector(2), DecisionTreeClassifier()).fit(X[:200], y[:200])
    assert list(pipeline[0].get_feature_names_out()) == ["x3", "x8"]
    assert pipeline.score(X[200:], y[200:]) == 1


def test_imputed_dosages_keep_three_ranges():
    rng = np.random.default_rng(0)
    x, y = rng.binomial(2, 0.5, (2, 600, 1)) + rng.normal(0, 0.01, (2, 600, 1)) * (
        rng.random((2, 600, 1)) < 0.1
    )
    assert from_arrays(x, y).alphabets.tolist() == [3]


def test_marker_numbers_are_a_header(shell):
    rows = np.random.default_rng(0).integers(0, 3, (2, 60, 4))
    rows[0, :, 1] = rows[0, :, 3]
    for name, table in zip("pq", rows, strict=True):
        pd.DataFrame(table, columns=[104, 17, 230, 55]).to_csv(f"{name}.csv", index=False)
    answer = shell.json("decode p=p.csv q=q.csv k=2 plot=false permutations=0")
    assert (answer["subset"], answer["n_p"]) == (["17", "55"], 60)
