"""The interval of `mean_overlap`."""

from collections import defaultdict
from functools import cache

import pytest

import salexp
from salexp.estimators.plain import Counts, Plain


@cache
def interval(k, missed, trials):
    return Plain().overlap_interval({"k": k} | Counts(trials=trials, missed=missed).columns(k))


def endings(law, max_errors, max_trials):
    """The exact law of (missed, trials). `law` gives each way to err: the columns missed, and its chance."""
    running, ended = {(0, 0): 1.0}, defaultdict(float)
    for trials in range(1, max_trials + 1):
        before, running = running, defaultdict(float)
        for (errors, missed), weight in before.items():
            steps = [((errors + 1, missed + more), chance) for more, chance in law.items()]
            for step, chance in [*steps, ((errors, missed), 1 - sum(law.values()))]:
                if step[0] == max_errors or trials == max_trials:
                    ended[step[1], trials] += weight * chance
                else:
                    running[step] += weight * chance
    return ended


@pytest.mark.parametrize("max_errors", [1, 8, None])
@pytest.mark.parametrize(("k", "misses"), [(1, [0, 1]), (2, [1]), (2, [2]), (3, [1, 3]), (1000, [1, 999])])
def test_it_covers_under_the_stopping_rule(k, misses, max_errors):
    for error in (0.01, 0.1, 0.2, 0.35, 0.5, 0.8, 1):
        truth = k - error * sum(misses) / len(misses)
        law = endings(dict.fromkeys(misses, error / len(misses)), max_errors, 24)
        assert (
            sum(p for end, p in law.items() if interval(k, *end)[0] <= truth <= interval(k, *end)[1]) > 0.95
        )


def test_at_k_1_it_mirrors_the_interval_of_the_error():
    table = salexp.run(
        n=[2, 8, 40], method=["plain", "exact"], stop={"max_trials": 500}, bounds=False, jobs=1
    )
    assert table.overlap_ci_low.tolist() == (1 - table.ci_high).tolist()
    assert table.overlap_ci_high.tolist() == (1 - table.ci_low).tolist()


def test_weighted_and_plain_trials_cover_a_long_run():
    cell = {"family": "parity", "n": 120, "d": 6, "decoder": "mld", "bounds": False, "jobs": 1}
    truth = salexp.run(cell, seed=9, stop={"max_errors": None, "max_trials": 200_000}).mean_overlap.item()
    table = salexp.run(cell, method=["plain", "importance"])
    assert ((table.overlap_ci_low < truth) & (truth < table.overlap_ci_high)).all()
    assert (table.overlap_ci_high - table.overlap_ci_low).max() < 2 - truth
