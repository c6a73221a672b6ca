import pandas as pd
import pytest

import salexp


@pytest.mark.parametrize(
    "keys",
    [
        "family=parity family.alphabet=3 n=30 d=70 ratio=1.5 seed=4",
        "n=400 d=5",  # drawn as counts
        "family=parity regime=rescaled regime.theta=9 d=12",
    ],
)
def test_the_rows_are_those_that_replay_writes(shell, keys):
    shell.table(keys, "decoder=mld", "stop.max_trials=70", "bounds=false", "jobs=1")
    replayed = shell.json("replay out=out trial=66")
    rows = pd.read_csv(replayed["rows"], index_col="class")
    x, y, salient = salexp.sample(dict(word.split("=") for word in keys.split()), decoder="mld", trial=66)
    assert (x.tolist(), y.tolist()) == (rows.loc[1].to_numpy().tolist(), rows.loc[0].to_numpy().tolist())
    assert [f"x{column}" for column in salient] == replayed["true_set"]


def test_no_limit_on_the_search_applies():
    assert salexp.sample(family="parity", n=2, d=10**5, k=4).x.shape == (2, 10**5)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"n": [5, 6], "seed": range(2)}, "n and seed cannot be swept"),
        ({"n": 5, "family": "parity", "family.delta": [0.1, 0.2]}, "family cannot be swept"),
        ({"n": 5, "trial": [0, 1]}, "cannot be swept"),
        ({"n": 5, "trial": -1}, "trial=-1"),
        ({}, "needs n"),
        ({"n": 5, "k": 0}, "k=0"),
        ({"n": 5, "method": "importance"}, "method=importance"),
        ({"n": 5, "sed": 1}, "seed"),
        ({"n": 10**5, "d": 10**5}, "GiB"),
        ({"n": 10**7, "d": 1e300, "family": "parity"}, "GiB"),
        ({"n": 10**8, "d": 1}, "rows"),
    ],
)
def test_bad_input_is_named(keys, cause):
    with pytest.raises(salexp.InputError, match=cause):
        salexp.sample(keys)
