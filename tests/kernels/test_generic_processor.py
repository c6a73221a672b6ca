import os
import subprocess
import sys
from pathlib import Path

QUICK_TESTS = [
    "tests/kernels/test_lanes.py",
    "tests/kernels/test_random.py",
    "tests/decoders/test_exhaustive.py::test_a_small_search",
    "tests/decoders/test_counting.py",
    "-k=not stripe",  # stripes are the same on every processor
]


def test_kernels_are_right_without_this_processors_vector_instructions():
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    ended = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *QUICK_TESTS],
        cwd=Path(__file__).parents[2],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
