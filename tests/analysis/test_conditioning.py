"""`given=` and missing values: scores against brute force, and what is found under each kind of null."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chi2, kstest

import salexp
from salexp.analysis import searching
from salexp.analysis.measures import information, information_by_chance, shuffled
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays
from salexp.tables.strata import cells_of
from tests import oracle
from tests.studies import additive, blanked, cases, decoded, smoothed, snps, structured, write


def conditional_score(name, table, is_case, subset, strata, complete=None):
    """The score within each stratum of the rows complete for `complete`, times those rows; and the rows."""
    total, is_complete = 0.0, ~np.isnan(table[:, list(complete or subset)]).any(axis=1)
    for stratum in np.unique(strata):
        x, y = (table[is_complete & (strata == stratum) & own] for own in (is_case, ~is_case))
        if len(x) and len(y):
            total += (len(x) + len(y)) * oracle.score(name, x, y, subset, [3] * table.shape[1])
    return total, is_complete.sum()


@given(
    st.integers(0, 2**32),
    st.sampled_from(["mld", "esd", "esd_sym"]),
    st.integers(1, 3),
    st.sampled_from([(1, 0.1), (3, 0), (3, 0.1)]),
)
def test_scores_are_conditional_and_on_the_complete_rows(seed, name, k, setting):
    rng = np.random.default_rng(seed)
    table, strata = blanked(rng, rng.integers(0, 3, (900, 5)), setting[1]), rng.integers(0, setting[0], 900)
    is_case = cases(rng, strata - 0.5)
    scores = {
        subset: np.divide(*conditional_score(name, table, is_case, subset, strata))
        for subset in itertools.combinations(range(5), k)
    }
    best = decoded(np.column_stack([table, strata]), is_case, k, name, given=[5], rank="score")
    ranking = [(best.subset, best.score), *best.runners_up]
    assert dict(ranking) == pytest.approx(scores)
    assert best.evidence == pytest.approx(sorted(scores.values())[::-1])


@given(st.integers(0, 2**32), st.integers(2, 3), st.sampled_from([1, 2]))
def test_each_column_adds_on_the_rows_that_it_shares_with_those_before(seed, k, jobs):
    rng = np.random.default_rng(seed)
    table, is_case = additive(rng, [1, 0.5], rows=500, columns=6)
    table, strata = blanked(rng, table, rng.uniform(0, 0.3, 6)), np.zeros(500)

    def built(subset):
        own = conditional_score("mld", table, is_case, subset, strata)[0]
        if len(subset) == 1:
            return own
        part = max(itertools.combinations(subset, len(subset) - 1), key=built)
        return built(part) + own - conditional_score("mld", table, is_case, part, strata, subset)[0]

    merits = sorted(map(built, itertools.combinations(range(6), k)))[::-1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "SPAN_SECONDS", 1e-6 if jobs == 2 else 1)
        best = decoded(table, is_case, k, jobs=jobs, top=4)
    assert np.diff(best.evidence) == pytest.approx(np.diff(merits[:4]), abs=1e-8)
    assert built(best.subset) == pytest.approx(merits[0])


@pytest.mark.parametrize(("column", "share"), [(0, 0.1), (1, 0.1), (7, 0.9)])
@pytest.mark.parametrize("given", [(), (20,)])
def test_blanked_calls_do_not_unseat_the_true_pair(column, share, given):
    rng, wins = np.random.default_rng(0), 0
    for _ in range(50):
        table, is_case = additive(rng, [1, 0.4])
        table[:, column] = blanked(rng, table[:, column], share)
        wins += decoded(np.column_stack([table, np.arange(2000) % 2]), is_case, 2, given=given).subset == (
            0,
            1,
        )
    assert wins >= 44


def test_one_blanked_call_changes_the_evidence_by_one_row():
    table, is_case = additive(np.random.default_rng(0), [0.8, 0.6])
    before = decoded(table, is_case, 2)
    table[0, 0] = np.nan
    for missing in ("ignore", "symbol"):
        after = decoded(table, is_case, 2, missing=missing)
        assert after.subset == before.subset and abs(after.evidence[0] - before.evidence[0]) < 1.5


def test_unequal_missingness_is_named_and_is_no_finding(shell, caplog):
    rng = np.random.default_rng(0)
    table, is_case = additive(rng, [0])
    write("t.csv", blanked(rng, table, np.where(is_case, 0.05, 0.01)[:, None]), is_case)
    answer = shell.json("decode data=t.csv k=2 plot=false permutations=99")
    assert answer["supported"] == [] and answer["p_value"] > 0.05
    (note,) = (note for note in answer["notes"] if "missingness differs between the classes" in note)
    assert "% of values in case" in note
    assert shell.json("decode data=t.csv k=2 plot=false permutations=99 missing=symbol")["p_value"] == 0.01
    assert shell.json("decode data=t.csv k=2 plot=false permutations=99 decoder=esd")["p_value"] is None


def test_equal_missingness_is_not_called_unequal():
    rng = np.random.default_rng(0)
    for _ in range(30):
        table, is_case = additive(rng, [0], rows=300)
        notes = decoded(blanked(rng, table, rng.beta(0.3, 5, (300, 1))), is_case, 1).notes
        assert not any("differs" in note for note in notes)


def test_populations_are_no_finding_once_given(shell):
    rng = np.random.default_rng(0)
    population = rng.integers(0, 2, 2000)
    write("t.csv", structured(rng, population, 20), cases(rng, 2 * population - 1.0))
    assert shell.json("decode data=t.csv plot=false permutations=0 exclude=s20")["supported"]
    assert shell.json("decode data=t.csv plot=false permutations=0 given=s20")["subset"] == []
    answer = shell.json("decode data=t.csv k=2 plot=false permutations=99 given=s20")
    assert answer["supported"] == [] and answer["p_value"] > 0.05 and answer["given"] == ["s20"]


def null(kind, rng):
    """A table, its labels, and the columns to condition on."""
    rows = 40 if kind == "few rows" else 400
    is_case, table = rng.random(rows) < (0.1 if "1 to 9" in kind else 0.5), snps(rng, rows, 12)
    if "rare" in kind:
        table = snps(rng, rows, 12, rng.uniform(0.003, 0.05, 12))
    if kind == "missing":
        table = blanked(rng, table, np.where(is_case, 0.3, 0.01)[:, None])
    if kind == "pairs":
        return structured(rng, np.arange(rows) // 2, 12), np.arange(rows) % 2 == 0, [12]
    if kind in ("populations", "families"):
        strata = rng.integers(0, 2 if kind == "populations" else 50, rows)
        return blanked(rng, structured(rng, strata, 12), 0.03), cases(rng, 3 * (strata % 2) - 2.0), [12]
    if kind == "measurement":
        age = rng.normal(size=rows)
        return (
            np.column_stack([snps(rng, rows, 12, 1 / (1 + np.exp(age[:, None]))), age]),
            cases(rng, age),
            [12],
        )
    if kind == "measurements":
        components = rng.normal(size=(rows, 4))
        ancestry = 2 * components[:, 0] + components[:, 1] ** 2 - 1
        table = snps(rng, rows, 12, 1 / (1 + np.exp(ancestry[:, None])))
        return np.column_stack([table, components]), cases(rng, ancestry), range(12, 16)
    return table, is_case, []


@pytest.mark.parametrize(
    "kind",
    [
        "balanced",
        "1 to 9",
        "rare",
        "rare, 1 to 9",
        "few rows",
        "missing",
        "populations",
        "families",
        "pairs",
        "measurement",
        "measurements",
    ],
)
def test_nothing_is_found_in_noise(kind):
    rng = np.random.default_rng(0)
    nulls = (null(kind, rng) for _ in range(150))
    found = sum(bool(decoded(table, is_case, given=given).subset) for table, is_case, given in nulls)
    assert binomtest(found, 150, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("kind", "decoder"), [("missing", "mld"), ("pairs", "mld"), ("populations", "greedy")]
)
def test_permutation_p_values_are_uniform(kind, decoder):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(60):
        table, is_case, given = null(kind, rng)
        options = {"given": given, "exclude": range(8), "permutations": 9, "seed": seed}
        p_values.append(decoded(table, is_case, 2, decoder, **options).p_value)
    assert kstest(smoothed(p_values, 9, rng), "uniform").pvalue > 1e-3


def test_shuffles_stay_in_their_strata_and_are_uniform():
    rng, strata = np.random.default_rng(0), np.array([1, 0, 1, 0, 1])
    shuffles, counts = np.unique([shuffled(strata, rng) for _ in range(1200)], axis=0, return_counts=True)
    assert (strata[shuffles] == strata).all() and len(counts) == 12
    assert chi2.sf(((counts - 100) ** 2 / 100).sum(), 11) > 1e-3


@pytest.mark.parametrize(("k", "decoder"), [("auto", None), (2, "mld"), (2, "greedy"), (2, "marginal")])
def test_matched_pairs_show_their_effects(k, decoder):
    rng, pair = np.random.default_rng(0), np.arange(3000) // 2
    table = structured(rng, pair, 10, spread=0.1)
    risk = table[:, 0] + table[:, 1]
    first = cases(rng, risk[::2] - risk[1::2])
    assert decoded(table, np.column_stack([first, ~first]).ravel(), k, decoder, given=[10]).supported == (
        0,
        1,
    )


def test_an_effect_that_flips_with_the_given_column_is_found():
    rng = np.random.default_rng(0)
    table = rng.integers(0, 2, (400, 10))
    is_case = cases(rng, 2.0 * (table[:, 3] ^ table[:, 9]) - 1)
    assert (
        decoded(table, is_case, given=[9]).subset == decoded(table, is_case, 1, given=[9]).supported == (3,)
    )


def test_a_decoder_that_needs_whole_rows_sees_no_missingness():
    rng = np.random.default_rng(0)
    table, is_case = additive(rng, [0.7], columns=5)
    table[is_case, 4] = blanked(rng, table[is_case, 4], 0.8)
    assert decoded(table, is_case, 1, "tree").supported == (0,)
    assert decoded(table, is_case, 1, "tree", missing="symbol").subset == (4,)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"given": [7]}, "given=7: there is no such column"),
        ({"given": [0]}, "given=0: none of its 2 groups of rows holds both classes"),
        ({"given": [2]}, "given=2: a value is missing in every row of one class"),
        ({"given": [1], "k": 1, "decoder": "tree"}, "decoder=tree cannot be conditioned on given=1"),
        ({"missing": "drop"}, "unknown missing 'drop'"),
        ({"k": 1, "decoder": "stepwise"}, "decoder=stepwise finds k itself"),
        ({"alpha": 1}, "decoder.alpha=1 must be strictly between 0 and 1"),
    ],
)
def test_bad_choices_are_refused(options, cause):
    with pytest.raises(salexp.InputError, match=cause):
        salexp.decode([[0, 0, 1], [0, 1, 2]], [[1, 0, math.nan], [1, 1, math.nan]], **options)


def test_figures_by_chance_are_means_over_shuffles():
    rng = np.random.default_rng(0)
    table = np.column_stack([blanked(rng, rng.integers(0, 3, (60, 2)), 0.1), np.arange(60) % 4])
    data = from_arrays(table[:25], table[25:], coding=Coding(given=("2",)))
    cells = cells_of(np.column_stack([data.strata, data.codes([1]), data.is_complete([0])]))
    draws = [information(data, [0], [1], data.in_p[shuffled(cells, rng)]) for _ in range(1000)]
    error = np.std(draws) / np.sqrt(1000)
    assert information_by_chance(data, [0], [1]) == pytest.approx(np.mean(draws), abs=4 * error)


def test_matched_pairs_have_no_effect_sizes(shell):
    rng, pair = np.random.default_rng(0), np.arange(600) // 2
    table = structured(rng, pair, 3, spread=0.1)
    first = cases(rng, 2 * (table[::2, 0] - table[1::2, 0]))
    is_case = np.column_stack([first, ~first]).ravel()
    with pytest.warns(UserWarning, match="not effect sizes"):
        best = decoded(table, is_case, 1, given=[3])
    (own,) = best.contributions
    assert (best.share_by_chance, own.adds_by_chance) == pytest.approx((best.share, own.adds))
    write("t.csv", table, is_case)
    line = "decode data=t.csv k=1 plot=false permutations=0"
    paired = shell(line, "given=s3")
    assert "cannot be told" in paired and "s0      mostly bias" in paired
    assert "mostly bias" not in shell(line, "exclude=s3")


@pytest.mark.parametrize("key", ["given", "include", "exclude", "cut", "na"])
def test_a_repeated_list_is_refused(shell, key):
    assert f"as in {key}=sex,pop" in shell(f"decode data=t.csv {key}=sex {key}=pop", status=2)
