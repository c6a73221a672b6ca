"""What the processor that numba compiles for can do. It decides how work is cut up, and never a result."""

from numba import config
from numba.core.codegen import get_host_cpu_features

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")

# Narrower registers, as in NEON and SSE, work in twos.
REGISTER_BITS = 512 if "+avx512f" in _FEATURES else 256
HAS_VECTOR_POPCOUNT = "+avx512vpopcntdq" in _FEATURES
HAS_AVX2 = "+avx2" in _FEATURES
