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

# `make test` leaves these to `make test-all`, to stay within six minutes. Most are cases of a larger test.
LONG = (
    "test_a_dip_under_the_target_is_not_the_answer[exact-0.02]",
    "test_a_dip_under_the_target_is_not_the_answer[plain-0.04]",
    "test_a_method_allocates_about_what_it_estimates[importance-esd-7-300]",
    "test_a_method_allocates_about_what_it_estimates[importance-mld-10000-50000]",
    "test_a_pilot_of_the_xor_model_gives_about_the_true_n",
    "test_a_signal_inside_a_long_trial_saves_a_partial_table[study=study.yaml backend=dask-2]",
    "test_a_signal_inside_a_long_trial_saves_a_partial_table[study=study.yaml-15]",
    "test_a_task_that_always_kills_its_dask_worker_is_an_error",
    "test_agrees_with_plain_runs[product-3-350]",
    "test_agrees_with_plain_runs[random-3-130]",
    "test_an_independent_optimiser_does_no_better_with_rare_noise[esd-2-2-4]",
    "test_an_independent_optimiser_does_no_better_with_rare_noise[esd_sym-2-2-4]",
    "test_an_independent_optimiser_does_no_better_with_rare_noise[mld-2-2-40]",
    "test_any_history_gives_what_an_empty_folder_would[stops1]",
    "test_bounds_bite_and_hold[penetrance-0]",
    "test_candidates_are_feasible_and_within_the_closed_forms[4-esd_sym]",
    "test_columns_around_a_stripe[2047]",
    "test_columns_around_a_stripe[2113]",
    "test_dask_gives_the_same_table_even_when_a_worker_is_killed",
    "test_noise_is_seldom_supported[effects2-3]",
    "test_nothing_is_found_in_noise[rare]",
    "test_odd_noise_columns_cost_the_true_pair_next_to_nothing[27 lone symbols]",
    "test_odd_noise_columns_cost_the_true_pair_next_to_nothing[rarest]",
    "test_other_processors_make_the_same_laws_bit_for_bit[Sandybridge-X86_V4]",
    "test_rare_errors_agree_with_importance_sampling[family1-esd]",
    "test_rare_errors_agree_with_importance_sampling[parity-mld]",
    "test_rates_match_the_exact_values[k1_ternary]",
    "test_samplesize_turns_to_it_and_says_so",
    "test_sets_agree_with_plain_trials[four]",
    "test_sets_agree_with_plain_trials[three]",
    "test_simulation_brackets_the_exact_answer[importance-1e-07]",
    "test_simulation_brackets_the_exact_answer[plain-0.003]",
    "test_the_error_passes_one_half_at_the_transition[parity-0.03]",
    "test_the_sharp_threshold_comes_out_as_stated",
    "test_the_slope_nears_the_exponent_below_the_smallest_float",
    "test_tree_recovers_twenty_columns_of_a_thousand",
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
