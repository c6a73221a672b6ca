"""Which goals apply, and holding an AVX-512 machine to AVX2. Import this before NumPy."""

import os
import sys
from importlib import import_module

AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_NUM_THREADS": "1",
}

HELD = AVX2 if "--avx2" in sys.argv else {}

os.environ.update(HELD)
if HELD:
    import_module("numpy")  # OpenBLAS must load before the yardstick clears its settings
import_module("experiments.benchmarks.numpy_baseline")  # it limits BLAS to one thread
os.environ.update(HELD)


def goal(avx2: float, avx512: float) -> str:
    from salexp.kernels.processor import REGISTER_BITS

    return f"≥ {avx512 if REGISTER_BITS == 512 else avx2}"
