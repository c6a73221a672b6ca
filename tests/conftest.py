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


def pytest_collection_modifyitems(items):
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
