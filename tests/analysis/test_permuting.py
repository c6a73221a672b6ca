"""The sequential permutation test: its exact law with no signal, and where it stops."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import salexp
from salexp.analysis import limits, searching
from salexp.analysis.permuting import permutation_test


def outcome(reaching):
    """Of the test, if just those permutations do as well as the data."""
    searcher = SimpleNamespace(
        permuted=lambda numbers, halt: numbers,
        reaching=lambda best, numbers, halt: (reaching[number] for number in numbers),
        finish=lambda work, runner: work.run(0, work.parts, work.floors(work.empty), None),
    )
    return permutation_test(searcher, SimpleNamespace(columns=(0,)), len(reaching), 0.0, None)


@pytest.mark.parametrize("most", [1, 9, 12])
def test_with_no_signal_each_p_value_is_its_own_chance(most):
    # The data's rank among the permutations is uniform, and so is the order of those that reach it.
    chances = Counter()
    for reaching in itertools.product([False, True], repeat=most):
        chances[outcome(reaching).p_value] += Fraction(1, (most + 1) * math.comb(most, sum(reaching)))
    p_values = sorted(chances)
    assert list(itertools.accumulate(chances[p] for p in p_values)) == pytest.approx(p_values)


def test_a_small_p_value_takes_every_permutation():
    reaching = np.arange(999) < 49
    assert outcome(reaching) == (0.05, 999)
    assert outcome(np.arange(999) % 2 == 1) == (0.5, 100)


@pytest.mark.parametrize("decoder", ["mld", "greedy"])
def test_noise_stops_early_and_alike_however_the_work_is_cut(decoder, monkeypatch):
    x, y = np.random.default_rng(0).integers(0, 3, (2, 300, 30))
    whole = salexp.decode(x, y, 2, decoder, permutations=99_999)
    assert whole.p_value == 50 / whole.permutations and whole.permutations < 2000
    monkeypatch.setattr(searching, "SPAN_SECONDS", 1e-3)
    assert salexp.decode(x, y, 2, decoder, permutations=99_999, jobs=2) == whole


def test_a_long_test_stops_early_and_is_not_run_again(shell, caplog):
    rows = np.random.default_rng(0).integers(0, [3] * 30 + [2], (600, 31))
    np.savetxt(
        "t.csv", rows, "%d", ",", header=",".join([*(f"s{j}" for j in range(30)), "label"]), comments=""
    )
    caplog.set_level("INFO", "salexp")
    first, second = (shell.json("decode data=t.csv k=2 plot=false permutations=1e7") for _ in range(2))
    assert first == second and first["p_value"] == 50 / first["permutations"]
    assert "permuting: done before" in caplog.text


def test_a_decisive_result_is_given_a_tenth_of_the_time():
    assert [limits.affordable_permutations(0.01, p) for p in (1e-3, 1e-30)] == [199, 19]
    assert [limits.affordable_permutations(0.25, p) for p in (1e-3, 1e-30)] == [19, 19]
