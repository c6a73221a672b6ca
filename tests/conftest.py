import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import Shell

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# For xdist's workers, as the command line does for itself: BLAS threads would spin on each other's cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Workers take whole files, these first. The first two compile most kernels, and few of the same. The next two
# use none from the cache, and so give them time to fill it. Long ones follow, so short ones come last.
FIRST = (
    "tests/analysis/test_conditioning.py",
    "tests/claims/test_figures.py",
    "tests/kernels/test_generic_processor.py",
    "tests/bounds/test_exponents.py",
    "tests/sampling/test_sampler.py",
    "tests/bounds/test_measured_rates.py",
    "tests/execution/test_processes.py",
)

# `make test` leaves these to `make test-all`, to stay within six minutes. Quicker tests run the same code.
LONG = (
    "test_the_sharp_threshold_comes_out_as_stated",
    "test_the_slope_nears_the_exponent_below_the_smallest_float",
    "test_sets_agree_with_plain_trials[three]",
    "test_sets_agree_with_plain_trials[four]",
    "test_rare_errors_agree_with_importance_sampling[parity-mld]",
    "test_an_independent_optimiser_does_no_better_with_rare_noise[mld-2-2-40]",
    "test_an_independent_optimiser_does_no_better_with_rare_noise[esd_sym-2-2-4]",
    "test_rates_match_the_exact_values[k1_ternary]",
    "test_simulation_brackets_the_exact_answer[importance-1e-07]",
    "test_a_dip_under_the_target_is_not_the_answer[plain-0.04]",
    "test_a_dip_under_the_target_is_not_the_answer[exact-0.02]",
    "test_a_pilot_of_the_xor_model_gives_about_the_true_n",
    "test_a_method_allocates_about_what_it_estimates[importance-mld-10000-50000]",
    "test_a_signal_inside_a_long_trial_saves_a_partial_table[study=study.yaml backend=dask-2]",
    "test_a_signal_inside_a_long_trial_saves_a_partial_table[study=study.yaml-15]",
    "test_dask_gives_the_same_table_even_when_a_worker_is_killed",
    "test_columns_around_a_stripe[2047]",
    "test_columns_around_a_stripe[2113]",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in LONG:
            item.add_marker("long")
    places = {name: place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(FIRST)))


def pytest_collection_finish():
    # Otherwise the collector walks through every library again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def public_data():
    """The folder of public tables, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is absent")
    return folder


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """The command line, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
