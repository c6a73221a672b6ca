"""The kernels behind the decoders. Importing one loads numba."""
