import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from salexp.errors import InputError
from salexp.estimators import enumeration
from salexp.estimators.enumeration import exact_log_error
from salexp.estimators.registry import check_method
from salexp.models import families
from salexp.models.model import table_model
from tests.bounds.oracles import awkward_model, plain_score
from tests.named import EXHAUSTIVE, cell_of, named
from tests.reference import REFERENCE, reference_model


def brute_force(model, n_p, n_q, decoder, smoothing):
    """The error over every possible sample of all d columns."""
    columns = np.array(list(product(range(model.alphabet), repeat=n_p + n_q)))
    salient = model.salient[np.repeat([0, 1], [n_p, n_q]), columns].prod(axis=1)
    noise = model.noise[columns].prod(axis=1)
    if decoder == "bayes":
        scores = np.divide(salient, noise, out=np.full_like(noise, np.inf), where=noise > 0)
    else:
        p, q = (
            (np.eye(model.alphabet)[rows].sum(axis=1) + smoothing / model.alphabet)
            / (rows.shape[1] + smoothing)
            for rows in (columns[:, :n_p], columns[:, n_p:])
        )
        scores = plain_score(decoder, p, q, n_p / (n_p + n_q))
    samples = np.indices([len(columns)] * model.d).reshape(model.d, -1)
    winners = scores[samples] >= scores[samples].max(axis=0) - 1e-12
    return salient[samples[0]] * noise[samples[1:]].prod(axis=0) @ (1 - winners[0] / winners.sum(axis=0))


def test_reference_values():
    cases = [case for case in REFERENCE["exact"] if REFERENCE["models"][case["model"]]["k"] == 1]
    assert cases
    for case in cases:
        found = exact_log_error(reference_model(case["model"], case["d"]), case["n"], named(case["decoder"]))
        assert found == pytest.approx(math.log(case["p"]), abs=1e-10), case


@pytest.mark.parametrize(
    ("decoder", "smoothing"), [*((name, 0) for name in EXHAUSTIVE), ("esd", 1), ("esd_sym", 0.3)]
)
@pytest.mark.parametrize(
    ("alphabet", "n_p", "n_q", "d"), [(2, 2, 3, 3), (2, 4, 2, 2), (3, 2, 2, 2), (2, 1, 1, 5)]
)
def test_brute_force(alphabet, n_p, n_q, d, decoder, smoothing):
    for seed in range(7):
        model = awkward_model(seed, d=d, k=1, alphabet=alphabet)
        found = math.exp(exact_log_error(model, n_p, named(decoder, smoothing), n_q))
        assert found == pytest.approx(brute_force(model, n_p, n_q, decoder, smoothing), rel=1e-10, abs=1e-300)


@pytest.mark.parametrize("d", [2, 3, 50, 400])
def test_the_chance_of_losing_matches_rational_arithmetic(d):
    chances = [Fraction(1, size) for size in (2, 300, 3000, 10**5, 10**6, 10**20)]
    for tied, beaten in product(chances, chances):
        loss = 1 - ((1 - beaten) ** d - (1 - beaten - tied) ** d) / (d * tied)
        found = enumeration._log_loss(np.log([float(tied)]), np.log([float(beaten)]), d)
        assert found[0] == pytest.approx(math.log(loss), abs=1e-11)


@pytest.mark.parametrize("decoder", EXHAUSTIVE)
@pytest.mark.parametrize("d", [2, 7, 10**300])
def test_pure_noise_is_a_guess(d, decoder):
    model = table_model([0.3, 0.7], [0.3, 0.7], [0.3, 0.7], d=d, k=1)
    assert math.exp(exact_log_error(model, 30, named(decoder))) == pytest.approx(1 - 1 / d, rel=1e-11)


@pytest.mark.parametrize("d", [2, 10**100])
def test_errors_far_below_the_smallest_float(d):
    # Only a noise column that separates the classes too can tie, and it wins half the time.
    model = table_model([1, 0], [0, 1], [0.5, 0.5], d=d, k=1)
    assert exact_log_error(model, 1000, named("mld")) == pytest.approx(
        math.log(d - 1) - 1000 * math.log(4), abs=1e-9
    )


def test_never_erring():
    assert exact_log_error(table_model([1, 0], [0, 1], [1, 0], d=9, k=1), 5, named("mld")) == -math.inf
    assert exact_log_error(families.table(1), 10**9, named("esd")) == -math.inf


@pytest.mark.parametrize("seed", range(7))
def test_bayes_errs_least(seed):
    for d in (2, 1000):
        errors = [
            exact_log_error(awkward_model(seed, d=d, k=1), 25, named(decoder)) for decoder in EXHAUSTIVE
        ]
        assert errors[EXHAUSTIVE.index("bayes")] <= min(errors) + 1e-12


@pytest.mark.parametrize(
    ("model", "n", "decoder", "reason"),
    [
        (families.parity(9), 5, "mld", "k=1.*method=importance"),
        (families.proxy(9, 1), 5, "mld", "iid noise.*method=plain$"),
        (families.table(9), 5, "tree", "not tree"),
        (families.table(9), 10**9, "mld", "reaches n=5195"),
        (reference_model("k1_ternary"), 101, "mld", "reaches n=100"),
    ],
)
def test_refusals_say_what_would_work(model, n, decoder, reason):
    cell = cell_of(model, n, decoder, method="exact")
    with pytest.raises(InputError, match=reason):
        check_method(cell.method, cell)
