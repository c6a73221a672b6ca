import numpy as np
import pandas as pd
import pytest

from salexp.models import families
from salexp.sampling.sampler import draw_trial, drawn_rows, sampler_for


def write_pilot(model, n, seed):
    sampler = sampler_for(model, n, n, np.uint64(seed), across_trials=False)
    draw_trial(sampler, 0)
    table = pd.DataFrame(np.vstack(drawn_rows(sampler))).add_prefix("snp")
    table.assign(status=["case"] * n + ["control"] * n).to_csv(f"pilot{seed}.csv", index=False)
    return f"samplesize family=fitted family.data=pilot{seed}.csv family.label=status k=2 stop.max_errors=100"


def test_a_pilot_of_the_xor_model_gives_about_the_true_n(shell):
    truth = shell.json("samplesize family=penetrance d=50")["n"]
    for seed in range(4):
        answer = shell.json(write_pilot(families.penetrance(50), 1000, seed))
        assert answer["d"] == 50
        assert 1 / 1.5 < answer["n"] / truth < 1.5


@pytest.mark.parametrize(("n", "d"), [(25, 30), (1000, 200)])
def test_pure_noise_has_no_signal(shell, caplog, n, d):
    for seed in range(3):
        caplog.clear()
        assert shell.json(write_pilot(families.parity(d, delta=0, alphabet=3), n, seed))["n"] is None
        assert "no signal" in caplog.text


def test_a_lucky_second_column_is_not_signal(shell, caplog):
    assert shell.json(write_pilot(families.product(40, 1), 500, 0))["n"] is None
    assert "try k=1" in caplog.text
