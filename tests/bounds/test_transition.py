import math
from itertools import combinations, permutations

import numpy as np
import pytest

from salexp.bounds.report import describe, report
from salexp.bounds.transition import attainable_gain, transition
from salexp.estimators.enumeration import exact_log_error
from salexp.models import families
from salexp.models.divergences import kl
from tests.bounds.oracles import awkward_model, marginal, plain_score
from tests.named import named

MLD, BAYES = named("mld"), named("bayes")


def most_information(share, cells):
    """Over every vertex of the couplings of a class with that share and a law on cells."""
    best = 0.0
    for order in map(np.array, permutations(cells)):
        first = np.diff(np.minimum(order.cumsum(), share), prepend=0)
        second = np.maximum(order - first, 0)
        best = max(best, plain_score("mld", first / share, second / (1 - share), share))
    return best


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ratio", [1, 3])
def test_the_transition_follows_its_formula(seed, ratio):
    model = awkward_model(seed, d=1000, k=3)
    subsets = [kept for size in range(3) for kept in combinations(range(3), size)]

    def information(columns):
        return (1 + ratio) * plain_score("mld", *marginal(model.salient, columns), 1 / (1 + ratio))

    def divergence(kept):
        blank = model.salient.sum(axis=tuple(c + 1 for c in range(3) if c not in kept), keepdims=True)
        for column in set(range(3)) - set(kept):
            blank = blank * model.noise.reshape([-1 if c == column else 1 for c in range(3)])
        p, q = kl(model.salient.reshape(2, -1), blank.reshape(2, -1))
        return p + ratio * q

    for decoder, gain in ((MLD, lambda kept: information(range(3)) - information(kept)), (BAYES, divergence)):
        needs = {kept: (3 - len(kept)) * math.log(1000) / gain(kept) for kept in subsets}
        found = transition(model, decoder, ratio)
        assert found.n == pytest.approx(max(needs.values())) == needs[found.kept]


@pytest.mark.parametrize("seed", range(20))
def test_the_attainable_gain_is_attained(seed):
    rng = np.random.default_rng(seed)
    share, noise = rng.random(), rng.dirichlet(np.ones(2 + seed % 4))
    masses, most = np.array([[share], [1 - share]]), most_information(share, noise)
    assert (1 - 1e-9 if len(noise) == 2 else 0.8) * most <= attainable_gain(masses, noise, 1) <= most + 1e-12
    if len(noise) == 2:
        assert attainable_gain(masses, noise, 2) <= most_information(share, np.kron(noise, noise)) + 1e-12


@pytest.mark.parametrize(
    ("model", "sharp", "kept"),
    [
        (families.parity(100, 2), True, ()),
        (families.parity(100, 3), True, ()),
        (families.product(100, 2), True, (0,)),
        (families.product(100, 3), True, (0, 1)),
        (families.table(100, 2), False, (0,)),
        (families.table(100, 30), False, tuple(range(29))),
        (families.sparse(100), False, ()),
    ],
)
def test_which_transitions_are_sharp(model, sharp, kept):
    found = transition(model, MLD)
    assert (found.sharp, found.kept) == (sharp, kept)


@pytest.mark.parametrize(
    ("decoder", "noise", "ratio", "sharp"),
    [
        (MLD, (0.5, 0.5), 1, True),
        (MLD, (0.3, 0.7), 2, True),
        (MLD, (0.02, 0.98), 1, False),
        (BAYES, (0.5, 0.5), 1, True),
        (BAYES, (0.02, 0.98), 2, True),
    ],
)
def test_the_exact_error_turns_at_a_sharp_transition(decoder, noise, ratio, sharp):
    model = families.table(10**100, p=(0.9, 0.1), q=(0.2, 0.8), noise=noise)
    found = transition(model, decoder, ratio)
    below, above = (
        math.exp(exact_log_error(model, n, decoder, ratio * n))
        for n in (round(f * found.n) for f in (0.8, 1.25))
    )
    assert found.sharp is sharp and above < 0.02
    assert below > 0.98 if sharp else below < 0.02


def test_a_column_that_adds_nothing_is_never_found():
    idle = families.table(9, p=np.kron([0.8, 0.2], [0.3, 0.7]), q=np.kron([0.4, 0.6], [0.3, 0.7]))
    assert (transition(idle, MLD).n, transition(idle, MLD).kept) == (math.inf, (0,))
    # Here the true gain, about 1e-55, is lost in rounding; a finite n would be too small.
    assert transition(families.table(1000, 100), MLD).n == math.inf


@pytest.mark.parametrize(
    ("model", "decoder", "note"),
    [
        (families.parity(100), "esd", "No transition: it is known for mld and bayes"),
        (families.proxy(100), "mld", "No transition: it needs iid noise"),
        (families.parity(100, 12), "mld", "No transition: the subsets of S are too many"),
        (families.table(100, 2), "mld", "transition_n is only sufficient"),
        (families.product(10**6, 30), "mld", "may cross 1/2 far from it"),
    ],
)
def test_the_report_says_what_is_not_shown(model, decoder, note):
    assert note in describe(report(model, None, named(decoder)))


def test_the_table_has_the_transition_for_unequal_classes_too(shell):
    table = shell.table("family=parity d=1000 n=20 ratio=1,2 decoder=mld stop.max_trials=1 jobs=1")
    p, q = families.parity(1000).salient.reshape(2, -1)
    expected = [2 * math.log(1000) / (rows * plain_score("mld", p, q, 1 / rows)) for rows in (2, 3)]
    assert table.transition_n.tolist() == pytest.approx(expected) and table.transition_sharp.all()
    assert table.g2[0] == pytest.approx(2 * math.log(499) / table.exponent[0])
    assert table.loc[1, ["g2", "lower_bound", "theorem5_stated"]].isna().all()
