"""The bounds against measured error rates, for every family and decoder."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import salexp
from salexp.decoders.registry import DECODERS
from salexp.planning.schema import FAMILY
from tests.named import DIVERGENCES, EXHAUSTIVE

LEVEL = 1e-6
DEPENDENT_NOISE = ("proxy", "tree", "redundant")
RARE_NOISE = {"p": [0.19, 0.32, 0.47, 0.02], "q": [0.02, 0.17, 0.18, 0.63], "noise": [0.02, 0.98]}


def random_family(name, rng, folder):
    """The keys of a random member of a family."""
    if name == "fitted":
        x = rng.integers(2, size=(600, 5))
        pilot = pd.DataFrame(x, columns=list("abcde")).assign(y=x[:, 0] ^ x[:, 1] ^ (rng.random(600) < 0.2))
        pilot.to_csv(folder / "pilot.csv", index=False)
        return {"data": str(folder / "pilot.csv"), "label": "y", "dependence": False}
    p, q = rng.dirichlet(np.full(4, 20.0), 2) * [[3, 1, 1, 3], [1, 3, 3, 1]]
    keys = {
        "table": {"p": (p / p.sum()).tolist(), "q": (q / q.sum()).tolist(), "noise": [0.3, 0.7]},
        "parity": {"delta": rng.uniform(0.4, 0.9)},
        "product": {"delta": rng.uniform(0.4, 0.9)},
        "random": {"L": rng.uniform(2, 4), "seed": int(rng.integers(100))},
        "proxy": {"delta": rng.uniform(0.6, 0.9), "flip": rng.uniform(0.2, 0.4)},
        "sparse": {"M": rng.uniform(0.3, 0.6)},
        "tree": {"flip": rng.uniform(0.05, 0.1), "flip_p": rng.uniform(0.02, 0.1), "flip_q": 0.4},
        "redundant": {"p": [0.9, 0.1], "q": [0.1, 0.9], "shows": [0, 1], "flip": rng.uniform(0.2, 0.4)},
        "penetrance": {"maf": [rng.uniform(0.4, 0.5)]},
    }
    return keys[name]


def measure(study, trials):
    """Run a study, and check each of its bounds against its count of errors."""
    frame = salexp.run(study, stop={"max_trials": trials, "max_errors": None}, jobs=1)
    printed = frame.theorem5_printed.where(frame.theorem5_printed_valid.astype(bool), 0)
    for lower in (frame.lower_bound, frame.theorem5_bound, printed):
        assert frame[binom.cdf(frame.errors, frame.trials, lower) < LEVEL].decoder.tolist() == []
    for upper in (frame.upper_bound, frame.theorem3_bound):
        too_many = binom.sf(frame.errors - 1, frame.trials, upper.astype(float).fillna(1)) < LEVEL
        assert frame[too_many].decoder.tolist() == []
    return frame


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", FAMILY.members)
def test_bounds_bite_and_hold(name, seed, tmp_path):
    family = {"name": name, **random_family(name, np.random.default_rng(seed), tmp_path)}
    study = {"family": family, "k": 2, "d": 4 + seed, "decoder": list(DECODERS)}
    few = measure(study | {"n": [1, 5, 25]}, trials=2000)
    assert name in DEPENDENT_NOISE or (few[few.n == 1].lower_bound > 0).all()
    many = measure(study | {"n": round(1.2 * few.theorem3_from_n.max())}, trials=64)
    bounded = DIVERGENCES if name in DEPENDENT_NOISE else EXHAUSTIVE
    assert set(many[many.theorem3_bound < 0.05].decoder) == set(bounded)
    assert set(many[many.upper_bound.notna()].decoder) == set(bounded)


def test_bayes_can_err_always_where_the_noise_is_not_iid():
    study = {
        "family": {"name": "tree", "flip": 0.05},
        "k": 2,
        "d": 4,
        "n": 30_000,
        "decoder": ["bayes", "mld"],
    }
    bayes, mld = measure(study, trials=64).sort_values("decoder").itertuples()
    assert (bayes.errors, mld.errors) == (64, 0)
    assert mld.upper_bound < 1e-20


@pytest.mark.parametrize("n", [300, 2000])
def test_a_rare_error_with_rare_noise_lies_between_its_exponent_and_its_bound(n):
    study = {"family": {"name": "table", **RARE_NOISE}, "d": 3, "n": n, "decoder": "mld"}
    (row,) = salexp.run(study, method="importance", stop={"relative_error": 0.2}, jobs=1).itertuples()
    assert -n * row.exponent / np.log(10) - 5 < row.log10_p_error < row.log10_upper_bound < 0
