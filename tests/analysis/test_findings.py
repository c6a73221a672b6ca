"""What `decode` presents as found, and how."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, chi2_contingency

import salexp
from salexp.analysis import searching
from tests.studies import additive, blanked, cases, decoded, snps, write


def pure_pair(table, first):
    """Log-odds of which neither column shows anything alone, at a frequency of ½."""
    return ((table[:, first] == 1) ^ (table[:, first + 1] == 1)) - 0.5


@pytest.mark.parametrize(
    ("name", "keys", "found"),
    [
        ("gametes_2way.tsv.gz", "", "P1,P2"),
        ("gametes_2way.tsv.gz", "k=3", "P1,P2"),
        ("gametes_2way_missing.tsv.gz", "k=auto", "M0P0,M0P1"),
        ("gametes_2way_mixed.tsv.gz", "", "M0P0,M0P1"),
        ("monk1.tsv", "", "Head shape,Body shape,Jacket color"),
        ("corral.tsv", "", "A0,A1,B0,B1"),
    ],
)
def test_public_files(shell, public_data, name, keys, found):
    answer = shell.json(f"decode {keys} plot=false permutations=0", f"data={public_data / name}")
    assert answer["supported"] == found.split(",") and answer["k"] == (
        3 if keys == "k=3" else found.count(",") + 1
    )


def test_a_third_column_of_noise_is_not_presented_as_found(shell):
    rng = np.random.default_rng(0)
    table = snps(rng, 1600, 12, 0.5)
    write("t.csv", table, cases(rng, 3 * pure_pair(table, 4)))
    headline, best_set, *lines = shell("decode data=t.csv k=3 permutations=19 out=out").splitlines()
    assert headline.split() == ["found", "s4,", "s5"] and "adds no more than noise would" in best_set
    (p_value,) = (line for line in lines if line.startswith("p-value"))
    assert float(p_value.split("≤")[1].split()[0]) < 1e-100
    assert "of case and" in "".join(lines) and "of the label's entropy" in "".join(lines)
    assert Path("out/table.png").is_file()


def test_nothing_found_leaves_an_empty_ranking_and_no_picture_of_a_table(shell):
    rng = np.random.default_rng(0)
    for effect, rows in ((2, 1), (0, 0), (0, 0)):
        write("t.csv", *additive(rng, [effect], rows=300))
        assert shell("decode data=t.csv permutations=9 out=out").startswith(
            "found     s0" if rows else "found     nothing"
        )
        assert len(pd.read_csv("out/ranking.csv")) == rows
    assert {path.name for path in Path("out").iterdir()} == {"ranking.csv", "scan.png", "scan.pdf"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_pure_pair_is_found_behind_a_strong_main_effect(monkeypatch, jobs):
    monkeypatch.setattr(searching, "SPAN_SECONDS", 1e-3)
    rng = np.random.default_rng(0)
    table = snps(rng, 2000, 200, 0.5)
    best = decoded(
        table, cases(rng, 1.5 * (table[:, 150] - 1) + pure_pair(table, 63)), jobs=jobs, permutations=9
    )
    assert best.subset == best.supported == (63, 64, 150) and best.p_value == 0.1


def test_five_additive_columns_are_all_found():
    assert decoded(*additive(np.random.default_rng(0), [0.7] * 5)).supported == (0, 1, 2, 3, 4)


@pytest.mark.parametrize(("effects", "k"), [([1], 2), ([0], 2), ([1], 3)])
def test_noise_is_seldom_supported(effects, k):
    rng, real = np.random.default_rng(0), set(np.flatnonzero(effects).tolist())
    found = [set(decoded(*additive(rng, effects, rows=800), k, top=1).supported) for _ in range(150)]
    assert all(own >= real for own in found)
    assert binomtest(sum(own != real for own in found), 150, 0.05, alternative="greater").pvalue > 0.01


def test_the_report_on_one_column_is_pearsons_test_times_the_columns():
    table, _ = additive(np.random.default_rng(0), [0], rows=400)
    table[:200, 3] = np.random.default_rng(1).binomial(2, 0.5, 200)
    best = salexp.decode(table[:200], table[200:], 1)
    counts = pd.crosstab(table[:, 3], np.arange(400) < 200)
    information = chi2_contingency(counts, lambda_=0).statistic / 800
    (only,) = best.contributions
    assert (only.adds, best.share) == pytest.approx((information, information / np.log(2)))
    p_value = 20 * np.exp(-chi2_contingency(counts).statistic * 399 / 800)
    assert (only.p_value, best.p_bound) == pytest.approx((p_value, p_value), rel=1e-6)


def test_it_says_when_the_rows_are_too_few_to_go_on():
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="rows are too few to condition on more columns"):
        assert decoded(*additive(rng, [3, 3, 3], rows=200)).supported == (0, 1, 2)
    assert decoded(*additive(rng, [3, 3, 3])).notes == ()


def test_a_constant_column_is_never_a_candidate():
    rng = np.random.default_rng(0)
    table, is_case = additive(rng, [2], columns=5)
    table[:, 3], table[:, 4] = 1, blanked(rng, np.ones(2000), 0.1)
    with pytest.warns(UserWarning, match=r"left out 3, 4 \(constant\)"):
        best = decoded(table, is_case, 2)
    assert {column for subset, _ in best.runners_up for column in (*subset, *best.subset)} == {0, 1, 2}
    with pytest.raises(salexp.InputError, match=r"k=4 is more than the d=3 .* \(constant\)"):
        decoded(table, is_case, 4)


@pytest.mark.parametrize(
    "extra",
    [
        lambda rng: snps(rng, 2000, 30, 0.002),
        lambda rng: snps(rng, 2000, 30, 0.01),
        lambda rng: rng.integers(0, 30, (2000, 3)),
        lambda rng: np.maximum(rng.integers(0, 3, 2000), 29 - np.arange(2000)),
    ],
    ids=["rarest", "rare", "30 symbols", "27 lone symbols"],
)
def test_odd_noise_columns_cost_the_true_pair_next_to_nothing(extra):
    rng, wins, wins_without = np.random.default_rng(0), 0, 0
    for _ in range(60):
        table, is_case = additive(rng, [0.6, 0.25])
        wins_without += decoded(table, is_case, 2, top=1, rank="score").subset == (0, 1)
        wins += decoded(np.column_stack([table, extra(rng)]), is_case, 2, top=1).subset == (0, 1)
    assert wins >= wins_without - 3 >= 30


def test_the_ranking_holds_what_it_is_sorted_by(shell):
    rng = np.random.default_rng(0)
    write("t.csv", rng.integers(0, [2, 3, 4, 5, 9], (300, 5)), rng.random(300) < 0.5)
    shell("decode data=t.csv k=2 plot=false permutations=0 out=out")
    ranking = pd.read_csv("out/ranking.csv")
    assert ranking.evidence.is_monotonic_decreasing and not ranking.score.is_monotonic_decreasing


def test_a_column_that_separates_the_classes_is_no_row_id():
    rng = np.random.default_rng(0)
    x, y = (np.column_stack([snps(rng, 50, 5), first + rng.permutation(50)]) for first in (0, 50))
    with pytest.warns(UserWarning, match="cut 5 at quantiles"):
        assert salexp.decode(x, y).supported == salexp.decode(x, y, 1).supported == (5,)


@pytest.mark.parametrize("missing", [0, 0.03])
def test_near_copies_are_stand_ins_and_not_runners_up(missing):
    rng = np.random.default_rng(0)
    table, is_case = additive(rng, [1, 1], columns=30)
    for copy in range(10, 20):
        table[:, copy] = np.where(rng.random(2000) < 0.02, table[:, copy], table[:, copy % 2])
    table[:, 12] = 2 - table[:, 12]  # counting the other allele
    table[:, 14] = (table[:, 14] + 1) % 3  # symbols in no order
    table = blanked(rng, table, missing)
    best, groups = decoded(table, is_case, 2), [{0, *range(10, 20, 2)}, {1, *range(11, 20, 2)}]
    assert sorted(({own.column, *own.stand_ins} for own in best.contributions), key=min) == groups
    odd = next(own for own in best.contributions if own.column % 2)
    squares = pd.DataFrame(table).corr()[odd.column] ** 2
    assert odd.stand_ins == pytest.approx(squares[list(odd.stand_ins)].to_dict())
    assert len(best.runners_up) == 9
    assert not any(all(group & set(subset) for group in groups) for subset, _ in best.runners_up)
    assert len(decoded(table, is_case).subset) == 2


def test_the_selector_can_find_k_itself():
    table, is_case = additive(np.random.default_rng(0), [1, 1])
    assert salexp.SalientSubsetSelector("auto").fit(table, is_case).get_support(indices=True).tolist() == [
        0,
        1,
    ]


def test_rows_in_cells_of_one_class_are_not_left_to_compare():
    table, is_case = additive(np.random.default_rng(0), [3, 3, 3], rows=200)
    best = decoded(table, is_case)
    cells = pd.Series(is_case).groupby(list(table[:, best.subset].T)).agg(["nunique", "size"])
    mixed = cells["size"][cells["nunique"] == 2]
    assert f": {mixed.sum()} are left to compare, in {len(mixed)} cells with" in best.notes[-1]


def test_each_p_value_names_its_test(shell):
    rows = [f"{row % 2},{row // 2 % 2},{row // 4 % 2}" for row in range(40)]
    Path("t.csv").write_text("\n".join(["a,b,status", *rows]))
    line = "decode data=t.csv k=1 plot=false"
    assert "p ≤ 1 by the columns' chi-square test" in shell(line, "permutations=0")
    assert "p = 1 by comparing mld's best result" in shell(line, "permutations=9")


def test_infinite_scores_point_to_smoothing():
    x, y = [[0], [1], [2]] * 5, [[0], [1]] * 5
    assert "decoder.smoothing" in decode_notes(x, y)
    assert not decode_notes(x, y, smoothing=1)
    # Here only the shuffles are infinite: they put both rows of the rare symbol in one class.
    x, y = [[0]] * 40 + [[1]] * 5 + [[2]], [[0]] * 5 + [[1]] * 40 + [[2]]
    assert "decoder.smoothing" in decode_notes(x, y, permutations=99)
    assert not decode_notes(x, y)


def decode_notes(x, y, **options):
    return " ".join(salexp.decode(x, y, 1, "esd", **options).notes)
