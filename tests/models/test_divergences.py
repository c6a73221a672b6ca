import numpy as np
import pytest

from salexp.models.divergences import bhattacharyya, chernoff, js, kl, renyi
from tests.bounds.oracles import awkward_model, plain_score
from tests.named import DIVERGENCES, named


@pytest.mark.parametrize("decoder", DIVERGENCES)
def test_scores_broadcast_and_match_their_definitions(decoder):
    p, q = np.array([awkward_model(seed, d=2, k=1, alphabet=3).salient for seed in range(21)]).swapaxes(0, 1)
    scores = named(decoder).score(p[:, None], q, share=0.3)
    assert scores == pytest.approx(plain_score(decoder, p[:, None], q, 0.3), abs=1e-14)
    assert (scores >= 0).all()


@pytest.mark.parametrize("decoder", DIVERGENCES)
def test_slopes_are_the_gradient_of_the_score(decoder):
    laws = awkward_model(0, d=2, k=1, alphabet=4).salient
    slopes, step = named(decoder).slopes(laws), 1e-6 * np.array([[1, -1, 0, 0], [0, 2, -1, -1]])
    assert (laws * slopes).sum() == pytest.approx(named(decoder).score(*laws))
    rise = named(decoder).score(*(laws + step)) - named(decoder).score(*(laws - step))
    assert rise / 2 == pytest.approx((slopes * step).sum(), rel=1e-6)


def test_nearly_equal_and_nearly_certain_laws_keep_their_digits():
    assert kl([0.5 + 1e-9, 0.5 - 1e-9], [0.5, 0.5]) / 2e-18 == pytest.approx(1, rel=1e-5)
    assert kl([1.0, 1e-280], [1.0, 2e-280]) / 1e-280 == pytest.approx(1 - np.log(2))


def test_disjoint_laws():
    p, q = [1.0, 0.0], [0.0, 1.0]
    assert kl(p, q) == chernoff(p, q) == bhattacharyya(p, q) == np.inf
    assert js(p, q) == pytest.approx(np.log(2))


@pytest.mark.parametrize("seed", range(14))
def test_divergences_are_ordered(seed):
    p, q = awkward_model(seed, d=2, k=1, alphabet=4).salient
    assert 0 <= bhattacharyya(p, q) <= chernoff(p, q) + 1e-14 <= min(kl(p, q), kl(q, p)) + 2e-14


def test_renyi_matches_its_definition():
    p, q = awkward_model(2, d=2, k=1, alphabet=4).salient
    expected = [kl(p, q), np.log((p**2 / q).sum()), np.log((p / q).max())]
    assert renyi(p, np.log(q), np.array([1 + 1e-9, 2, np.inf])) == pytest.approx(expected)
