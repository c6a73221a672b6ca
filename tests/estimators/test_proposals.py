import hashlib
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import salexp
from salexp.estimators.proposals import rivals_of
from salexp.models import families
from salexp.models.model import table_model
from tests.bounds.oracles import awkward_model
from tests.named import DIVERGENCES, named

MODELS = [
    families.parity(5, delta=0.6),
    families.product(4, 3),
    families.random(5, 1, alphabet=3),
    families.sparse(8, 2),
    table_model([0.19, 0.32, 0.47, 0.02], [0.02, 0.17, 0.18, 0.63], [0.02, 0.98], d=3, k=2),
]


def digests():
    """One for the laws of each model's and decoder's proposal."""
    proposals = (rivals_of(model, named(decoder)) for model in MODELS for decoder in DIVERGENCES)
    laws = (
        b"".join(rival.salient.tobytes() + rival.noise.tobytes() for rival in kinds) for kinds in proposals
    )
    return [hashlib.sha256(content).hexdigest() for content in laws]


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="these are x86 processors")
@pytest.mark.parametrize(
    ("core", "disabled"), [("Sandybridge", "X86_V4"), ("Nehalem", "X86_V3 X86_V4 AVX512_ICL AVX512_SPR")]
)
def test_other_processors_make_the_same_laws_bit_for_bit(core, disabled):
    environment = os.environ | {"OPENBLAS_CORETYPE": core, "NPY_DISABLE_CPU_FEATURES": disabled}
    command = [sys.executable, "-c", "from tests.estimators.test_proposals import digests; print(*digests())"]
    output = subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[2], text=True)
    assert output.split() == digests()


@pytest.mark.parametrize("decoder", DIVERGENCES)
@pytest.mark.parametrize("seed", range(7))
def test_the_true_law_comes_first_and_every_component_has_its_support(seed, decoder):
    model = awkward_model(seed, d=4, k=2)
    rival = rivals_of(model, named(decoder))[0]
    assert rival.salient[0] == pytest.approx(model.salient.reshape(2, -1), rel=1e-11, abs=0)
    assert rival.noise[0, 0, 0] == pytest.approx(np.kron(model.noise, model.noise), rel=1e-11, abs=0)
    for laws in (rival.salient, rival.noise):
        assert laws.sum(axis=-1) == pytest.approx(1, abs=1e-14)
        assert ((laws > 0) == (laws[0] > 0)).all()


@pytest.mark.parametrize("ratio", [0.25, 3])
def test_unequal_classes_resolve_in_few_trials(ratio):
    study = {"family": "product", "k": 1, "d": 10, "n": 600, "ratio": ratio, "bounds": False, "jobs": 1}
    weighted = salexp.run(study, method="importance", stop={"max_trials": 50_000})
    exact = salexp.run(study, method="exact")
    assert (weighted.relative_error <= 0.05).all()
    assert (np.abs(np.log(weighted.p_error / exact.p_error)) < 4 * weighted.relative_error).all()


@pytest.mark.parametrize("rows", [(1, 1), (1, 2)])
def test_each_components_likelihood_ratio_has_mean_one(rows):
    rival = rivals_of(MODELS[-1], named("mld"))[0]
    trials = 50_000
    draw = rival.draw(np.random.default_rng(0), np.zeros(trials, int), np.array(rows))
    ratios = np.exp(rival.log_ratios(*draw))
    assert (np.abs(ratios.mean(axis=0) - 1) <= 5 * ratios.std(axis=0) / np.sqrt(trials) + 1e-9).all()
