"""The kernels behind the decoders. Other packages import them lazily, since numba loads with them."""
